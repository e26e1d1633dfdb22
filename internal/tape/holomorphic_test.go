package tape

import "testing"

func TestHolomorphic(t *testing.T) {
	x, y, p := Var(State, 0), Var(State, 1), Var(Param, 0)
	re, im := sub(square(x), square(y)), scale(2, Mul(x, y))
	norm := Add(square(x), square(y))
	for name, c := range map[string]struct {
		roots []*Node
		want  bool
	}{
		"square":                     {[]*Node{re, im}, true},
		"inverse":                    {[]*Node{Div(x, norm), Div(neg(y), norm)}, true},
		"exponential":                {[]*Node{Mul(Exp(x), Cos(y)), Mul(Exp(x), Sin(y))}, true},
		"any function of the rest":   {[]*Node{Mul(Abs(p), re), Add(Mul(im, Abs(p)), Max(Time, p))}, true},
		"either branch":              {[]*Node{Select(p, re, x), Select(p, im, y)}, true},
		"conjugate":                  {[]*Node{x, neg(y)}, false},
		"faint cubic term":           {[]*Node{Add(re, scale(1e-300, Mul(norm, x))), im}, false},
		"factors one place apart":    {[]*Node{scale(1+0x1p-52, re), im}, false},
		"different factors":          {[]*Node{Mul(Sin(p), re), Mul(Cos(p), im)}, false},
		"different in a far region":  {[]*Node{re, Select(shift(x, -1e6), zero, im)}, false},
		"a part without its partner": {[]*Node{re}, false},
	} {
		if got := Holomorphic(c.roots, 2); got != c.want {
			t.Errorf("%s: got %v; want %v", name, got, c.want)
		}
	}
}
