// Package parallel spreads short jobs over the cores.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Each calls do for every k from 0 up to n, and returns when all are done. The caller
// takes jobs too, so none waits for a core that is busy or slow to wake.
func Each(n int, do func(k int)) {
	var taken atomic.Int64
	var left sync.WaitGroup
	left.Add(n)
	work := func() {
		for k := int(taken.Add(1)); k <= n; k = int(taken.Add(1)) {
			do(k - 1)
			left.Done()
		}
	}
	if helpers := min(n, runtime.GOMAXPROCS(0)) - 1; helpers > 0 {
		for range helpers {
			go work()
		}
		go func() {}() // the scheduler holds the newest goroutine back for this core
	}
	work()
	left.Wait()
}

// Do is [Each] for jobs of different kinds.
func Do(jobs ...func()) { Each(len(jobs), func(k int) { jobs[k]() }) }
