package reproduce

import (
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"
)

// A Progress is told how many jobs have succeeded, never twice at once. It may be nil.
type Progress func(done, total int)

// sideBySide runs n jobs on all cores, and returns the first error.
func sideBySide(n int, progress Progress, job func(i int) error) error {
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
			progress(done, n)
			return nil
		})
	}
	return group.Wait()
}
