package likelihood

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/holode/holode/internal/finite"
)

// MaxCovariance is the limit on the number of values that covary.
const MaxCovariance = 2000

// written is the error of a correlation that was written with three or four digits.
const written = 1e-3

// modes are the eigensystem of a correlation matrix.
type modes struct {
	vectors *mat.Dense // in rows
	values  []float64  // rising
}

// covary takes the errors and the modes from the covariance or the samples.
func (d *Data) covary() error {
	if d.Count > MaxCovariance {
		return fmt.Errorf("a covariance or samples can have at most %d values, not %d; give only their errors, from which the fit finds the correlation", MaxCovariance, d.Count)
	}
	c, fill := mat.NewSymDense(d.Count, nil), d.pick
	if d.Sampling != "" {
		fill = d.average
	}
	if err := fill(c); err != nil {
		return err
	}
	var sigma []float64
	for i := range d.Count {
		sigma = append(sigma, math.Sqrt(c.At(i, i)))
	}
	for _, m := range d.Measured {
		m.Errors, sigma = sigma[:len(m.Rows)], sigma[len(m.Rows):]
	}
	d.findErrors()
	for _, m := range d.Measured {
		sigma = append(sigma, m.Sigma...)
	}
	for i := range sigma {
		for j := range i {
			c.SetSym(j, i, c.At(j, i)/sigma[i]/sigma[j])
		}
		c.SetSym(i, i, 1)
	}
	return d.diagonalise(c)
}

// pick checks the covariance as it was given, and sets c to that of the measured values.
func (d *Data) pick(c *mat.SymDense) error {
	given, n := d.Covariance, len(d.Measured)*len(d.Row)
	for _, row := range given {
		if len(given) != n || len(row) != n {
			return fmt.Errorf("the covariance has the wrong size: it is %d by %d, and %d rows of %d values need %d by %d", len(given), len(row), len(d.Row), len(d.Measured), n, n)
		}
	}
	var index []int
	for k, m := range d.Measured {
		for _, i := range m.Rows {
			index = append(index, k*len(d.Row)+d.Origin[i])
		}
	}
	for k, i := range index {
		for l, j := range slices.Backward(index[:k+1]) {
			switch a, b := given[i][j], given[j][i]; {
			case !finite.Is(a + b):
				return fmt.Errorf("the covariance is not finite in row %d, column %d", i+1, j+1)
			case i == j && a < 0:
				return fmt.Errorf("the covariance is not positive: entry %d of its diagonal is %v", i+1, a)
			case math.Abs(a-b) > written*math.Sqrt(given[i][i])*math.Sqrt(given[j][j]):
				return fmt.Errorf("the covariance is not symmetric: row %d, column %d is %v, and its mirror image %v", i+1, j+1, a, b)
			default:
				c.SetSym(l, k, (a+b)/2)
			}
		}
	}
	return nil
}

// average sets each value to the mean of its samples, and c to the covariance of the means.
func (d *Data) average(c *mat.SymDense) error {
	labels := slices.Compact(slices.Sorted(slices.Values(d.Sample)))
	n, count := len(labels), float64(len(labels))
	factor, known := map[string]float64{"jackknife": (count - 1) / count, "bootstrap": 1 / (count - 1), "independent": 1 / (count * (count - 1))}[d.Sampling]
	switch {
	case !known:
		return fmt.Errorf("samples are jackknife, bootstrap or independent, not %q", d.Sampling)
	case n < 3:
		return fmt.Errorf("there are %d samples, and a covariance needs at least 3", n)
	case n*len(d.Origin) != len(d.Row):
		return fmt.Errorf("%d samples at %d points need %d rows, not %d: each sample has to have each point once", n, len(d.Origin), n*len(d.Origin), len(d.Row))
	}
	rows := slices.Repeat([]int{-1}, len(d.Row)) // the old row of each new one's samples
	for i, label := range d.Sample {
		k, _ := slices.BinarySearch(labels, label)
		if rows[d.Row[i]*n+k] >= 0 {
			return fmt.Errorf("a sample has the point %v twice, and has to have each once", d.point(i))
		}
		rows[d.Row[i]*n+k] = i
		for k, column := range d.Columns {
			if math.IsNaN(column.Values[i]) != math.IsNaN(column.Values[d.Origin[d.Row[i]]]) {
				return fmt.Errorf("only some samples have a value in column %d at %v", k+1, d.point(i))
			}
		}
	}
	var deviations []float64
	for _, m := range d.Measured {
		for k, i := range m.Rows {
			samples := Gather(d.Columns[m.Index].Values, rows[i*n:][:n])
			m.Values[k] = floats.Sum(samples) / count
			floats.AddConst(-m.Values[k], samples)
			deviations = append(deviations, samples...)
		}
	}
	c.SymOuterK(factor, mat.NewDense(d.Count, n, deviations))
	return nil
}

// diagonalise sets the modes of a correlation matrix.
//
// From n samples, only the largest n/2 or so of the eigenvalues can be trusted. The
// others come out too small, or zero, and are raised to the last of those. All are
// then widened by about what their own errors add to those of a fit. A singular
// matrix shows n by its rank.
func (d *Data) diagonalise(correlation *mat.SymDense) error {
	var eigen mat.EigenSym
	var vectors mat.Dense
	if finite.FirstNot(correlation.RawSymmetric().Data) >= 0 || !eigen.Factorize(correlation, true) {
		return errors.New("the covariance is not positive: its entries are far larger than its diagonal")
	}
	values, n := eigen.Values(nil), d.Count
	if values[0] < -written*math.Sqrt(float64(n)) {
		return fmt.Errorf("the covariance is not positive: its correlation matrix has the eigenvalue %.3g", values[0])
	}
	// A negative eigenvalue shows how far rounding has moved them all.
	zeros, _ := slices.BinarySearch(values, max(-3*values[0], 1e-12*values[n-1]))
	floor, widen, samples := values[min(zeros, n-1)], 1.0, len(d.Row)/len(d.Origin)
	if d.Sampling == "" {
		samples = n - zeros + 1
	}
	if d.Sampling != "" || zeros > 0 {
		kept := min(n, samples/2)
		floor, widen = max(floor, values[n-kept]), float64(samples+2*kept)/float64(max(samples-2, 1))
	}
	for k := range values {
		values[k] = widen * max(values[k], floor)
		d.Volume += math.Log(values[k])
	}
	eigen.VectorsTo(&vectors)
	d.modes = &modes{mat.DenseCopyOf(vectors.T()), values}
	return nil
}
