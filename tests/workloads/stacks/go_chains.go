// go_chains SECONDS SHAPE spends its time under main.main and then, by SHAPE:
//
//	hash     main.hashes, then crypto/sha512's assembly
//	clock    main.readsClock, then the vDSO, which Go calls on another stack
//	garbage  main.allocates, the collector and the scheduler
package main

import (
	"crypto/sha512"
	"os"
	"strconv"
	"syscall"
	"time"
)

var block = make([]byte, 1<<20)
var kept [][]*int

//go:noinline
func hashes() {
	block[0] = sha512.Sum512(block)[0]
}

//go:noinline
func readsClock() {
	for i := 0; i < 20000; i++ {
		time.Now()
	}
}

//go:noinline
func allocates() {
	kept = nil
	for i := 0; i < 5000; i++ {
		kept = append(kept, make([]*int, 100))
	}
}

func cpuSeconds() float64 {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}

func main() {
	limit, _ := strconv.ParseFloat(os.Args[1], 64)
	shape := map[string]func(){"hash": hashes, "clock": readsClock, "garbage": allocates}[os.Args[2]]
	for cpuSeconds() < limit {
		shape()
	}
}
