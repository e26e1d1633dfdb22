// Package shear relates a black hole's metric f(z) to the shear viscosity η(ω)
// of its boundary theory, in both directions. With the boundary at z = 0, the
// horizon at z = 1 and time dependence exp(-iωt), the flow
//
//	η′ = -(iω/f) [(zη - iω)² - (1 - f)/z²],   η(1) = 1 + iω,
//
// ends on the viscosity at z = 0. [Solve] integrates it and [Fit] learns f from
// a spectrum. Under fixed Euler steps the same flow is the layered network of
// Yan, Wu, Ge and Tian (arXiv:2004.12112), and [Train] is that paper's training.
package shear
