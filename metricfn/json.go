package metricfn

import (
	"encoding/json"
	"errors"
	"fmt"
)

type splineJSON struct {
	Degree       int     `json:"degree"`
	Knots        numbers `json:"knots"`
	Coefficients numbers `json:"coefficients"`
}

type layersJSON struct {
	Nodes   numbers `json:"nodes"`
	Weights numbers `json:"weights"`
}

// numbers refuses a null entry, which encoding/json would read as zero.
type numbers []float64

func (n *numbers) UnmarshalJSON(data []byte) error {
	var entries []*float64
	if err := json.Unmarshal(data, &entries); err != nil {
		return err
	}
	*n = make(numbers, len(entries))
	for i, x := range entries {
		if x == nil {
			return fmt.Errorf("entry %d of a list of numbers is null", i+1)
		}
		(*n)[i] = *x
	}
	return nil
}

// MarshalJSON writes the degree, the knots and the coefficients exactly.
func (s *Spline) MarshalJSON() ([]byte, error) {
	return json.Marshal(splineJSON{s.degree, s.Knots(), s.coef})
}

// UnmarshalJSON reads what MarshalJSON writes, with the checks of [NewSpline].
func (s *Spline) UnmarshalJSON(data []byte) error {
	var v splineJSON
	if err := json.Unmarshal(data, &v); err != nil {
		return fmt.Errorf("metricfn: reading a spline: %w", err)
	}
	if v.Coefficients == nil {
		return errors.New("metricfn: the spline has no coefficients")
	}
	r, err := NewSpline(v.Degree, v.Knots, v.Coefficients)
	if err == nil {
		*s = *r
	}
	return err
}

// MarshalJSON writes the nodes and the weights exactly.
func (l *Layers) MarshalJSON() ([]byte, error) {
	return json.Marshal(layersJSON{l.nodes, l.weights})
}

// UnmarshalJSON reads what MarshalJSON writes, with the checks of [NewLayers].
func (l *Layers) UnmarshalJSON(data []byte) error {
	var v layersJSON
	if err := json.Unmarshal(data, &v); err != nil {
		return fmt.Errorf("metricfn: reading layers: %w", err)
	}
	r, err := NewLayers(v.Nodes, v.Weights)
	if err == nil {
		*l = *r
	}
	return err
}
