// go_calls_c SECONDS spends half its time under main.main;main.callsC in C's c_outer;c_hot,
// and half in main.main;main.staysInGo.
package main

/*
#include <time.h>

__attribute__((noipa)) static void c_hot(void)
{
	for (unsigned long round = 0; round < 2000000; round++)
		__asm__ volatile("" : "+r"(round));
}

__attribute__((noipa)) static double c_outer(void)
{
	c_hot();
	return (double)clock() / CLOCKS_PER_SEC;
}
*/
import "C"

import (
	"os"
	"strconv"
)

var sum int

//go:noinline
func callsC() float64 {
	return float64(C.c_outer())
}

//go:noinline
func staysInGo() {
	for i := 0; i < 1000000; i++ {
		sum += i
	}
}

func main() {
	limit, _ := strconv.ParseFloat(os.Args[1], 64)
	for callsC() < limit {
		staysInGo()
	}
}
