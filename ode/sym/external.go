package sym

import "github.com/holode/holode/internal/tape"

// A Curve is a function of time with parameters, such as a spline. It runs as
// plain Go, once for a whole block of members, and must be safe for concurrent
// use.
//
// If a curve also has the method
//
//	Breakpoints() []float64
//
// then adaptive steps end wherever its argument passes one of those values.
type Curve interface {
	// Eval sets dst[i] to the value at ts[i].
	Eval(dst, ts, p []float64)

	// Grad sets dst[:n] to the derivatives at t by p[first:first+n]. The other
	// derivatives are zero. dst is as long as p.
	Grad(dst []float64, t float64, p []float64) (first, n int)
}

// Apply returns the value of c at t, which may depend on the time alone. The
// curve's parameters p are a contiguous run of the system's, possibly empty.
func Apply(c Curve, t Real, p []Real) Real { return wrap(tape.Apply(c, t.node(), nodes(p))) }

// External sets dst to the results of a plain Go function of args. It brings in
// existing code, code that branches, and derivatives written by hand.
//
// jacobian sets jac[i*len(args)+j] to the derivative of result i by argument j.
// It may be nil if nothing is differentiated through f. Both functions get a
// zeroed destination, and are called for each member, from several goroutines.
func External(dst []Real, f, jacobian func(dst, args []float64), args ...Real) {
	function := &tape.Function{Results: len(dst), Eval: f}
	if jacobian != nil {
		partials := &tape.Function{Results: len(dst) * len(args), Eval: jacobian}
		function.Partials = func(args []*tape.Node) []*tape.Node { return tape.Call(partials, args) }
	}
	for i, n := range tape.Call(function, nodes(args)) {
		dst[i] = wrap(n)
	}
}
