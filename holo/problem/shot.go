package problem

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/holode/holode/internal/expr"
)

// A shot is a row on its way from start to finish.
type shot struct {
	row           []complex128
	start, finish place
	near          landing
	again         bool // it has to cross to a shorter distance
	care          care
	err           error

	first, constants    []complex128 // what the middle starts from
	last, free, results []complex128
	derivatives         []derivative // of each real part of the results
}

// A derivative is that of a real number. By a complex one it is ∂/∂re + i ∂/∂im.
type derivative struct {
	state, constants, row []complex128
	params                []float64
}

// newShots returns shots with room for their values.
func (f *flow) newShots(count int) []*shot {
	n := len(f.state)
	all, shots := make([]shot, count), make([]*shot, count)
	room := make([]complex128, count*(len(f.row)+3*n+len(f.constants)+len(f.results)))
	for i := range all {
		s := &all[i]
		s.row, s.first, s.last, s.free = carve(&room, len(f.row)), carve(&room, n), carve(&room, n), carve(&room, n)
		s.constants, s.results, shots[i] = carve(&room, len(f.constants)), carve(&room, len(f.results)), s
	}
	return shots
}

func carve[T any](room *[]T, n int) []T {
	part := (*room)[:n:n]
	*room = (*room)[n:]
	return part
}

// pack appends the values of some nodes to dst, a complex one in two parts.
func pack(dst []float64, nodes []*expr.Node, values []complex128) []float64 {
	for i, n := range nodes {
		dst = append(dst, real(values[i]))
		if n.Complex {
			dst = append(dst, imag(values[i]))
		}
	}
	return dst
}

// unpack undoes pack, and returns the parts that are left.
func unpack(dst []complex128, nodes []*expr.Node, parts []float64) []float64 {
	for i, n := range nodes {
		dst[i], parts = complex(parts[0], 0), parts[1:]
		if n.Complex {
			dst[i], parts = complex(real(dst[i]), parts[0]), parts[1:]
		}
	}
	return parts
}

// workers is fixed at the start, as each record has a frame for each.
var workers = runtime.GOMAXPROCS(0)

// spread calls do for each shot that has not failed, on all cores.
func spread(shots []*shot, do func(worker int, s *shot)) {
	run := max(8, len(shots)/(16*workers))
	var next atomic.Int64
	var group sync.WaitGroup
	work := func(worker int) {
		for first := 0; first < len(shots); {
			first = min(int(next.Add(1)-1)*run, len(shots))
			for _, s := range shots[first:min(first+run, len(shots))] {
				if s.err == nil {
					do(worker, s)
				}
			}
		}
	}
	for worker := 1; worker < min(workers, len(shots)/run); worker++ {
		group.Go(func() { work(worker) })
	}
	work(0)
	group.Wait()
}

// alive returns the shots that have not failed, and that pass the test if there is one.
func alive(shots []*shot, test func(*shot) bool) (left []*shot) {
	for _, s := range shots {
		if s.err == nil && (test == nil || test(s)) {
			left = append(left, s)
		}
	}
	return left
}
