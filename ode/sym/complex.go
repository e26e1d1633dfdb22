package sym

// A Complex is a symbolic complex number. The zero value is the constant 0.
type Complex struct{ Re, Im Real }

// Add returns a + b.
func (a Complex) Add(b Complex) Complex { return Complex{a.Re.Add(b.Re), a.Im.Add(b.Im)} }

// Sub returns a − b.
func (a Complex) Sub(b Complex) Complex { return a.Add(b.Neg()) }

// Mul returns a·b.
func (a Complex) Mul(b Complex) Complex {
	return Complex{a.Re.Mul(b.Re).Sub(a.Im.Mul(b.Im)), a.Re.Mul(b.Im).Add(a.Im.Mul(b.Re))}
}

// Div returns a/b. It overflows where |b|² does.
func (a Complex) Div(b Complex) Complex { return a.Mul(b.Conj()).Scale(b.Abs2().Inv()) }

// Neg returns −a.
func (a Complex) Neg() Complex { return Complex{a.Re.Neg(), a.Im.Neg()} }

// Scale returns r·a.
func (a Complex) Scale(r Real) Complex { return Complex{r.Mul(a.Re), r.Mul(a.Im)} }

// MulI returns i·a.
func (a Complex) MulI() Complex { return Complex{a.Im.Neg(), a.Re} }

// Conj returns the complex conjugate of a.
func (a Complex) Conj() Complex { return Complex{a.Re, a.Im.Neg()} }

// Square returns a².
func (a Complex) Square() Complex {
	return Complex{a.Re.Square().Sub(a.Im.Square()), a.Re.Mul(a.Im).Scale(2)}
}

// Abs2 returns |a|².
func (a Complex) Abs2() Real { return a.Re.Square().Add(a.Im.Square()) }
