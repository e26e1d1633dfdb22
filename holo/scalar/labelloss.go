package scalar

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/internal/thin"
)

const (
	labelTol   = 1e-9   // of the continuous flow, far below what labels resolve
	wrongOdds  = 10     // the loss at which a label counts as wrong
	maxOnEdges = 10_000 // the points of one label that a stage of the fit takes
)

// An edge is that of the band |F| < threshold, under Gaussian noise of size blur.
// For passing points it lies inset blurs inside the threshold.
type edge struct{ threshold, blur, inset float64 }

// sharpInset takes out the bias of blurring a band that is in truth sharp. It is
// where -log Φ(-x) = 1.
const sharpInset = 0.3375

// beyond returns how far a point is on the wrong side of its edge, in blurs, and
// the derivative by F.
func (e edge) beyond(f float64, label int) (x, byF float64) {
	x, byF = (math.Abs(f)-e.threshold)/e.blur, math.Copysign(1/e.blur, f)
	if label == Pass {
		return x + e.inset, byF
	}
	return -x, -byF
}

// chance returns the probability of the label, and its derivative by F.
func (e edge) chance(f float64, label int) (p, byF float64) {
	normal := distuv.UnitNormal
	x, xByF := e.beyond(f, label)
	p, byF = normal.CDF(-x), -normal.Prob(x)*xByF
	if label == Pass { // the band's other side
		x += 2 * (e.threshold/e.blur - e.inset)
		p, byF = p-normal.CDF(-x), byF+normal.Prob(x)*xByF
	}
	return p, byF
}

// logLikelihood returns that of all the labels under the result so far. The
// density of a passing point across the band is |∇F| times that of its F.
func (b *band) logLikelihood(e edge) (sum float64) {
	width, stray := 2*(e.threshold-e.inset*e.blur), math.Exp(-wrongOdds/2)/extent(b.pass)
	for i, f := range b.passF {
		density := stray
		if p, _ := e.chance(f, Pass); p*b.slope[i] > 0 {
			density += p * b.slope[i] / width
		}
		sum += math.Log(density)
	}
	for _, f := range b.failF {
		if math.Abs(f) < e.threshold {
			sum -= 2
		}
	}
	return sum
}

// edgeData returns the likelihood as residuals, near the result so far. Points far
// on the right side of their edge cannot matter, and those more than reach blurs
// on the wrong side are taken for wrong labels. If no passing point is left, it is nil.
func (b *band) edgeData(e edge, reach float64) []holo.Data {
	const safe = 8
	var points []Point
	var kept []int
	for i, f := range b.passF {
		if r, _ := e.beyond(f, Pass); r < reach {
			kept = append(kept, i)
			if r > -safe {
				points = append(points, b.pass[i])
			}
		}
	}
	// Of very many points, a share places blurred edges as well as all do.
	share := min(1, maxOnEdges/float64(len(points)+1))
	points = thin.Evenly(points, maxOnEdges)
	passing := len(points)
	for i, f := range b.failF {
		if r, _ := e.beyond(f, Fail); r > -safe && r < 2 && e.blur < e.threshold/5 {
			points = append(points, b.fail[i])
		}
	}
	if passing == 0 {
		return nil
	}
	points = append(points[:passing], thin.Evenly(points[passing:], min(maxOnEdges, int(math.Ceil(share*float64(len(points)-passing)))))...)
	edges := b.data(points, false, func(i int, f, _ float64) (r, byF, _ float64) {
		label := Pass
		if i >= passing {
			label = Fail
		}
		x, xByF := e.beyond(f, label)
		if x > 20 { // where the chance underflows
			return x + 0.2, xByF, 0
		}
		p, pByF := e.chance(f, label)
		r = math.Sqrt(-2 * math.Log(p))
		if r > 0 {
			return r, -pByF / (p * r), 0
		}
		return 0, 0, 0
	})

	// The term -Σ log |∇F| draws the edges in. It is smooth, so a few points stand
	// for all, and near a change of Δ = 0 it is ½Σ(1 - Δ)² less a constant.
	few := thin.Evenly(kept, 48)
	points, slopes := make([]Point, len(few)), make([]float64, len(few))
	for k, i := range few {
		points[k], slopes[k] = b.pass[i], b.slope[i]
	}
	weight := math.Sqrt(share * float64(len(kept)) / float64(len(few)))
	return []holo.Data{edges, b.data(points, true, func(k int, _, slope float64) (r, _, bySlope float64) {
		return weight * (1 - math.Log(slope/slopes[k])), 0, -weight / slope
	})}
}
