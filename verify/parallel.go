package verify

import (
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"
)

// sideBySide runs n jobs on all cores, and returns the first error. It tells progress
// how many have succeeded, never twice at once.
func sideBySide(n int, job func(i int) error, progress func(done int)) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	var mu sync.Mutex
	done := 0
	for i := range n {
		group.Go(func() error {
			if err := job(i); err != nil || progress == nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			done++
			progress(done)
			return nil
		})
	}
	return group.Wait()
}
