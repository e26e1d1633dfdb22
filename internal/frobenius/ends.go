package frobenius

import (
	"errors"
	"slices"

	"github.com/holode/holode/internal/expr"
	"github.com/holode/holode/internal/hahn"
	"github.com/holode/holode/internal/replay"
)

// An End is the recorded solution near one end. It serves every row that passes
// [Frame.Serves], and is safe for concurrent use.
type End struct {
	// Singular says that the state is taken some way from the end, and Empty that
	// it is the limit at a singular point where the span both starts and ends.
	Singular, Empty bool

	tape      *replay.Tape
	row, free []replay.Value
	params    map[int]replay.Value
	limitOf   []int        // for each free constant, the value of the state whose limit it is, or −1
	share     replay.Value // of the span that the series covers

	state, results []replay.Value
	distance       replay.Value
	checks         []check
	divergences    []divergence

	guards, toState, toResults, toChecks, toDivergences *replay.Routine

	linear   bool // in the fields
	analytic bool // the state is, in the free constants
	uneven   bool // the equations have functions that can hide a narrow feature
	gapped   bool // errors grow near the end, so the series should reach as far as they can
}

// A check holds a field's series and its derivatives at the distance, up to the
// highest, and what the equations make that.
type check struct {
	series []replay.Value
	slope  replay.Value
}

// A divergence is the largest part of a result that has no limit, at the distance.
type divergence struct {
	result     int
	part, rest replay.Value
	power      string
}

// Start returns the solution with the given start values, for the rows that are
// like the sample. Its results are the values of the constants. If plain is set,
// the point counts as ordinary whatever the equations do there.
func (s *System) Start(givens []Given, constants []*expr.Node, plain bool, row []complex128, p []float64) (*End, error) {
	r, err := s.atStart(constants, row, p)
	if err != nil {
		return nil, err
	}
	state, err := r.givenState(givens)
	if err != nil {
		return nil, err
	}
	r.end.state = state
	if state != nil && (plain || r.ordinary(state)) {
		return r.end.finish(), nil
	}
	var fallback *End // a root of zero may have no series, and yet a finite slope
	if state != nil && r.Err == nil {
		fallback = r.end.finish()
	}
	err = s.attempt(func(filled []bool) error {
		r, _ = s.atStart(constants, row, p) // it has succeeded once
		x := r.newExpansion(filled)
		if err := x.impose(givens); err != nil {
			return err
		}
		return x.solve()
	})
	switch {
	case err == nil:
		return r.end.finish(), nil
	case fallback != nil:
		return fallback, nil
	}
	return nil, err
}

// atStart returns a recorder at the start, whose results are the constants.
func (s *System) atStart(constants []*expr.Node, row []complex128, p []float64) (*recorder, error) {
	r := newRecorder(s, row, p)
	err := r.locate(s.From, s.To)
	for _, n := range constants {
		r.end.results = append(r.end.results, r.point(r.at, nil).Constant(n))
	}
	return r, errors.Join(err, r.check(Equations, -1, "a factor has no value"))
}

// attempt expands about fields that are zero but for what is given. Failing that, it
// fills in generic first terms: for the fields that must not vanish, and then for all.
func (s *System) attempt(expand func(filled []bool) error) (err error) {
	none, divisors := make([]bool, len(s.Fields)), make([]bool, len(s.Fields))
	mark := func(n *expr.Node) {
		if n.Op == expr.Var && n.Uses == expr.Field {
			divisors[n.Index] = true
		}
	}
	expr.Walk(func(n *expr.Node) {
		switch {
		case n.Op == expr.Div:
			expr.Walk(mark, n.B)
		case n.Op == expr.Pow && (n.B.Op != expr.Const || real(n.B.Value) < 1) || n.Elementary == expr.Log:
			expr.Walk(mark, n.A)
		}
	}, s.Graph.Slopes(s.Fields)...)
	for _, filled := range slices.CompactFunc([][]bool{none, divisors, slices.Repeat([]bool{true}, len(none))}, slices.Equal) {
		next := expand(filled)
		if next == nil {
			return nil
		}
		if err == nil || errors.Is(err, hahn.ErrZero) || errors.Is(err, errUnsettled) { // which say the least
			err = next
		}
	}
	return err
}

// givenState returns the state at the start, or nil unless that is what is given.
func (r *recorder) givenState(givens []Given) ([]replay.Value, error) {
	if len(givens) != r.States() {
		return nil, nil
	}
	var state []replay.Value
	for i, f := range r.Fields {
		for order := range f.Order {
			k := slices.IndexFunc(givens, func(g Given) bool { return g.Field == i && g.Order == order && !g.Leading })
			if k < 0 {
				return nil, nil
			}
			state = append(state, r.near(nil).Constant(givens[k].Value))
			if err := r.check(Starts, k, "the value is not finite"); err != nil {
				return nil, err
			}
		}
	}
	return state, nil
}

// Finish is like [System.Start], for the other end. Its results are the limits of
// the given ones.
func (s *System) Finish(results []*expr.Node, plain bool, row []complex128, p []float64) (*End, error) {
	r := newRecorder(s, row, p)
	if err := r.locate(s.To, s.From); err != nil {
		return nil, err
	}
	for _, f := range s.Fields {
		for range f.Order {
			r.end.state = append(r.end.state, r.newConstant(f.Var.Complex))
		}
	}
	plain = plain || r.Tape.IsZero(r.length)
	if plain || r.ordinary(r.end.state) {
		err := r.values(results)
		if err == nil {
			return r.end.finish(), nil
		}
		if plain {
			return nil, err
		}
	}
	err := s.attempt(func(filled []bool) (err error) {
		for _, more := range []float64{0, 12, 48} {
			r = newRecorder(s, row, p)
			_ = r.locate(s.To, s.From) // it has succeeded once
			x := r.newExpansion(filled)
			x.general, x.more = true, more
			if err = x.solve(); err != nil {
				return err
			}
			err = x.limits(results)
			if !errors.Is(err, hahn.ErrShallow) {
				break
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return r.end.finish(), nil
}

func (r *recorder) newConstant(isComplex bool) replay.Value {
	v := r.Tape.Input(replay.Free, generic(len(r.end.free), isComplex))
	r.end.free = append(r.end.free, v)
	return v
}

// values sets the results to their values at an ordinary point.
func (r *recorder) values(results []*expr.Node) error {
	point := r.point(r.at, r.end.state)
	for k, n := range results {
		if expr.Find(expr.IsCoefficient, n) != nil {
			return blame(Results, k, "layers and empty spans have no series; use the field itself")
		}
		r.end.results = append(r.end.results, point.Constant(r.Graph.Lower(n, r.Fields)))
		if err := r.check(Results, k, "it has no value at the end"); err != nil {
			return err
		}
	}
	return nil
}

// limits sets the results to the constant terms of their series.
func (x *expansion) limits(results []*expr.Node) error {
	e := x.end
	for k, n := range results {
		large, constant, small := x.Split(x.eval.Expand(n, 0))
		if err := x.check(Results, k, "it has no limit at the end"); err != nil {
			return err
		}
		e.results = append(e.results, constant)
		if len(large) == 0 {
			continue
		}
		power := "x^(" + x.Format(large[0].Exponent) + ")"
		if large[0].Exponent == (hahn.Exponent{}) {
			power = "log(x)"
		}
		rest := x.Tape.Add(constant, x.At(small.Terms, e.distance))
		for _, t := range large {
			e.divergences = append(e.divergences, divergence{k, x.At([]hahn.Term{t}, e.distance), rest, power})
		}
	}
	return nil
}

// join records the state at the distance, and the checks on it.
func (x *expansion) join() {
	t, e := x.Tape, x.end
	e.Singular, e.share = true, t.Input(replay.Distance, complex(Share(3), 0))
	e.distance, e.linear, e.limitOf = t.Mul(x.length, e.share), x.linear, slices.Repeat([]int{-1}, len(e.free))
	for i, f := range x.Fields {
		if k := slices.Index(e.free, x.get(whole(i, 0))); k >= 0 {
			e.limitOf[k] = len(e.state)
		}
		var c check
		for order := range f.Order + 1 {
			c.series = append(c.series, x.At(x.derivative(i, order).Terms, e.distance))
		}
		e.state, e.checks = append(e.state, c.series[:f.Order]...), append(e.checks, c)
	}
	point := x.point(t.Add(x.at, t.Mul(x.inward, e.distance)), e.state)
	for i, f := range x.Fields {
		e.checks[i].slope = point.Constant(f.Slope)
		e.uneven = e.uneven || expr.Find(func(n *expr.Node) bool {
			return n.Op == expr.Apply && n.Elementary != expr.Log && n.Uses&(expr.Coordinate|expr.Field) != 0
		}, f.Slope) != nil
	}
}

// finish closes the record.
func (e *End) finish() *End {
	t := e.tape
	checked, diverging := []replay.Value{e.distance}, []replay.Value{}
	for _, c := range e.checks {
		checked = append(append(checked, c.series...), c.slope)
	}
	for _, d := range e.divergences {
		diverging = append(diverging, d.part, d.rest)
	}
	e.guards, e.toState = t.Guards(), t.Routine(nil, e.state...)
	e.toResults, e.toChecks = t.Routine(e.toState, e.results...), t.Routine(e.toState, checked...)
	e.toDivergences = t.Routine(e.toResults, diverging...)
	e.analytic = t.Analytic(e.toState, replay.Free)
	return e
}
