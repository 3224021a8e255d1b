// Calls its functions from several goroutines whose stacks grow, and writes to the file in its
// first argument what a probe on each must record. With "wait" it does so again for each line of
// the FIFO in its second.
package main

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
)

type account struct {
	id      uint32
	balance int64
}

//go:noinline
func transfer(amount int, to *account, memo string, urgent bool) int {
	var padding [512]int
	padding[amount&511] = len(memo)
	runtime.Gosched()
	if urgent {
		return padding[3] - amount - int(to.id)
	}
	return amount
}

//go:noinline
func descend(depth int) int {
	var padding [64]int
	padding[depth&63] = depth
	if depth == 1 {
		runtime.Gosched()
		return 1
	}
	return descend(depth-1) + padding[depth&63]/depth
}

func round(expected *os.File) {
	var group sync.WaitGroup
	for i := 0; i < 20; i++ {
		group.Add(1)
		go func(i int) {
			defer group.Done()
			memo := strings.Repeat("m", i) + "|rest"
			result := transfer(-i, &account{uint32(i), int64(-5 * i)}, memo[:i], i%2 == 0)
			fmt.Fprintf(expected, "entered amount=%d to.balance=%d memo=%q urgent=%d\n",
				-i, -5*i, memo[:i], 1-i%2)
			fmt.Fprintf(expected, "returned retval=%d\n", result)
			descend(100)
		}(i)
	}
	group.Wait()
}

func main() {
	if os.Args[1] != "wait" {
		expected, _ := os.Create(os.Args[1])
		round(expected)
		return
	}
	orders, _ := os.OpenFile(os.Args[2], os.O_RDWR, 0)
	nowhere, _ := os.Create(os.DevNull)
	for line := ""; ; round(nowhere) {
		fmt.Fscanln(orders, &line)
	}
}
