package entropy_test

import (
	"context"
	"fmt"
	"log"

	"github.com/holode/holode/holo/entropy"
	"github.com/holode/holode/metricfn"
)

// For Schwarzschild B = 1/√(1 - z³), which is 1.069045 at z = 0.5.
func Example() {
	widths := []float64{0.1, 0.3, 0.5, 0.8, 1.2, 1.6, 2, 3}
	strips, err := entropy.Solve(context.Background(), metricfn.Schwarzschild(), widths)
	if err != nil {
		log.Fatal(err)
	}
	result, err := entropy.Fit(context.Background(), entropy.NewTable(widths, strips), nil)
	if err != nil {
		log.Fatal(err)
	}
	b, err := entropy.B(result.Model, 0.5)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("B(0.5) = %.6f\n", b[0].Value)
	// Output: B(0.5) = 1.069045
}
