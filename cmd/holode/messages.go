package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/holode/holode/ode"
)

var (
	packagePrefix = regexp.MustCompile(`(^|: )((ode|adjoint|fit|holo|metricfn|observable|problem|verify|figure|json|toml|strconv\.\w+|shear|scalar|entropy|graviton|conductivity): )+`)
	batchMember   = regexp.MustCompile(`(\d+ members failed, first )?member \d+: `)
)

// explain words an error on one line for a user of the command, who has neither
// the library's packages nor the settings of its solvers.
func explain(err error) string {
	if errors.Is(err, context.Canceled) {
		return "interrupted"
	}
	message := err.Error()
	if failure, ok := errors.AsType[*ode.Error](err); ok && !math.IsNaN(failure.T) {
		plain := fmt.Sprintf("the integration cannot get past %.6g (%v): the equation may be singular there, or its solution vary too fast", failure.T, failure.Err)
		message = batchMember.ReplaceAllString(strings.Replace(message, failure.Error(), plain, 1), "")
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		message = strings.Replace(message, wrong.Error(), fmt.Sprintf("%q cannot be the JSON %s", strings.ToLower(cmp.Or(wrong.Field, "model")), wrong.Value), 1)
	}
	if broken, ok := errors.AsType[*json.SyntaxError](err); ok {
		message = strings.Replace(message, broken.Error(), fmt.Sprintf("the file is not JSON at byte %d: %v", broken.Offset, broken), 1)
	}
	return packagePrefix.ReplaceAllString(oneLine(message), "$1")
}

// oneLine returns text with no line breaks, and nothing that a terminal would obey.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}

// usageError points to the help.
func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w (see %s --help)", err, cmd.CommandPath())
}

// inFile puts the name of an input before an error about it, if there is one.
func inFile(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", inputName(name), err)
}

// inputName names an input in a message.
func inputName(name string) string {
	if name == "-" {
		return "standard input"
	}
	return name
}
