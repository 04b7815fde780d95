// SPDX-License-Identifier: GPL-2.0
// gopher SECONDS [wait]: computes, allocates, reads the clock and grows stacks in
// two goroutines. With "wait" it then blocks, some calls deep, on its input.
package main

import (
	"os"
	"strconv"
	"syscall"
	"time"
)

var sink []byte

//go:noinline
func leaf(n int) (sum int) {
	for i := 0; i < n; i++ {
		sum += i * i
	}
	return sum
}

//go:noinline
func middle() int { return leaf(50000) + 1 }

//go:noinline
func allocate() { sink = make([]byte, 1<<16) }

//go:noinline
func descend(depth int, bottom func()) {
	if depth == 0 {
		bottom()
	} else {
		descend(depth-1, bottom)
	}
}

func cpuSeconds() float64 {
	var usage syscall.Rusage

	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}

//go:noinline
func round(done chan int) {
	descend(100, allocate)
	for i := 0; i < 20; i++ {
		time.Now()
	}
	done <- middle()
}

func main() {
	seconds, _ := strconv.ParseFloat(os.Args[1], 64)
	done := make(chan int)

	for cpuSeconds() < seconds {
		go round(done)
		go round(done)
		<-done
		<-done
	}
	if len(os.Args) > 2 {
		descend(5, func() {
			os.Stdout.WriteString("ready\n")
			os.Stdin.Read(make([]byte, 1))
		})
	}
}
