// Stands in for Go's runtime, so that the linker writes a real function table into a file of a few kilobytes.
// The program is never run.
package runtime

var sink uint64

func mix(x uint64) uint64 { return x*77 + x>>7 }

func mixTwice(x uint64) uint64 {
	return mix(x) * sink
}

//go:noinline
//go:nosplit
func leaf() {
	sink = mixTwice(sink)
}

//go:noinline
//go:nosplit
func middle() {
	leaf()
	sink++
}

// The linker looks for these.
var buildVersion, modinfo, defaultGOROOT string

type moduledata struct{ room [128]uintptr }

var firstmoduledata moduledata

func mapinitnoop()       {}
func unreachableMethod() {}
