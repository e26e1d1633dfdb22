package shear_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo/shear"
	"github.com/holode/holode/metricfn"
)

func ExampleFit() {
	ctx := context.Background()
	omega := floats.Span(make([]float64, 100), 0.01, 1)
	eta, err := shear.Solve(ctx, metricfn.ReissnerNordstrom(2), omega, nil)
	if err != nil {
		log.Fatal(err)
	}

	result, err := shear.Fit(ctx, shear.NewSpectrum(omega, eta), nil)
	if err != nil {
		log.Fatal(err)
	}
	predictions, err := shear.Predict(result.Model)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("f(0.5) = %.8f\n", result.At(shear.MetricName, 0.5)[0].Value)
	fmt.Printf("q = %.8f\n", predictions.Parameter.Value)
	// Output:
	// f(0.5) = 0.81250000
	// q = 2.00000000
}
