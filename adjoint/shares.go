package adjoint

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/block"
	"github.com/holode/holode/internal/vec"
)

// shares add up the blocks' parts of a loss and of its derivatives by the
// parameters. They do so in the order of the blocks, which makes the sums the same
// on any number of cores. Parts wait in a ring of slots, and a block that needs a
// slot again first adds what it holds.
type shares struct {
	params int
	blocks int
	slots  []slot
	sum    []float64
	added  atomic.Int64 // the blocks in sum
}

type slot struct {
	part   []float64 // of the loss, then of its derivatives
	closed atomic.Bool
}

// ringSize is how many numbers may wait, unless that leaves under two slots a core.
const ringSize = 1 << 18

// addUp runs the blocks of a call, each of which sets its part. It returns the loss and
// sets the call's dp.
func addUp[J block.Job](ctx context.Context, s *shares, pool *block.Pool[J], c *call, set func(J, []float64) error) (float64, block.Stats, error) {
	s.reset(pool.Blocks(c.members))
	stats, err := pool.Run(ctx, c.p, c.x, c.members, func(j J, index int) error {
		return s.fill(ctx, pool, index, func(part []float64) error { return set(j, part) })
	})
	return s.total(c.dp), stats, err
}

func (s *shares) reset(blocks int) {
	n := 1 + s.params
	if count := min(blocks, max(2*runtime.GOMAXPROCS(0), ringSize/n)); len(s.slots) != count || s.sum == nil {
		apart := (n + 7) &^ 7 // so that no two cores write to one cache line
		values := vec.Make((1 + count) * apart)
		s.sum, s.slots = values[:n], make([]slot, count)
		for i := range s.slots {
			s.slots[i].part = values[(1+i)*apart:][:n]
		}
	}
	s.blocks = blocks
	s.added.Store(0)
	clear(s.sum)
	for i := 0; i < len(s.slots) && blocks > len(s.slots); i++ {
		s.slots[i].closed.Store(false)
	}
}

// fill calls do with the slot for a block's part.
func (s *shares) fill(ctx context.Context, pool interface{ GivenUp() bool }, index int, do func(part []float64) error) error {
	slot := &s.slots[index%len(s.slots)]
	if last := int64(index - len(s.slots)); last >= 0 {
		for s.added.Load() != last || !slot.closed.Swap(false) {
			if err := ctx.Err(); err != nil || pool.GivenUp() {
				return err
			}
			time.Sleep(time.Microsecond)
		}
		floats.Add(s.sum, slot.part)
		s.added.Add(1)
	}
	if index+len(s.slots) < s.blocks {
		defer slot.closed.Store(true)
	}
	return do(slot.part)
}

// total returns the loss and sets dp.
func (s *shares) total(dp []float64) (loss float64) {
	for i := int(s.added.Load()); i < s.blocks; i++ {
		floats.Add(s.sum, s.slots[i%len(s.slots)].part)
	}
	copy(dp, s.sum[1:])
	return s.sum[0]
}
