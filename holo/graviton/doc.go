// Package graviton relates a black hole's metric f(z) and a graviton mass
// m²(z) = z²μ(z) to the shear viscosity, in both directions. With the
// conventions of package shear, the flow is
//
//	χ′ = (iω/f)(1/z² - z²χ²) + m²/(iωz⁴),   χ(1) = 1.
//
// Im χ diverges at the boundary, and Re η = Re χ(0) is the observable. [Solve]
// computes it, and [Fit] learns the mass, the metric or both from a spectrum.
package graviton
