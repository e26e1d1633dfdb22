package sym

import "github.com/holode/holode/internal/tape"

// External sets dst to the results of a plain Go function of args. It brings in
// existing code, code that branches, and derivatives written by hand.
//
// jacobian sets jac[i*len(args)+j] to the derivative of result i by argument j.
// It may be nil if nothing is differentiated through f. Both functions get a
// zeroed destination, and are called for each member, from several goroutines.
//
// In a slope, f may bend, but its results may not jump at a place that moves with what
// is differentiated by: that is the error ode.ErrJump. Write such a jump with [Where].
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
