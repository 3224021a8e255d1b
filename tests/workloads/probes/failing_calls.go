// Goroutines whose calls fail for two reasons, and change threads and stacks in the middle.
package main

import (
	"runtime"
	"sync"
)

//go:noinline
func grow(depth int) int {
	var room [256]int
	if depth > 0 {
		room[depth] = grow(depth - 1)
	}
	return room[depth]
}

//go:noinline
func check(count int) int {
	runtime.Gosched()
	if count > 100 { /* large test */
		return -7 /* large */
	}
	return grow(40)
}

//go:noinline
func put(count int) int {
	result := check(count)
	if result != 0 {
		return result
	}
	if count == 13 { /* unlucky test */
		return -28 /* unlucky */
	}
	return 0
}

func main() {
	var group sync.WaitGroup
	for i := 0; i < 30; i++ {
		group.Add(1)
		go func(count int) {
			put(count)
			group.Done()
		}([]int{1, 13, 500}[i%3])
	}
	group.Wait()
}
