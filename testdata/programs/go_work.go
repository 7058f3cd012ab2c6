// Spends its time in known stacks: on goroutines, on the system stack, in the vDSO and in signal handlers.
package main

import (
	"os"
	"runtime"
	"sync"
	"time"
)

var sink uint64

func mix(x uint64) uint64 { return x*6364136223846793005 + x>>7 }

func mixTwice(x uint64) uint64 { return mix(mix(x) ^ 5) }

//go:noinline
func leaf(rounds int) {
	x := sink
	for i := 0; i < rounds; i++ {
		x = mixTwice(x)
	}
	sink = x
}

//go:noinline
func middle(rounds int) { leaf(rounds) }

// A new goroutine has a small stack, so this grows it.
//
//go:noinline
func deep(depth int) int {
	var room [64]int
	room[depth%64] = depth
	if depth == 0 {
		return 0
	}
	return deep(depth-1) + room[sink%64]
}

var kept [][]*int

//go:noinline
func churn() {
	var group sync.WaitGroup
	for i := 0; i < 20; i++ {
		group.Add(1)
		go func() {
			deep(10)
			runtime.Gosched()
			group.Done()
		}()
		kept = append(kept[:len(kept)%100], make([]*int, 5000))
	}
	group.Wait()
}

//go:noinline
func watch() {
	for i := 0; i < 3000; i++ {
		time.Now()
	}
}

func main() {
	length, _ := time.ParseDuration(os.Args[1])
	for start := time.Now(); time.Since(start) < length; {
		middle(200000)
		churn()
		watch()
	}
}
