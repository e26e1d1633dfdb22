package vec

import "math"

// Nodes is the width of the rows that a [Collocation] works on.
const Nodes = 8

// A Square is a matrix that multiplies a row of [Nodes] numbers from the right.
type Square [Nodes][Nodes]float64

// A Collocation describes, for each c in the range of Base and each i below [Nodes],
//
//	Dst[c·Nodes+i] = Base[c] + Σⱼ Src[c·Nodes+j]·Scale[j]·Matrix[j][i].
//
// The rows of Dst and Src are distinct, except that the last Late rows of Src may be
// earlier ones of Dst. Those are read once they are set.
type Collocation struct {
	Dst, Base, Src []float64
	Scale          *[Nodes]float64
	Late           int
	Matrix         *Square
}

// Run sets Dst.
func (c *Collocation) Run() { collocate(c, nil) }

// Measure sets Dst. It returns the largest (weights[c]·δ)², where δ is a change in
// row c, or +Inf if one of those is NaN.
func (c *Collocation) Measure(weights []float64) float64 { return collocate(c, weights) }

func collocateGo(c *Collocation, weights []float64) (largest float64) {
	for row, base := range c.Base {
		s, d, m := [Nodes]float64(c.Src[row*Nodes:]), (*[Nodes]float64)(c.Dst[row*Nodes:]), c.Matrix
		for j := range s {
			s[j] *= c.Scale[j]
		}
		for i, old := range d {
			d[i] = base + ((s[0]*m[0][i] + s[1]*m[1][i] + s[2]*m[2][i] + s[3]*m[3][i]) + (s[4]*m[4][i] + s[5]*m[5][i] + s[6]*m[6][i] + s[7]*m[7][i]))
			if weights == nil {
				continue
			}
			if change := weights[row] * (d[i] - old); change*change > largest {
				largest = change * change
			} else if math.IsNaN(change) {
				largest = math.Inf(1)
			}
		}
	}
	return largest
}
