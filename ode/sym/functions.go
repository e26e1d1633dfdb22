package sym

import "github.com/holode/holode/internal/tape"

// Pow returns aᶜ. Small multiples of ½ become products and a square root.
func (a Real) Pow(c float64) Real { return a.Power(Const(c)) }

// Power returns aᵇ. As in package math, a may be negative where b is an integer.
func (a Real) Power(b Real) Real { return wrap(tape.Pow(a.node(), b.node())) }

// Hypot returns √(a² + b²), without overflow. Its derivative at the origin is 0.
func (a Real) Hypot(b Real) Real { return wrap(tape.Hypot(a.node(), b.node())) }

// Atan2 returns the angle of the point (x, a), from −π to π.
func (a Real) Atan2(x Real) Real { return wrap(tape.Atan2(a.node(), x.node())) }

// Exp returns eᵃ.
func (a Real) Exp() Real { return wrap(tape.Exp(a.node())) }

// Expm1 returns eᵃ − 1.
func (a Real) Expm1() Real { return wrap(tape.Expm1(a.node())) }

// Log returns ln a.
func (a Real) Log() Real { return wrap(tape.Log(a.node())) }

// Log1p returns ln(1 + a).
func (a Real) Log1p() Real { return wrap(tape.Log1p(a.node())) }

// Sin returns sin a.
func (a Real) Sin() Real { return wrap(tape.Sin(a.node())) }

// Cos returns cos a.
func (a Real) Cos() Real { return wrap(tape.Cos(a.node())) }

// Tan returns tan a.
func (a Real) Tan() Real { return wrap(tape.Tan(a.node())) }

// Asin returns arcsin a.
func (a Real) Asin() Real { return wrap(tape.Asin(a.node())) }

// Acos returns arccos a.
func (a Real) Acos() Real { return wrap(tape.Acos(a.node())) }

// Atan returns arctan a.
func (a Real) Atan() Real { return wrap(tape.Atan(a.node())) }

// Sinh returns sinh a.
func (a Real) Sinh() Real { return wrap(tape.Sinh(a.node())) }

// Cosh returns cosh a.
func (a Real) Cosh() Real { return wrap(tape.Cosh(a.node())) }

// Tanh returns tanh a.
func (a Real) Tanh() Real { return wrap(tape.Tanh(a.node())) }

// Asinh returns arsinh a.
func (a Real) Asinh() Real { return wrap(tape.Asinh(a.node())) }

// Acosh returns arcosh a.
func (a Real) Acosh() Real { return wrap(tape.Acosh(a.node())) }

// Atanh returns artanh a.
func (a Real) Atanh() Real { return wrap(tape.Atanh(a.node())) }

// Erf returns the error function of a.
func (a Real) Erf() Real { return wrap(tape.Erf(a.node())) }

// Erfc returns 1 − erf a, without cancellation.
func (a Real) Erfc() Real { return wrap(tape.Erfc(a.node())) }

// Sigmoid returns 1/(1 + e⁻ᵃ).
func (a Real) Sigmoid() Real { return wrap(tape.Sigmoid(a.node())) }

// Softplus returns ln(1 + eᵃ).
func (a Real) Softplus() Real { return wrap(tape.Softplus(a.node())) }
