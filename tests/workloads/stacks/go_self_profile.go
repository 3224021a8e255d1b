// Writes Go's own CPU and heap profiles of itself to the two files named.
package main

import (
	"os"
	"runtime"
	"runtime/pprof"
	"syscall"
)

var kept [][]byte
var sum int

// Spins for 0.3 s of CPU time, however busy the machine is.
//
//go:noinline
func spin() {
	var usage syscall.Rusage
	for usage.Utime.Nano() < 300e6 {
		for i := 0; i < 1e6; i++ {
			sum += i * i
		}
		check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	}
}

//go:noinline
func hoard() {
	for i := 0; i < 32; i++ {
		kept = append(kept, make([]byte, 1<<20))
	}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func create(path string) *os.File {
	file, err := os.Create(path)
	check(err)
	return file
}

func main() {
	check(pprof.StartCPUProfile(create(os.Args[1])))
	spin()
	pprof.StopCPUProfile()
	hoard()
	runtime.GC()
	runtime.GC()
	check(pprof.WriteHeapProfile(create(os.Args[2])))
}
