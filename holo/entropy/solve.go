package entropy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/holode/holode/holo/observable"
	"github.com/holode/holode/internal/parallel"
	"github.com/holode/holode/internal/shoot"
	"github.com/holode/holode/metricfn"
)

// The limits on a strip's width, in units where the horizon is at z = 1.
const (
	narrowest = 1e-12
	widest    = 1e6
)

// A Strip is a strip's minimal surface.
type Strip struct {
	Entropy float64 // per unit area of its edge, less what diverges at the boundary
	Turning float64 // the deepest z that it reaches
}

// Solve returns the strip of each width in the metric whose 1/B² is h. Where
// several surfaces have the same width, the least counts.
func Solve(ctx context.Context, h metricfn.Blackening, widths []float64) ([]Strip, error) {
	return SolveIn(ctx, observable.DefaultAdS, h, widths)
}

// SolveIn is [Solve] in a bulk of ads dimensions, from 3 to 7.
func SolveIn(ctx context.Context, ads int, h metricfn.Blackening, widths []float64) ([]Strip, error) {
	if ads < minAdS || ads > maxAdS {
		return nil, fmt.Errorf("entropy: the bulk can be AdS%d to AdS%d, not AdS%d", minAdS, maxAdS, ads)
	}
	if err := checkWidths(widths); err != nil {
		return nil, fmt.Errorf("entropy: %w", err)
	}
	strips := make([]Strip, len(widths))
	err := eachSurface(ctx, h, ads-2, widths, exactly, func(i int, s *surface) {
		strips[i] = Strip{s.entropy(widths[i]), s.turning}
	})
	if err != nil {
		return nil, fmt.Errorf("entropy: %w", err)
	}
	return strips, nil
}

func checkWidths(widths []float64) error {
	for i, l := range widths {
		if !(narrowest <= l && l <= widest) {
			return fmt.Errorf("width %d of %d is %v, and has to be from %g to %g", i+1, len(widths), l, narrowest, widest)
		}
	}
	return nil
}

// An accuracy says how well surfaces are found.
type accuracy struct {
	tol, miss float64 // of the integrals, and of the width
	pieces    int     // the most that the integrals are cut into
	tolerated float64 // the error that they may be left with then
}

var exactly = accuracy{1e-14, 1e-14, 64, math.Inf(1)}

// inFit returns the accuracy of a trial. A black hole needs one piece or a few, and a
// metric that needs many more is a dear detour of a misfit.
func inFit(tol float64) accuracy { return accuracy{tol, math.Sqrt(tol) / 10, 8, max(tol, 1e-9)} }

// eachSurface calls visit, from several goroutines, with the least surface of each width.
func eachSurface(ctx context.Context, h metricfn.Blackening, n int, widths []float64, a accuracy, visit func(i int, s *surface)) error {
	if err := h.Check(); err != nil {
		return fmt.Errorf("1/B²: %w", err)
	}
	first, gap := newSurface(h, n, a.tol, a.pieces)
	if gap > a.tolerated {
		return errors.New("1/B² is too rough for a fit to follow")
	}
	survey := newSurvey(first, min(64+len(widths)/16, 512))
	return first.each(len(widths), func(s *surface, i int) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		survey.least(s, widths[i], a.miss)
		if math.IsNaN(s.bulk) {
			return fmt.Errorf("1/B² is not positive on the surface of width %v", widths[i])
		}
		visit(i, s)
		return nil
	})
}

// each calls do so many times on all cores, with clones of s, and returns the first error.
func (s *surface) each(count int, do func(s *surface, i int) error) error {
	run := max(16, count/256)
	errs := make([]error, (count+run-1)/run)
	parallel.Each(len(errs), func(k int) {
		for i, own := k*run, s.clone(); i < min((k+1)*run, count) && errs[k] == nil; i++ {
			errs[k] = do(own, i)
		}
	})
	return cmp.Or(errs...)
}

// A survey lists surfaces from the boundary to the horizon. It keeps the square
// root of the width, which is nearly linear in the depth.
type survey []mark

type mark struct{ depth, root float64 }

func newSurvey(s *surface, count int) survey {
	marks := survey{{}}
	for k, depth := 1, 0.0; depth < maxDepth; k++ {
		depth = min(depth*(1+16/float64(count)), maxDepth)
		if k < count {
			depth = math.Atanh(math.Sqrt(float64(k) / float64(count)))
		}
		marks = append(marks, mark{depth: depth})
	}
	_ = s.each(len(marks)-1, func(s *surface, i int) error {
		s.move(marks[i+1].depth)
		marks[i+1].root = math.Sqrt(s.width)
		return nil
	})
	return marks
}

// least moves s to the surface of least entropy among those of the given width.
// A surface on which the width falls with the depth is a saddle, and never least.
func (marks survey) least(s *surface, width, miss float64) {
	root, best, lowest, depth := math.Sqrt(width), 0.0, math.Inf(1), 0.0
	for k, m := range marks {
		last := k == len(marks)-1
		if m.root >= root || !last && marks[k+1].root < root {
			continue
		}
		if last {
			depth = maxDepth
			s.move(depth)
		} else {
			depth = s.seek(root, miss, m, marks[k+1])
		}
		if entropy := s.entropy(width); !(entropy >= lowest) {
			best, lowest = depth, entropy
		}
	}
	if depth != best {
		s.move(best)
	}
}

// seek moves s to the surface between lo and hi whose width is root², and returns
// its depth.
func (s *surface) seek(root, miss float64, lo, hi mark) float64 {
	at := math.NaN()
	depth, err := shoot.Between(func(depth float64) float64 {
		at = depth
		s.move(at)
		return math.Sqrt(s.width) - root
	}, lo.depth, lo.root-root, hi.depth, hi.root-root, miss)
	if !(math.Abs(depth-at) <= miss*depth) {
		at = depth
		s.move(at)
	}
	if err != nil {
		s.bulk = math.NaN()
	}
	return at
}
