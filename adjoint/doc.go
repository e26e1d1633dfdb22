// Package adjoint differentiates the solutions of ordinary differential
// equations by their parameters and initial states.
//
// The equations are a [sym.System], written once and without derivatives. A
// [Solver] then gives the gradient of a loss, or the Jacobian of each member,
// across vector lanes and all cores. By default the derivatives are as accurate
// as the tolerance asks, even where the state alone would allow longer steps.
//
// Package [github.com/holode/holode/adjoint/fit] fits parameters with them.
package adjoint
