package conductivity_test

import (
	"context"
	"fmt"
	"log"

	"github.com/holode/holode/holo/conductivity"
	"github.com/holode/holode/metricfn"
)

// Eight frequencies give back the charge and the metric.
func Example() {
	omega := []float64{0.25, 0.5, 1, 1.5, 2, 3, 4, 5}
	sigma, err := conductivity.Solve(context.Background(), metricfn.ReissnerNordstrom(2), 2, omega)
	if err != nil {
		log.Fatal(err)
	}
	result, err := conductivity.Fit(context.Background(), conductivity.NewSpectrum(omega, sigma), nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("q = %.6f, f(0.5) = %.6f\n", result.Scalar(conductivity.ChargeName).Value, result.At(conductivity.MetricName, 0.5)[0].Value)
	// Output: q = 2.000000, f(0.5) = 0.812500
}
