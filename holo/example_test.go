package holo_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/ode/sym"
)

// An observable of one's own: y(1) of y′ = cos(xz) u(z), y(0) = 0, against x.
// The data are those of u = exp z.
func ExampleFit() {
	var x, y []float64
	for k := range 40 {
		w := float64(k) / 2
		x, y = append(x, w), append(y, (math.E*(math.Cos(w)+w*math.Sin(w))-1)/(1+w*w))
	}
	flow := func(m *holo.Model) (holo.Flow, error) {
		u := m.Functions["u"]
		return holo.Flow{From: 0, To: 1, System: sym.System{
			States: 1, Params: len(u.Params()), Inputs: 1,
			Start: func([]sym.Real, sym.Real, []sym.Real, []sym.Real) {},
			Slope: func(dy []sym.Real, z sym.Real, _, p, x []sym.Real) { dy[0] = x[0].Mul(z).Cos().Mul(u.Trace(z, p)) },
		}}, nil
	}
	result, err := holo.Fit(context.Background(), holo.Problem{
		Functions: []holo.Function{{Name: "u"}},
		Data:      []holo.Data{{X: x, Columns: []holo.Column{{Values: y}}, Uses: []string{"u"}, Bind: holo.Solved(flow)}},
	}, nil)
	if err != nil {
		log.Fatal(err)
	}
	low, high := result.At("u", 0.5)[0].Band()
	fmt.Printf("%.7f < u(0.5) < %.7f\n", low, high)
	// Output: 1.6487213 < u(0.5) < 1.6487213
}
