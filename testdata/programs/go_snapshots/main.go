// Writes its own registers and stack to standard output at known places, as aarch64_snapshots.c does.
package main

// The registers, a word that is not used, and the size of the stack.
var head [35]uint64

func snapshot()

var sink int
var nowhere *int

//go:noinline
func small() { snapshot() }

// Its frame is too large for the usual prologue.
//
//go:noinline
func large(place int) {
	var room [1000]int
	room[place] = 1
	small()
	sink = room[sink]
}

// It has no frame, so only the link register knows its caller when it faults.
//
//go:noinline
func fault() { sink = *nowhere }

func rescue() {
	snapshot()
	recover()
}

//go:noinline
func guarded() {
	defer rescue()
	fault()
}

func main() {
	small()
	large(1)
	guarded()
}
