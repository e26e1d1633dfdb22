// Package conductivity relates a charged black hole's metric f(z) and charge
// density q to the optical conductivity σ(ω), in both directions. With the
// conventions of package shear, the gauge field obeys
//
//	(f a′)′ + (ω²/f - q²z²) a = 0
//
// and falls into the horizon, and σ = a′/(iωa) at z = 0. [Solve] computes σ, and
// [Fit] learns f and q from a spectrum.
package conductivity
