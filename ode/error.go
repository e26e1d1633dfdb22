package ode

import (
	"errors"
	"fmt"
	"math"
)

// The kinds of failure, for use with [errors.Is].
var (
	ErrInput      = errors.New("invalid input")
	ErrNotFinite  = errors.New("value is not finite")
	ErrStepSize   = errors.New("step size underflow")
	ErrStepLimit  = errors.New("step limit reached")
	ErrStiff      = errors.New("the problem is stiff")
	ErrChatter    = errors.New("the solution chatters")
	ErrJump       = errors.New("the right-hand side has an undeclared jump")
	ErrEndless    = errors.New("the solve finds no end")
	ErrConstraint = errors.New("the algebraic equations cannot be met")
	ErrEvent      = errors.New("event function failed")
)

// Error says where a solve failed, why, and what to try.
type Error struct {
	T      float64 // the time reached, or NaN if the solve never started
	Err    error   // one of this package's Err values, or the context's error
	Detail string  // the cause and the remedy
}

// Error implements the error interface.
func (e *Error) Error() string {
	msg := "ode: " + e.Err.Error()
	if !math.IsNaN(e.T) {
		msg += fmt.Sprintf(" at t = %v", e.T)
	}
	if e.Detail != "" {
		msg += ": " + e.Detail
	}
	return msg
}

// Unwrap returns the kind of failure.
func (e *Error) Unwrap() error { return e.Err }

func errorAt(t float64, kind error, format string, args ...any) *Error {
	return &Error{T: t, Err: kind, Detail: fmt.Sprintf(format, args...)}
}

func inputError(format string, args ...any) error {
	return errorAt(math.NaN(), ErrInput, format, args...)
}

// indexed returns "name[i]", or the name alone if i is negative.
func indexed(name string, i int) string {
	if i < 0 {
		return name
	}
	return fmt.Sprintf("%s[%d]", name, i)
}
