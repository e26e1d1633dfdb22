package block

import (
	"cmp"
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

// handOff is about what it costs to wake another core. Rather than pay it twice,
// a core that runs out of work looks for more for that long before it sleeps.
const handOff = 50 * time.Microsecond

// A Pool runs blocks on all cores, and keeps a job for each between calls. A
// block's members and arithmetic do not depend on the number of cores.
type Pool[J Job] struct {
	size     int
	newJob   func() (J, error)
	own      *seat[J]
	helpers  []*seat[J]
	current  atomic.Pointer[call[J]]
	perBlock time.Duration // measured in the last call
}

// A seat is the place of one goroutine in a pool.
type seat[J Job] struct {
	job   J
	ready bool        // the job has been made
	taken atomic.Bool // by a helper
}

// NewPool returns a pool for blocks of the given size. It makes the first job at
// once, and expects newJob to succeed always if it does then.
func NewPool[J Job](size int, newJob func() (J, error)) (*Pool[J], error) {
	j, err := newJob()
	return &Pool[J]{size: size, newJob: newJob, own: &seat[J]{job: j, ready: true}, perBlock: handOff}, err
}

// Blocks returns the number of blocks that the members fill.
func (p *Pool[J]) Blocks(members int) int { return (members + p.size - 1) / p.size }

// A call is the state of one Run. A helper that comes after the last block has
// been claimed touches nothing else, so Run need not wait for it.
type call[J Job] struct {
	ctx      context.Context
	p, x     []float64
	members  int
	blocks   int64
	do       func(J, int) error
	claimed  atomic.Int64
	finished atomic.Int64
	done     sync.WaitGroup

	mu       sync.Mutex
	failures map[int]error // by member
	err      error         // the first that do returned
}

// Run loads each block in a job and calls do with it and the block's index. It
// returns the members that failed, in order, with their errors, and the error of
// the context or of do if the call as a whole did.
func (p *Pool[J]) Run(ctx context.Context, params, x []float64, members int, do func(J, int) error) (failed []int, errs []error, err error) {
	blocks := p.Blocks(members)
	if err := ctx.Err(); err != nil || blocks == 0 {
		return nil, nil, err
	}
	c := &call[J]{ctx: ctx, p: params, x: x, members: members, blocks: int64(blocks), do: do}
	c.done.Add(1)
	if blocks == 1 {
		p.work(c, p.own)
	} else {
		p.spread(c)
	}
	if c.failures == nil {
		return nil, nil, nil
	}
	failed = slices.Sorted(maps.Keys(c.failures))
	for _, member := range failed {
		errs = append(errs, c.failures[member])
	}
	return failed, errs, cmp.Or(c.err, ctx.Err())
}

func (p *Pool[J]) spread(c *call[J]) {
	p.current.Store(c)
	defer p.current.Store(nil)
	worthwhile := 2 * time.Duration(c.blocks) * p.perBlock / handOff
	started := false
	for i := range min(runtime.GOMAXPROCS(0)-1, int(c.blocks)-1, int(worthwhile)) {
		if i == len(p.helpers) {
			p.helpers = append(p.helpers, &seat[J]{})
		}
		if !p.helpers[i].taken.Swap(true) {
			go p.help(p.helpers[i])
			started = true
		}
	}
	if started {
		go func() {}() // the scheduler holds the newest goroutine back for this core
	}
	start := time.Now()
	if n := p.work(c, p.own); n > 0 {
		p.perBlock = time.Since(start) / time.Duration(n)
	}
	for start = time.Now(); c.finished.Load() < c.blocks && time.Since(start) < handOff; {
	}
	c.done.Wait()
}

// help works on one call after another, until none comes for a while.
func (p *Pool[J]) help(s *seat[J]) {
	var last *call[J]
	for idle := time.Now(); ; {
		if c := p.current.Load(); c != nil && c != last {
			p.work(c, s)
			last, idle = c, time.Now()
		} else if time.Since(idle) > handOff {
			s.taken.Store(false)
			// A call that began just now has seen the seat taken, and counts on it.
			if c := p.current.Load(); c == nil || c == last || s.taken.Swap(true) {
				return
			}
		}
	}
}

// work does blocks until none is left, and returns how many it did.
func (p *Pool[J]) work(c *call[J], s *seat[J]) (n int64) {
	for i := c.claimed.Add(1) - 1; i < c.blocks; i = c.claimed.Add(1) - 1 {
		if !s.ready {
			s.job, _ = p.newJob()
			s.ready = true
		}
		if n++; n == 1 {
			s.job.Bind(c.p)
		}
		first := int(i) * p.size
		s.job.Load(c.x, first, min(p.size, c.members-first))
		err := c.ctx.Err()
		if err == nil {
			err = c.do(s.job, int(i))
		}
		if w := s.job.Base(); err != nil || w.AnyFailed() {
			c.record(w, err)
		}
	}
	if n > 0 && c.finished.Add(n) == c.blocks {
		c.done.Done()
	}
	return n
}

// record notes the error of a block, and those of its members.
func (c *call[J]) record(w *Worker, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err = cmp.Or(c.err, err); c.failures == nil {
		c.failures = map[int]error{}
	}
	for lane := range w.Failures() {
		c.failures[w.First+lane] = w.failed[lane]
	}
}
