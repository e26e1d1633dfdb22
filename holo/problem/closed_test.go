package problem

import (
	"fmt"
	"math"
	"math/cmplx"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// brief returns the problem in z with the input k. Each argument is a list with
// "; " between its entries, and rest is TOML.
func brief(span, equations, start, outputs, rest string) string {
	list := func(entries string) string { return `["` + strings.ReplaceAll(entries, "; ", `", "`) + `"]` }
	from, to, _ := strings.Cut(span, "; ")
	return fmt.Sprintf("inputs = [\"k\"]\ncoordinate = \"z\"\nfrom = %q\nto = %q\nequations = %s\nstart = %s\noutputs = %s\n%s",
		from, to, list(equations), list(start), list(outputs), rest)
}

func shootFor(name, guess, until string) string {
	key := "guess = " + `"` + guess + `"`
	if strings.HasPrefix(guess, "[") {
		key = "between = " + guess
	}
	return fmt.Sprintf("[shoot.%s]\n%s\nuntil = %q\n", name, key, until)
}

type row = []float64

func parts(c complex128) row { return row{real(c), imag(c)} }

var closedForms = map[string]struct {
	text string
	k    row
	want func(k float64) row
}{
	"Bessel, whose order is an input": {
		brief("0; 7", "z^2*y'' + z*y' + (z^2 - k^2)*y = 0", "y ~ (z/2)^k", "J = y", ""),
		row{0, 1, 2, 5, 20}, func(k float64) row { return row{math.Jn(int(k), 7) * math.Gamma(k+1)} },
	},
	"Lane-Emden, to an end that is an input": {
		brief("0; k", "(z^2*y')'/z^2 + y^5 = 0", "y(0) = 1", "theta = y; curvature = y''", ""),
		row{0.01, 1, 30}, func(k float64) row {
			u := 1 + k*k/3
			return row{1 / math.Sqrt(u), -math.Pow(u, -1.5)/3 + k*k*math.Pow(u, -2.5)/3}
		},
	},
	"an end that is a shoot": {
		brief("0; R", "y'' + 2*y'/z + k^2*y = 0", "y = 1; y' = 0", "radius = R", shootFor("R", "2.5/k", "y = 0")),
		row{0.1, 3}, func(k float64) row { return row{math.Pi / k} },
	},
	"a root at the edge of the domain": {
		brief("0; R", "y' = -1 - y^k", "y = 1", "radius = R", shootFor("R", "0.5", "y = 0")),
		row{0.5, 1.5}, func(k float64) row {
			return row{map[float64]float64{0.5: 2 - 2*math.Ln2, 1.5: 2 * (math.Pi/math.Sqrt(3) - math.Ln2) / 3}[k]}
		},
	},
	"a complex root of real equations": {
		brief("0; 1", "y' = α*y", "y = 1", "rate = α", shootFor("α", "3*I", "y = -k")),
		row{2}, func(k float64) row { return row{math.Log(k), math.Pi} },
	},
	"a kink, next to solutions that blow up": {
		brief("0; 12", "y'' = 2*k^2*y*(y^2 - 1)", "y = 0; y' = s", "slope = s", shootFor("s", "[0.1, 3]", "y = tanh(12*k)")),
		row{0.5, 0.8}, func(k float64) row { return row{k} },
	},
	"a kink, from a guess": {
		brief("0; 8", "y'' = 2*k^2*y*(y^2 - 1)", "y = 0; y' = s", "slope = s", shootFor("s", "0.99999*k", "y = tanh(8*k)")),
		row{0.5, 0.7}, func(k float64) row { return row{k} },
	},
	"a monopole, whose series has a free term": {
		brief("0; 2", "z^2*K'' = K*(K^2 - 1 + H^2); z^2*H'' = 2*H*K^2", "K = 1; K'' = -k^2/3; H ~ k^2*z^2/3", "gauge = K; higgs = H", ""),
		row{0.5, 2}, func(k float64) row { return row{2 * k / math.Sinh(2*k), 2*k/math.Tanh(2*k) - 1} },
	},
	"a metric that is a field, from its horizon to its boundary": {
		brief("1; 0", "f' = 3*f/z + z^3*A'^2/4 - (3 + y^2)/z; A'' = 2*y^2*A/(z^2*f); y'' + (f'/f - 2/z)*y' + (A^2/f^2 + 2/(z^2*f))*y = 0",
			"f = 0; A = 0; A' = -k; y = 1e-9", "mu = A; mass = series(f, 3)", ""),
		row{1, 2}, func(k float64) row { return row{k, -1 - k*k/4} },
	},
	"a star of even density, whose mass leads its pressure": {
		brief("0; 0.2", "m' = 4*pi*z^2*k; p' = -(k + p)*(m + 4*pi*z^3*p)/(z*(z - 2*m))", "m = 0; p = c", "centre = c", shootFor("c", "[0, 5]", "p = 0")),
		row{0.5, 2}, func(k float64) row {
			s := math.Sqrt(1 - 8*math.Pi*k*0.04/3)
			return row{k * (1 - s) / (3*s - 1)}
		},
	},
	"hydrogen, which grows by 1e30": {
		brief("0; 120", "-u''/2 + (1/z^2 - 1/z)*u = E*u", "u ~ z^2", "energy = E", shootFor("E", "-0.52/k^2", "u = 0")),
		row{2, 3}, func(k float64) row { return row{-0.5 / (k * k)} },
	},
	"modes whose guess is a third off": {
		brief("0; pi", "y'' + L*y = 0", "y = 0; y' = 1", "eigenvalue = L", shootFor("L", "1.33*k^2", "y = 0")),
		row{9, 1, 2, 3, 20}, func(k float64) row { return row{k * k} },
	},
	"complex modes whose guess is off their line": {
		brief("0; 1", "y' = I*w*y", "y = 1", "omega = w", shootFor("w", "(5 - I)*k", "y = E")),
		row{1, 2, 3, 8}, func(k float64) row { return row{2 * math.Pi * k, -1} },
	},
	"hydrogen by its nodes": {
		brief("0; 250", "-u''/2 + (1/z^2 - 1/z)*u = E*u", "u ~ z^2", "energy = E", shootFor("E", "[-1, 0]", "u = 0")+`nodes = "k - 2"`),
		row{5, 2, 3}, func(k float64) row { return row{-0.5 / (k * k)} },
	},
	"a free end, by its nodes": {
		brief("0; pi", "y'' + L*y = 0", "y = 0; y' = 1", "eigenvalue = L", shootFor("L", "[-20, 1e6]", "y' = 0")+`nodes = "k"`),
		row{0, 1, 40}, func(k float64) row { return row{(k + 0.5) * (k + 0.5)} },
	},
	"Legendre by its nodes": {
		brief("-1; 1", "((1 - z^2)*y')' + (L - 1/(1 - z^2))*y = 0", "y ~ sqrt(1 + z)", "eigenvalue = L", shootFor("L", "[0.1, 500]", "series(y, -1/2) = 0")+`nodes = "k - 1"`),
		row{1, 2, 9}, func(k float64) row { return row{k * (k + 1)} },
	},
	"the root nearest to a guess at a crest": {
		brief("0; k", "y'' + w^2*y = 0", "y = 1; y' = 0", "root = w", shootFor("w", "3.17/k", "y = 0")),
		row{1, 0.3}, func(k float64) row { return row{1.5 * math.Pi / k} },
	},
	"Legendre, singular at both ends": {
		brief("-1; 1", "((1 - z^2)*y')' + (L - 1/(1 - z^2))*y = 0", "y ~ sqrt(1 + z)", "eigenvalue = L", shootFor("L", "k*(k + 1.2)", "series(y, -1/2) = 0")),
		row{1, 2, 6}, func(k float64) row { return row{k * (k + 1)} },
	},
	"a double exponent": {
		brief("1; 0", "(z*y')' = 0", "y = 2; y' = k", "plain = series(y, 0); logarithm = z*y'", ""),
		row{0, 3}, func(k float64) row { return row{2, k} },
	},
	"a logarithm in the series of K₂": {
		brief("1; 0", "y'' - 3*y'/z = k^2*y", "y = 1.6248388986351774; y' = -0.6019072301972346", "ratio = series(y, 4)/series(y, 0); source = y", ""),
		row{1}, func(float64) row { return row{(0.75 - 0.5772156649015329 + math.Ln2) / 16, 2} },
	},
	"exponents that meet for some rows": {
		brief("1; 0", "z^2*y'' - z*y' = k*(k - 2)*y", "y = 3; y' = 2*k + (2 - k)", "high = series(y, k); low = series(y, 2 - k)", ""),
		row{1.2, 1.5, 2, 3, 4.7}, func(float64) row { return row{2, 1} },
	},
	"complex exponents of a real equation": {
		brief("1; 0", "z^2*y'' + z*y' + k^2*y = 0", "y = 1; y' = k", "c = series(y, I*k)", ""),
		row{0.5, 3}, func(float64) row { return parts(0.5 - 0.5i) },
	},
	"an integrand that is infinite at both ends": {
		brief("0; 1", "y' = z^(k - 1)/sqrt(1 - z^4)", "y = 0", "beta = y", ""),
		row{0.3, 0.5, 1, 3}, func(k float64) row { return row{math.Gamma(k/4) * math.SqrtPi / math.Gamma(k/4+0.5) / 4} },
	},
	"a strip's area, less its pole": {
		brief("k; 0", "S' = -k^2/(z^2*sqrt(k^4 - z^4))", "S = 0", "area = S - 1/z", ""),
		row{0.01, 2}, func(k float64) row { return row{-math.SqrtPi * math.Gamma(0.75) / math.Gamma(0.25) / k} },
	},
	"a logarithm in the integrand": {
		brief("0; 1", "y' = k*log(z)*log(1 - z)", "y = 0", "sum = y", ""),
		row{2}, func(k float64) row { return row{k * (2 - math.Pi*math.Pi/6)} },
	},
	"an arc sine at its branch point": {
		brief("0; 1", "y' = k*asin(z)", "y = 0", "sum = y", ""),
		row{2}, func(k float64) row { return row{k * (math.Pi/2 - 1)} },
	},
	"half powers at a horizon": {
		brief("1; 0", "a' = -I*k/(1 - z)*a + b/sqrt(1 - z); b' = b/sqrt(1 - z) - I*k/(1 - z)*b", "a ~ 2*(1 - z)^(I*k); b ~ (1 - z)^(I*k)", "ratio = a/b", ""),
		row{0.3, 4}, func(float64) row { return row{1 + math.Exp(2), 0} },
	},
	"a field that starts at zero in a denominator": {
		brief("0; 1", "H' = 1 + k*H; y'' = (k - y')/H", "H = 0; y = 1", "value = y", ""),
		row{0.5, 2}, func(k float64) row { return row{1 + k} },
	},
	"a clamped beam, with two shoots": {
		brief("0; 1", "y'''' = k", "y = 0; y' = 0; y'' = a; y''' = b", "moment = a; force = b", shootFor("a", "0", "y = 0")+shootFor("b", "0", "y' = 0")),
		row{1e-20, 24}, func(k float64) row { return row{k / 12, -k / 2} },
	},
	"a fourth-order equation with irrational exponents": {
		brief("1; 0", "z^4*y'''' + 6*z^3*y''' + 2*z^2*y'' - 4*z*y' + 6*y = 0", "y = k; y' = k*sqrt(2); y'' = k*(2 - sqrt(2)); y''' = k*(4*sqrt(2) - 6)",
			"c = series(y, sqrt(2))", ""),
		row{3}, func(k float64) row { return row{k} },
	},
	"a nonlinear field at a singular boundary": {
		brief("1; 0", "y'' - 2*y'/z + 2*y/z^2 = 2*y^3/z^2", "y = k/(1 + k); y' = k/(1 + k)^2", "source = y'; response = (y/z)'", ""),
		row{1e-12, 0.5, 20}, func(k float64) row { return row{k, -k * k} },
	},
	"a flow that has a pole at the end": {
		brief("1; 0", "y' = -1/z^2 + I*k*(z*y - 1)/z", "y = 2", "finite = y - 1/z", ""),
		row{0, 1.5}, func(k float64) row { return parts(cmplx.Exp(complex(0, -k))) },
	},
	"the ingoing coordinates of BTZ": {
		brief("1; 0", "(1 - z^2)*y'' + (2*I*w - z - 1/z)*y' - I*w*y/z = k^2*y", "y = 1", "omega = w", shootFor("w", "1.1*k - 2.2*I", "y = 0")),
		row{1, 3}, func(k float64) row { return row{k, -2} },
	},
	"a mode on the imaginary axis": {
		brief("1; 0", "z*((1 - z^2)*y'/z)' + (w^2/(1 - z^2) + 0.25)*y = 0.21*y/z^2", "y ~ (1 - z)^(-I*w/2)", "omega = w", shootFor("w", "-1.5*I*k", "series(y, -0.1) = 0")),
		row{1}, func(float64) row { return row{0, -1.6} },
	},
	"a wave that may be evanescent": {
		brief("0; 1", "y' = I*sqrt(k - 1)*y", "y = 1", "wave = y; power = abs(wave)^2", ""),
		row{-3, 1, 5}, func(k float64) row {
			y := cmplx.Exp(1i * cmplx.Sqrt(complex(k-1, 0)))
			return append(parts(y), real(y*cmplx.Conj(y)))
		},
	},
	"an equation with a modulus": {
		brief("0; 2", "y' = I*abs(y)^2*y*sin(z)/z*z/sin(z)", "y = k", "wave = y", ""),
		row{1.3}, func(k float64) row { return parts(complex(k, 0) * cmplx.Exp(complex(0, 2*k*k))) },
	},
	"a field that falls to 1e-200": {
		brief("0; 460", "y' = -k*y", "y = 1", "rate = log(y)", ""),
		row{1}, func(float64) row { return row{-460} },
	},
	"a field that comes to rest": {
		brief("0; 200", "y'' + y' + y = k", "y = 0; y' = 0", "rest = y", ""),
		row{0.7}, func(k float64) row { return row{k} },
	},
	"a stiff equation": {
		brief("0; 3", "y' = -k*(y - cos(z)) - sin(z)", "y = 1", "value = y", ""),
		row{1, 1e8}, func(float64) row { return row{math.Cos(3)} },
	},
	"a kink and a jump": {
		brief("-1; 2", "y' = abs(z) + heaviside(z - k)", "y = 0", "sum = y", ""),
		row{0.3, 1.9}, func(k float64) row { return row{4.5 - k} },
	},
	"a bump close to a singular end": {
		brief("0; 1", "y' = 1/sqrt(z) + exp(-((z - k)/0.01)^2)", "y = 0", "sum = y", ""),
		row{0.1, 0.2, 0.4}, func(float64) row { return row{2 + 0.01*math.SqrtPi} },
	},
	"a span that may be empty, or run backwards": {
		brief("0; k", "y'' = -y", "y = 1; y' = 2*y", "value = y(k)", ""),
		row{-1, 0, 2}, func(k float64) row { return row{math.Cos(k) + 2*math.Sin(k)} },
	},
	"a singular span that may be empty": {
		brief("0; k", "y'' + 2*y'/z + y = 0", "y = 1", "value = y", ""),
		row{0, 2}, func(k float64) row { return row{math.Sin(k+1e-30) / (k + 1e-30)} },
	},
	"text from SymPy": {
		brief("0; pi/2", "Eq(Derivative(y(z), (z, 2)), -k**2*y(z))", "Eq(y(0), 0); Derivative(y(z), z) = Rational(1, 2)", "out = 2*Abs(k)*y(z)", ""),
		row{1, 2.5}, func(k float64) row { return row{math.Sin(k * math.Pi / 2)} },
	},
	"text from Mathematica": {
		brief("0; Pi/2", `Derivative[2][\\[Psi]][z] == -(k^2*\\[Psi][z])`, `ψ[0] == 0; ψ'[0] == 1.*^0`, `out == ψ[Pi/2]*Sqrt[k^2]`, ""),
		row{1, 2.5}, func(k float64) row { return row{math.Sin(k * math.Pi / 2)} },
	},
}

func TestClosedForms(t *testing.T) {
	for name, c := range closedForms {
		t.Run(name, func(t *testing.T) {
			columns, err := load(t, c.text, nil).Solve(t.Context(), nil, c.k)
			if err != nil {
				t.Fatal(err)
			}
			for i, k := range c.k {
				var got row
				for _, column := range columns {
					got = append(got, column[i])
				}
				want := c.want(k)
				if diff := cmp.Diff(want, got, cmpopts.EquateApprox(1e-10, 1e-11*math.Hypot(want[0], want[len(want)-1]))); diff != "" {
					t.Errorf("k = %v:\n%s", k, diff)
				}
			}
		})
	}
}
