package scalar_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo/scalar"
	"github.com/holode/holode/metricfn"
)

func ExampleResponse() {
	free := scalar.Potential{scalar.M2: -1}
	points, err := scalar.Response(context.Background(), metricfn.BTZ(), free, []float64{1}, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.12f\n", points[0].Phi) // 1/AGM(1, cosh 1)
	// Output: 0.795651695606
}

func ExampleFitCurve() {
	ctx := context.Background()
	v := scalar.Potential{scalar.M2: -0.8, scalar.Lambda: -0.5}
	points, err := scalar.Response(ctx, metricfn.BTZ(), v, floats.Span(make([]float64, 30), 0.05, 1.5), nil)
	if err != nil {
		log.Fatal(err)
	}
	result, err := scalar.FitCurve(ctx, scalar.NewCurve(points), nil)
	if err != nil {
		log.Fatal(err)
	}
	r, _, err := scalar.Profile(result.Model, 0.5)
	if err != nil {
		log.Fatal(err)
	}
	learned := scalar.Couplings(result.Model)
	fmt.Printf("R(0.5) = %.4f, m² = %.4f, λ = %.4f\n", r[0].Value, learned[scalar.M2], learned[scalar.Lambda])
	// Output: R(0.5) = 2.6261, m² = -0.8000, λ = -0.5000
}
