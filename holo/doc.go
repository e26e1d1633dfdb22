// Package holo learns a bulk geometry from boundary data. It is the one learner
// behind every observable; the observables are its sub-packages.
//
// A [Problem] names functions of z and scalars, each known or unknown, and lists
// the [Data] that depend on them. An observable only has to predict: if it is a
// differential equation, [Solved] does even that. [Fit] does the rest. It finds
// the noise from the data's own scatter and digits, grows each spline as far as
// the data warrant, and returns a [Model] whose error bands include what the
// data leave open.
//
// These inverse problems are ill-posed, so the learner is Bayesian. Each unknown
// function is a Chebyshev series with geometrically falling coefficients, plus up
// to two local features on a spline with knots if the data call for one. The size
// and the decay of the series are chosen by the evidence, and the bands are
// averaged over them.
package holo
