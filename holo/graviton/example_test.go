package graviton_test

import (
	"context"
	"fmt"
	"log"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/graviton"
	"github.com/holode/holode/metricfn"
)

// The mass of the linear-axion black hole, from its metric and its viscosity.
func Example() {
	ctx, f := context.Background(), metricfn.Axion(2)
	omega := []float64{0, 0.5, 1, 1.5, 2, 3, 4, 5}
	re, err := graviton.Solve(ctx, f, metricfn.Constant(2), omega)
	if err != nil {
		log.Fatal(err)
	}
	result, err := graviton.Fit(ctx, graviton.Spectrum{Omega: omega, Re: holo.Column{Values: re}}, &graviton.FitSettings{Metric: f})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("Re η(0) = %.8f\n", re[0])
	fmt.Printf("m²(0.5) = %.6f\n", graviton.MassSquared(result.Model, 0.5)[0].Value)
	// Output:
	// Re η(0) = 0.32529705
	// m²(0.5) = 0.500000
}
