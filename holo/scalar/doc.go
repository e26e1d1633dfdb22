// Package scalar relates a black hole's metric to the response of a
// self-interacting scalar field, in both directions. Here z is the proper
// distance from the horizon at z = 0, and data are given at z = 1. The flow is
//
//	φ′ = π,   π′ = -R(z) π + V′(φ),   V′ = m² φ + λ φ³ + …,
//
// and all that it knows of the metric -f dt² + dz² + g dx² is the friction
// R = (ln √(fg))′. Package metricfn has the frictions of the named black holes.
//
// [Propagate] carries points (φ, π) inward and tests them at the horizon, [Draw]
// makes a labelled set of them, and [Response] traces the curve of the solutions
// that are regular there. [FitLabels], [FitCurve] and [FitCondensate] learn R and
// the couplings from such data. Under fixed Euler steps the same flow is the
// layered network of Yaraie, Ghaffarnejad and Farsam (arXiv:2108.07161), and
// [Train] is that paper's training.
package scalar
