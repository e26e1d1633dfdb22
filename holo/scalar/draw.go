package scalar

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/holode/holode/metricfn"
)

// maxDraw is the limit on the points of each class in [Draw].
const maxDraw = 2_000_000

// A Box is the range of the points that [Draw] tries.
type Box struct{ Min, Max Point }

// A Sampling controls [Draw]. A nil pointer or a zero field means the paper's choice.
type Sampling struct {
	Count int // of each class; 1000
	Box   Box // 0 ≤ φ ≤ 1.5 and -0.2 ≤ π ≤ 0.2
	Seed  uint64
}

// Draw makes a labelled set as the paper does. It tries points of the box at
// random until Count have passed the horizon test and Count have failed it, and
// returns those in random order. In the paper's box about one in a thousand passes.
func Draw(ctx context.Context, r metricfn.Func, v Potential, sampling *Sampling, s *Settings) ([]Sample, error) {
	const minTries, minChance = 1 << 21, 1e-6
	d, err := sampling.resolve()
	if err != nil {
		return nil, err
	}
	sieve, err := newSieve(r, v, s)
	if err != nil {
		return nil, err
	}
	rng := rand.New(rand.NewPCG(d.Seed, 0))
	var classes [2][]Sample
	points := make([]Point, 1<<14)
	for tries := len(points); len(classes[Pass]) < d.Count || len(classes[Fail]) < d.Count; tries += len(points) {
		d.Box.fill(points, rng)
		ends, err := sieve.test(ctx, points)
		if err != nil {
			return nil, err
		}
		for label, outcome := range []string{Pass: "pass", Fail: "fail"} {
			class := &classes[label]
			if len(*class) >= d.Count {
				continue
			}
			for i, end := range ends {
				if end.Label == label {
					*class = append(*class, Sample{points[i], label})
				}
			}
			if n := len(*class); n < d.Count && tries >= minTries && float64(n) < minChance*float64(tries) {
				return nil, fmt.Errorf("scalar: only %d of %d points of the box %s the horizon test; move the box or change the threshold", n, tries, outcome)
			}
		}
	}
	var samples []Sample
	for _, class := range classes {
		shuffle(class, rng)
		samples = append(samples, class[:d.Count]...)
	}
	shuffle(samples, rng)
	return samples, nil
}

func shuffle[T any](list []T, rng *rand.Rand) {
	rng.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
}

func (s *Sampling) resolve() (d Sampling, err error) {
	d = *cmp.Or(s, &Sampling{})
	d.Count, d.Box = cmp.Or(d.Count, 1000), cmp.Or(d.Box, Box{Point{0, -0.2}, Point{1.5, 0.2}})
	lo, hi := d.Box.Min, d.Box.Max
	switch {
	case d.Count < 0 || d.Count > maxDraw:
		return d, fmt.Errorf("scalar: %d points of each class is outside 1 to %d", d.Count, maxDraw)
	case !(lo.Phi < hi.Phi && lo.Pi < hi.Pi) || lo.check(0, 0) != nil || hi.check(0, 0) != nil:
		return d, fmt.Errorf("scalar: the box from %v to %v has to rise in both φ and π, within ±%g", lo, hi, maxField)
	}
	return d, nil
}

// fill sets the points to independent uniform draws, in rising φ. That puts the
// fields that blow up, which take many steps, into the same blocks.
func (b Box) fill(points []Point, rng *rand.Rand) {
	var sum float64 // sorted uniform numbers are the partial sums of exponential ones
	for i := range points {
		sum += rng.ExpFloat64()
		points[i] = Point{sum, b.Min.Pi + (b.Max.Pi-b.Min.Pi)*rng.Float64()}
	}
	scale := (b.Max.Phi - b.Min.Phi) / (sum + rng.ExpFloat64())
	for i := range points {
		points[i].Phi = b.Min.Phi + scale*points[i].Phi
	}
}

// A sieve labels points of which most fail by far. For the continuous flow it
// sorts those out at a loose tolerance first, so only the labels are exact.
type sieve struct{ coarse, fine *tester }

func newSieve(r metricfn.Func, v Potential, s *Settings) (sv sieve, err error) {
	set, err := s.resolve(r)
	if err != nil {
		return sv, err
	}
	sv.fine, err = newTester(r, v, &set)
	if err == nil && set.Layers == 0 {
		set.Tol = max(set.Tol, 1e-5)
		sv.coarse, err = newTester(r, v, &set)
	}
	return sv, err
}

func (s sieve) test(ctx context.Context, points []Point) ([]End, error) {
	if s.coarse == nil {
		return s.fine.test(ctx, points)
	}
	ends, err := s.coarse.test(ctx, points)
	if err != nil {
		return nil, err
	}
	var index []int
	var near []Point
	for i, end := range ends {
		if math.Abs(end.F) < 2*s.fine.threshold+1 {
			index, near = append(index, i), append(near, points[i])
		}
	}
	exact, err := s.fine.test(ctx, near)
	for k, end := range exact {
		ends[index[k]] = end
	}
	return ends, err
}
