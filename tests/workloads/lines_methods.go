// Go functions, methods and closures. A line that ends in "runs N" is run exactly N times.
package main

import "os"

type meter struct{ total int }

var calls int

//go:noinline
func (m *meter) add(amount int) {
	calls++ // runs 500
	m.total += amount
}

func small(value int) int {
	return value*3 + calls
}

// Its recursion makes the stack grow, which starts the function over.
//
//go:noinline
func descend(depth int, m *meter) int { // runs 501
	if depth == 0 {
		return 0
	}
	m.add(small(depth)) // runs 500
	return descend(depth-1, m) + 1
}

func main() {
	m := &meter{}
	finish := func(code int) {
		os.Exit(code - 500)
	}
	defer finish(descend(500, m))
}
