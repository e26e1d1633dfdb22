package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// heapGoal is the size at which garbage is collected, however little there is.
// Left alone, the heap would grow to twice what the largest tables need.
const heapGoal = 1600 << 20

// tuneCollector sets what the user has not.
func tuneCollector() {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(heapGoal)
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
		untilLarge(struct{}{})
	}
}

// untilLarge goes back to Go's own pace once the heap is large. On a small one, that
// would take a quarter of a fit's time.
func untilLarge(struct{}) {
	const large = 16 << 20
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	if live[0].Value.Uint64() > large {
		debug.SetGCPercent(100)
		return
	}
	runtime.AddCleanup(new(*byte), untilLarge, struct{}{}) // after the next collection
}
