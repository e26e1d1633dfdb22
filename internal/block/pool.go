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

	"golang.org/x/sys/cpu"

	"github.com/holode/holode/internal/tape"
	"github.com/holode/holode/internal/vec"
)

// A Job is a worker with whatever else it needs to do a block.
type Job interface {
	Bind(p []float64)
	Load(x []float64, b Block)
	Base() *Worker
}

// Base returns w, for the types that embed it.
func (w *Worker) Base() *Worker { return w }

// handOff is about what it costs to wake another core. Rather than pay it twice,
// a core that runs out of work looks for more for that long before it sleeps.
const handOff = 50 * time.Microsecond

// claimTime is about as much work as makes the cost of claiming it negligible.
const claimTime = 8 * time.Microsecond

// A Pool runs blocks on all cores, and keeps their jobs between calls. A block's
// members and arithmetic do not depend on the number of cores.
type Pool[J Job] struct {
	setup        *Setup
	size, copies int
	doubles      bool // large calls take two blocks as one
	newJob       func(lanes int) (J, error)
	own          seat[J]
	helpers      []*seat[J]
	current      atomic.Pointer[call[J]]
	perBlock     time.Duration // measured in the last call
}

// A seat is the place of one goroutine in a pool.
type seat[J Job] struct {
	jobs  []J         // of different widths
	taken atomic.Bool // by a helper
}

// NewPool returns a pool for blocks of up to size members, which each take copies lanes.
func NewPool[J Job](f *Flow, size, copies int, newJob func(lanes int) (J, error)) *Pool[J] {
	return &Pool[J]{setup: f.Setup, size: size, copies: copies, doubles: size == vec.Lanes && f.light(), newJob: newJob, perBlock: handOff}
}

// A light flow spends much of its time between instructions, and its rows fit the
// first-level cache at twice the width. So many members still keep the cores busy
// in blocks of that width.
const lightStates, lightValues, manyMembers = 4, 2000, 10 * vec.Double

func (f *Flow) light() bool {
	if !f.Explicit || f.clocked || len(f.Slope) > lightStates {
		return false
	}
	all := slices.Concat(f.Start, f.Slope, f.Output, f.Own)
	return f.Params+f.Values()+tape.Size(all) <= lightValues && tape.Weights(all) == 0
}

// blockSize returns the members in a block of a call.
func (p *Pool[J]) blockSize(members int) int {
	if p.doubles && members >= manyMembers {
		return vec.Double
	}
	return p.size
}

// Blocks returns the number of blocks that the members fill.
func (p *Pool[J]) Blocks(members int) int {
	size := p.blockSize(members)
	return (members + size - 1) / size
}

// A call is the state of one Run. A helper that comes after the last block has
// been claimed touches nothing else, so Run need not wait for it.
type call[J Job] struct {
	ctx     context.Context
	p, x    []float64
	members int
	blocks  int64
	run     int64 // the blocks that are claimed at once
	do      func(J, int) error

	_        cpu.CacheLinePad // between what is read for every block, and what is written
	claimed  atomic.Int64
	_        cpu.CacheLinePad
	finished atomic.Int64
	givenUp  atomic.Bool
	done     sync.WaitGroup

	mu       sync.Mutex
	stats    Stats
	failures map[int]error // by member
	err      error         // the first that do returned
	exited   bool          // a helper has panicked or called runtime.Goexit
	panicked any
}

// Run loads each block in a job and calls do with it and the block's index. An
// error of do ends the call, and otherwise the error lists the members that failed.
// A panic on any core reaches the caller, once the others have stopped.
func (p *Pool[J]) Run(ctx context.Context, params, x []float64, members int, do func(J, int) error) (Stats, error) {
	c := &call[J]{ctx: ctx, p: params, x: x, members: members, blocks: int64(p.Blocks(members)), run: 1, do: do}
	c.done.Add(1)
	if c.blocks > 1 {
		p.spread(c)
	} else {
		p.work(c, &p.own)
	}
	if c.panicked != nil {
		panic(c.panicked)
	} else if c.exited {
		runtime.Goexit()
	}
	switch {
	case ctx.Err() != nil && (c.err != nil || c.blocks == 0):
		return c.stats, p.setup.Cancelled(ctx.Err())
	case c.err != nil || c.failures == nil:
		return c.stats, c.err
	}
	failed := slices.Sorted(maps.Keys(c.failures))
	errs := make([]error, len(failed))
	for i, member := range failed {
		errs[i] = c.failures[member]
	}
	return c.stats, p.setup.Failed(failed, errs)
}

// GivenUp reports whether the current call has failed, so that no block may wait for another.
func (p *Pool[J]) GivenUp() bool {
	c := p.current.Load()
	return c != nil && c.givenUp.Load()
}

func (p *Pool[J]) spread(c *call[J]) {
	cores := runtime.GOMAXPROCS(0)
	c.run = max(1, min(int64(claimTime/(p.perBlock+1)), c.blocks/int64(4*cores)))
	p.current.Store(c)
	defer p.current.Store(nil)
	defer c.wait()
	worthwhile := 2 * time.Duration(c.blocks) * p.perBlock / handOff
	started := false
	for i := range min(cores-1, int(c.blocks)-1, int(worthwhile)) {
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
	if n := p.work(c, &p.own); n > 0 {
		p.perBlock = time.Since(start) / time.Duration(n)
	}
}

// wait returns when every block is finished or given up.
func (c *call[J]) wait() {
	for start := time.Now(); c.finished.Load() < c.blocks && time.Since(start) < handOff; {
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
	var stats Stats
	var bound *Worker
	var err error
	returned := false
	defer func() {
		if !returned && s != &p.own {
			c.exit(recover())
		}
		c.finish(n, stats, err, !returned || err != nil)
	}()
	for i, end := 0, 0; err == nil; i++ {
		if i == end {
			if i, end = c.claim(); i == end {
				break
			}
			n += int64(end - i)
		}
		size := p.blockSize(c.members)
		b := Block{First: i * size, Count: min(size, c.members-i*size) * p.copies, Copies: p.copies}
		var job J
		job, err = p.job(s, vec.Width(b.Count))
		if err = cmp.Or(c.ctx.Err(), err); err != nil {
			break
		}
		if job.Base() != bound {
			bound = job.Base()
			job.Bind(c.p)
		}
		job.Load(c.x, b)
		err = c.do(job, i)
		stats.Add(bound.Stats, 1)
		c.record(bound)
	}
	returned = true
	return n
}

// claim returns the next run of blocks that no one has taken, which may be empty.
func (c *call[J]) claim() (first, end int) {
	last := c.claimed.Add(c.run)
	return int(min(last-c.run, c.blocks)), int(min(last, c.blocks))
}

// job returns a seat's job for rows of the given width.
func (p *Pool[J]) job(s *seat[J], lanes int) (J, error) {
	for _, j := range s.jobs {
		if j.Base().lanes == lanes {
			return j, nil
		}
	}
	j, err := p.newJob(lanes)
	if err == nil {
		s.jobs = append(s.jobs, j)
	}
	return j, err
}

// record notes the errors of a block's members.
func (c *call[J]) record(w *Worker) {
	if !w.AnyFailed() {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.failures == nil {
		c.failures = map[int]error{}
	}
	for lane := range w.Failures() {
		member := w.First + lane/w.Copies
		c.failures[member] = cmp.Or(c.failures[member], w.failed[lane])
	}
}

func (c *call[J]) exit(panicked any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.exited {
		c.exited, c.panicked = true, panicked
	}
}

// finish counts a goroutine's blocks. With giveUp it also takes all that are left.
func (c *call[J]) finish(n int64, stats Stats, err error, giveUp bool) {
	if n == 0 {
		return
	}
	if giveUp {
		c.givenUp.Store(true)
		n += max(c.blocks-c.claimed.Swap(c.blocks), 0)
	}
	c.mu.Lock()
	c.stats.Add(stats, 1)
	c.err = cmp.Or(c.err, err)
	c.mu.Unlock()
	if c.finished.Add(n) == c.blocks {
		c.done.Done()
	}
}
