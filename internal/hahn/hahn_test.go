package hahn

import (
	"errors"
	"math/cmplx"
	"testing"

	"github.com/holode/holode/internal/expr"
	"github.com/holode/holode/internal/replay"
)

// expand returns an expression of x, its series up to x¹², and the algebra of that.
func expand(t *testing.T, text string) (*expr.Node, Series, *Algebra) {
	t.Helper()
	n, err := expr.NewScope("x").Expression(text)
	if err != nil {
		t.Fatal(err)
	}
	a, x := New(replay.New(nil)), Monomial(replay.One, Power{Exponent: Exponent{}.Plus(1)})
	return n, a.Evaluator(func(*expr.Node) Series { return x }, nil).Expand(n, 12), a
}

func TestSeriesSumToTheirExpressions(t *testing.T) {
	texts := []string{"sin(x)/x^3", "x^(0.3*I)*(1 + x)^0.7", "log(x + x^2)/(1 - x)", "x^x", "abs(x^2 - x)", "re(exp(I*x))", "erf(0.3 + x)", "erfc(6 + x)", "sigmoid(x - 50)"}
	for _, f := range []string{"exp", "log", "sqrt", "sin", "cos", "tan", "sinh", "cosh", "tanh", "asin", "acos", "atan", "asinh", "atanh", "sigmoid"} {
		texts = append(texts, f+"(0.4 + x - x^2)", f+"(0.4 + 0.2*I + x^1.5*log(x))")
	}
	const x = 0.01
	for _, text := range texts {
		n, s, a := expand(t, text)
		got, want := a.Tape.Sample(a.At(s.Terms, a.Tape.Const(x))), expr.Numeric(n)(func(*expr.Node, float64) complex128 { return x })
		if a.Err != nil || !(cmplx.Abs(got-want) < 1e-13*cmplx.Abs(want)) {
			t.Errorf("%s: got %v and the error %v, want %v", text, got, a.Err, want)
		}
	}
}

func TestExpressionsWithoutSeries(t *testing.T) {
	for text, want := range map[string]error{"exp(1/x)": ErrEssential, "1/log(x)": ErrEssential, "1/(x*(1 + x) - x - x^2)": ErrZero} {
		if _, _, a := expand(t, text); !errors.Is(a.Err, want) {
			t.Errorf("%s: got the error %v, want %v", text, a.Err, want)
		}
	}
}
