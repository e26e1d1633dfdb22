package shear

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/holode/holode/holo/internal/spectral"
	"github.com/holode/holode/metricfn"
)

// MaxStarts is the limit on [Recipe.Starts].
const MaxStarts = 10_000

const minTrainingPoints, maxValidation = 10, 10 * batchSize

// A Recipe controls [Train]. A nil pointer or a zero field means the default.
type Recipe struct {
	// Layers and Cutoffs are as in [Settings], and default to the paper's.
	Layers  int
	Cutoffs Cutoffs

	// C1 and C2 are the factor and the exponent of the regulariser. The
	// defaults, 2.5e-4 and 1.2, are the medians of the paper's Table S.1.
	C1, C2 float64

	// Scan searches for the C1 and C2 of least loss, on a grid that starts
	// around the given ones and shrinks. It takes about fifty times as long.
	Scan bool

	// Starts is the number of random starts for each C1 and C2; 5.
	Starts int

	// Seed fixes the split of the data, the starts and the batches. The result
	// does not depend on the number of cores.
	Seed uint64

	// Progress, if not nil, is called often, and never twice at once.
	Progress func(Progress)
}

// Progress is the state of a call to [Train].
type Progress struct {
	Done, Total int     // runs; a scan may need fewer than Total
	Loss        float64 // the least validation loss so far
}

// A Training is the best run of [Train].
type Training struct {
	Weights *metricfn.Layers
	Loss    float64 // the mean of |η - data|² over all the data
	C1, C2  float64
	Steps   int // of both optimisers, in this run

	Runs, Diverged int // how many runs were started, and how many of them were lost
}

// Train learns the weights of the layered network as Yan et al. do. From weights
// drawn from (0, 2), RMSProp minimises the mean of |η - data|² plus
//
//	C1 Σ (f(n+1) - f(n))²/z(n)^C2 + 15 C1 f(N)²,
//
// and then Adam minimises the mean alone. Both take batches of 512 from 90% of
// the data, and stop on the loss of the other 10%, or 5120 points of a long table.
// The runs share all cores.
// This is for comparison with the paper: [Fit] is far faster and more accurate.
//
// If ctx ends first, Train returns the best result so far, if there is one,
// beside the error. If every run diverges, the error wraps fit.ErrDiverged.
func Train(ctx context.Context, omega []float64, eta []complex128, r *Recipe) (*Training, error) {
	t, err := newTrainer(omega, eta, r)
	if err != nil {
		return nil, err
	}
	reg := regulariser{t.C1, t.C2}
	if t.Scan {
		t.progress.Total = scanPoints * t.Starts
		scan(reg, func(grid []regulariser) (regulariser, bool) {
			t.try(ctx, grid)
			return regulariser{t.best.C1, t.best.C2}, t.best.Weights != nil
		})
	} else {
		t.progress.Total = t.Starts
		t.try(ctx, []regulariser{reg})
	}
	switch err := ctx.Err(); {
	case t.best.Weights != nil:
		return &t.best, err
	case err != nil:
		return nil, err
	}
	return nil, fmt.Errorf("shear: all %d training runs failed; the frequencies may be too high for %d layers: %w", t.best.Runs, t.Layers, t.failure)
}

// A trainer holds what the runs of one call to Train share.
type trainer struct {
	Recipe
	form       *metricfn.Layers
	flow       *Flow
	data       []float64 // ω, Re η and Im η of each point in turn, shuffled
	validation []float64 // the first tenth of data, or less
	meanSquare float64   // of |η|

	best    Training
	failure error // of the last run that was lost

	mu       sync.Mutex
	progress Progress
}

func newTrainer(omega []float64, eta []complex128, r *Recipe) (*trainer, error) {
	t := &trainer{progress: Progress{Loss: math.Inf(1)}}
	t.Recipe = *cmp.Or(r, &Recipe{})
	t.Layers, t.Starts = cmp.Or(t.Layers, PaperLayers), cmp.Or(t.Starts, 5)
	t.C1, t.C2 = cmp.Or(t.C1, 2.5e-4), cmp.Or(t.C2, 1.2)
	switch {
	case !(t.C1 > 0 && t.C2 > 0) || math.IsInf(t.C1+t.C2, 1):
		return nil, fmt.Errorf("shear: the regulariser's c1 = %v and c2 = %v have to be positive and finite", t.C1, t.C2)
	case t.Starts < 0 || t.Starts > MaxStarts:
		return nil, fmt.Errorf("shear: %d starts is outside 1 to %d", t.Starts, MaxStarts)
	case len(omega) != len(eta):
		return nil, fmt.Errorf("shear: %d frequencies but %d values of η", len(omega), len(eta))
	case len(omega) < minTrainingPoints:
		return nil, fmt.Errorf("shear: too few points: %d, and a 90/10 split needs %d", len(omega), minTrainingPoints)
	}
	if err := wrap(spectral.CheckOmega(omega)); err != nil {
		return nil, err
	}
	settings := &Settings{Layers: t.Layers, Cutoffs: t.Cutoffs}
	nodes, err := settings.Nodes()
	if err != nil {
		return nil, err
	}
	if t.form, err = metricfn.Sample(metricfn.Constant(1), nodes); err != nil {
		return nil, err
	}
	if t.flow, err = NewFlow(t.form, settings); err != nil {
		return nil, err
	}
	t.data = make([]float64, 0, pointSize*len(omega))
	for _, i := range rand.New(rand.NewPCG(t.Seed, 0)).Perm(len(omega)) {
		if cmplx.IsNaN(eta[i]) || cmplx.IsInf(eta[i]) {
			return nil, fmt.Errorf("shear: η at ω = %v is %v; the paper's training needs both parts at every point", omega[i], eta[i])
		}
		t.data = append(t.data, omega[i], real(eta[i]), imag(eta[i]))
		t.meanSquare += real(eta[i]*cmplx.Conj(eta[i])) / float64(len(eta))
	}
	t.validation = t.data[:pointSize*min(len(omega)/10, maxValidation)]
	return t, nil
}

// try trains from every start under each regulariser, and keeps the best run.
func (t *trainer) try(ctx context.Context, regs []regulariser) {
	results, errs := make([]Training, len(regs)*t.Starts), make([]error, len(regs)*t.Starts)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	started := 0
	for ; started < len(results) && ctx.Err() == nil; started++ {
		i := started
		group.Go(func() error {
			rng := rand.New(rand.NewPCG(t.Seed, uint64(1+t.best.Runs+i)))
			results[i], errs[i] = t.run(ctx, regs[i/t.Starts], rng)
			t.report(1, math.Inf(1))
			return nil
		})
	}
	_ = group.Wait() // a lost run does not stop the others
	runs, lost := t.best.Runs+started, t.best.Diverged
	for i, r := range results[:started] {
		if r.Weights != nil && (t.best.Weights == nil || r.Loss < t.best.Loss) {
			t.best = r
		} else if errs[i] != nil && ctx.Err() == nil {
			t.failure = errs[i]
			lost++
		}
	}
	t.best.Runs, t.best.Diverged = runs, lost
}

// report counts finished runs and takes note of a validation loss.
func (t *trainer) report(finished int, loss float64) {
	if t.Progress == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.progress.Done += finished
	t.progress.Loss = min(t.progress.Loss, loss)
	t.Progress(t.progress)
}
