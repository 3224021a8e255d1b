// For the line browser: main.main spends its time in a method. It runs a fixed amount of work.
package main

type account struct {
	balance int
}

//go:noinline
func (a *account) settle(rounds int) {
	for i := 0; i < rounds; i++ {
		a.balance += i
	}
}

func main() {
	var a account
	for i := 0; i < 300; i++ {
		a.settle(1000000) // the call
	}
}
