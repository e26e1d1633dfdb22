package metricfn_test

import (
	"fmt"
	"log"
	"math"

	"github.com/holode/holode/metricfn"
)

func ExampleBlackening() {
	g, err := metricfn.NewSpline(1, []float64{0, 1}, []float64{1, 0})
	if err != nil {
		log.Fatal(err)
	}
	f := metricfn.Blackening{G: g}
	fmt.Printf("f(0.5) = %v, 4πT = %v, nearest %s\n", f.At(0.5), 4*math.Pi*f.Temperature(), metricfn.Nearest(f).Name)
	// Output: f(0.5) = 0.8125, 4πT = 2, nearest rn
}

func ExampleFromFunc() {
	f, err := metricfn.FromFunc(func(z float64) float64 { return math.Cos(math.Pi / 2 * z) })
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.8f, and π²/8 = %.8f\n", f.Deficit(0), math.Pi*math.Pi/8)

	_, err = metricfn.FromFunc(func(z float64) float64 { return 1 - z })
	fmt.Println(err)
	// Output:
	// 1.23370055, and π²/8 = 1.23370055
	// metricfn: the metric has f′(0) = -1, but needs f′(0) = 0 at the boundary, or the viscosity diverges
}

func ExampleSpline_Insert() {
	line, err := metricfn.NewSpline(1, []float64{0, 1}, []float64{2, 6})
	if err != nil {
		log.Fatal(err)
	}
	finer, err := line.Insert(0.25)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(finer.Params(), line.At(0.5), finer.At(0.5))
	// Output: [2 3 6] 4 4
}
