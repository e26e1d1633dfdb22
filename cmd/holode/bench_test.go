package main

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
)

// BenchmarkFitShear times the whole command, from the text to the summary.
func BenchmarkFitShear(b *testing.B) {
	tuneCollector()
	for _, rows := range []int{2000, 20_000, 200_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			var spectrum, errs bytes.Buffer
			solve := fmt.Sprintf("solve shear --metric emd:Q=5 --omega %v:1:%d", 1/float64(rows), rows)
			status := run(b.Context(), strings.Fields(solve), nil, &spectrum, &errs)
			b.ReportAllocs()
			for b.Loop() {
				status += run(b.Context(), []string{"fit", "shear", "-"}, bytes.NewReader(spectrum.Bytes()), io.Discard, &errs)
			}
			if status != 0 {
				b.Fatal(errs.String())
			}
		})
	}
}
