package problem

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/holode/holode/internal/expr"
	"github.com/holode/holode/internal/frobenius"
)

func (s *statement) readOutputs() error {
	s.Here, _ = s.fixed("to", s.To)
	// An output, or an until, can use the outputs before it.
	for i, text := range s.Outputs {
		st, err := expr.Parse(text)
		if err != nil {
			return under(entry("outputs", i), err)
		}
		name := st.Left.Name()
		if name == "" || st.Relation != "=" || slices.Contains(s.outputs, name) || slices.Contains(s.Inputs, name) {
			return under(entry("outputs", i), st.Left.Errorf("an output reads name = …, with a name that no input or other output has"))
		}
		n, err := s.Build(st.Right)
		if err = cmp.Or(err, checkSeries(n)); err != nil {
			return under(entry("outputs", i), err)
		}
		s.outputs, s.results = append(s.outputs, name), append(s.results, n)
		if !s.Has(name) {
			s.Set(name, n)
		}
	}
	return nil
}

func checkSeries(n *expr.Node) error {
	if expr.Find(func(n *expr.Node) bool {
		return n.Op == expr.Coefficient && n.B.Uses&(expr.Coordinate|expr.Field) != 0
	}, n) != nil {
		return errors.New("the power p of series(y, p) may use inputs, numbers and shoots only")
	}
	return nil
}

func (s *statement) readShoots() error {
	for _, name := range names(s.Shoot) {
		keys, key := s.Shoot[name], "shoot."+name
		if keys.Until == "" || keys.Guess == nil && keys.Between == nil || keys.Between != nil && len(keys.Between) != 2 {
			return fmt.Errorf(`%s: it needs until = "… = …", and guess = … or between = [low, high]`, key)
		}
		if keys.Nodes != nil && (keys.Guess != nil || len(s.Shoot) > 1 || s.system.Fields[0].Var.Complex) {
			return fmt.Errorf("%s: nodes goes with between and a real field, and with no guess and no other shoot", key)
		}
		left, right, err := s.Equation(keys.Until)
		if err = cmp.Or(err, checkSeries(left), checkSeries(right)); err != nil {
			return under(key+".until", err)
		}
		miss := s.Sub(left, right)
		if miss.Complex && keys.Between != nil {
			return fmt.Errorf("%s: until is complex, so %s is, and it needs a guess in place of between", key, name)
		}
		var values [4]*expr.Node
		for k, value := range append([]any{keys.Guess, keys.Nodes}, keys.Between...) {
			key := key + []string{".guess", ".nodes", ".between", ".between"}[k]
			if value == nil {
				continue
			}
			if values[k], err = s.fixed(key, value); err != nil {
				return err
			}
			if expr.Find(func(n *expr.Node) bool { return slices.Contains(s.row[len(s.Inputs):], n) }, values[k]) != nil {
				return fmt.Errorf("%s: it may use inputs and numbers, but no shoot", key)
			}
		}
		s.results, s.aims = append(s.results, miss), append(s.aims, aim{guess: values[0], nodes: values[1], low: values[2], high: values[3]})
	}
	return nil
}

// explain puts the key and the place before an error of an end.
func (s *statement) explain(end string, err error) error {
	key := "equations"
	if fault, ok := errors.AsType[*frobenius.Error](err); ok {
		switch {
		case fault.Part == frobenius.Span:
			return under("from and to", err)
		case fault.Part == frobenius.Starts && fault.Index >= 0:
			return under(fmt.Sprintf("%s, %q", entry("start", s.origins[fault.Index]), s.Start[s.origins[fault.Index]]), err)
		case fault.Part == frobenius.Starts:
			return under("start", err)
		case fault.Part == frobenius.Results && fault.Index < len(s.outputs):
			return under(fmt.Sprintf("%s, %q", entry("outputs", fault.Index), s.Outputs[fault.Index]), err)
		case fault.Part == frobenius.Results:
			return under("shoot."+names(s.Shoot)[fault.Index-len(s.outputs)]+".until", err)
		}
	}
	value := cmp.Or(s.Cut.From, s.From)
	if end == "to" {
		value = cmp.Or(s.Cut.To, s.To)
	}
	return under(fmt.Sprintf("%s, at %s = %v", key, s.Coordinate, value), err)
}
