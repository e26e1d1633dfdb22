package block

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A Job is a worker with whatever else it needs to do a block.
type Job interface {
	Bind(p []float64)
	Load(x []float64, first, count int)
	Base() *Worker
}

// Base returns w, for the types that embed it.
func (w *Worker) Base() *Worker { return w }

// handOff is about what it costs to wake another core or to be woken by one.
const handOff = 30 * time.Microsecond

// A Pool runs blocks on all cores, and keeps a job for each between calls. A
// block's members and arithmetic do not depend on the number of cores.
type Pool[J Job] struct {
	size     int
	newJob   func() (J, error)
	jobs     []*J
	perBlock time.Duration // measured in the last call
}

// NewPool returns a pool for blocks of the given size. It makes the first job at
// once, and expects newJob to succeed always if it does then.
func NewPool[J Job](size int, newJob func() (J, error)) (*Pool[J], error) {
	j, err := newJob()
	return &Pool[J]{size: size, newJob: newJob, jobs: []*J{&j}, perBlock: time.Second}, err
}

// Blocks returns the number of blocks that the members fill.
func (p *Pool[J]) Blocks(members int) int { return (members + p.size - 1) / p.size }

// A call is the state of one Run. A goroutine that starts after the last block
// has been claimed touches nothing else, so Run need not wait for it.
type call[J Job] struct {
	pool      *Pool[J]
	p, x      []float64
	members   int
	blocks    int64
	do        func(J, int) error
	claimed   atomic.Int64
	finished  atomic.Int64
	cancelled atomic.Bool
	done      sync.WaitGroup

	mu       sync.Mutex
	failures map[int]error // by member
}

// Run loads each block in a job and calls do with it and the block's index. do
// returns an error only if the context is done. Run returns the members that
// failed, in order, with their errors.
func (p *Pool[J]) Run(ctx context.Context, params, x []float64, members int, do func(J, int) error) (failed []int, errs []error, err error) {
	blocks := p.Blocks(members)
	if err := ctx.Err(); err != nil || blocks == 0 {
		return nil, nil, err
	}
	c := &call[J]{pool: p, p: params, x: x, members: members, blocks: int64(blocks), do: do}
	c.done.Add(1)
	if blocks == 1 {
		c.work(ctx, 0)
	} else {
		p.spread(ctx, c)
	}
	if !c.cancelled.Load() && c.failures == nil {
		return nil, nil, nil
	}
	failed = slices.Sorted(maps.Keys(c.failures))
	for _, member := range failed {
		errs = append(errs, c.failures[member])
	}
	return failed, errs, ctx.Err()
}

func (p *Pool[J]) spread(ctx context.Context, c *call[J]) {
	cores := min(runtime.GOMAXPROCS(0), int(c.blocks), 1+int(time.Duration(c.blocks)*p.perBlock/handOff))
	for len(p.jobs) < cores {
		p.jobs = append(p.jobs, nil)
	}
	for core := 1; core < cores; core++ {
		go c.work(ctx, core)
	}
	if cores > 1 {
		// The scheduler holds the newest goroutine back for this core.
		go func() {}()
	}
	start := time.Now()
	if n := c.work(ctx, 0); n > 0 {
		p.perBlock = time.Since(start) / time.Duration(n)
	}
	// The other cores are within a block of the end, so look before sleeping.
	for start = time.Now(); c.finished.Load() < c.blocks && time.Since(start) < 2*handOff; {
	}
	c.done.Wait()
}

// work does blocks until none is left, and returns how many it did.
func (c *call[J]) work(ctx context.Context, core int) (n int64) {
	var job J
	for i := c.claimed.Add(1) - 1; i < c.blocks; i = c.claimed.Add(1) - 1 {
		if n++; n == 1 {
			job = c.pool.job(core)
			job.Bind(c.p)
		}
		first := int(i) * c.pool.size
		job.Load(c.x, first, min(c.pool.size, c.members-first))
		if ctx.Err() != nil || c.do(job, int(i)) != nil {
			c.cancelled.Store(true)
		}
		for lane, err := range job.Base().Failures() {
			c.mu.Lock()
			if c.failures == nil {
				c.failures = map[int]error{}
			}
			c.failures[first+lane] = err
			c.mu.Unlock()
		}
	}
	if n > 0 && c.finished.Add(n) == c.blocks {
		c.done.Done()
	}
	return n
}

func (p *Pool[J]) job(core int) J {
	if p.jobs[core] == nil {
		j, _ := p.newJob()
		p.jobs[core] = &j
	}
	return *p.jobs[core]
}
