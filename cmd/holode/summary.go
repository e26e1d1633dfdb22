package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/internal/finite"
)

// A summary is what a command found, as lines for people or as JSON for scripts.
type summary struct {
	text   bytes.Buffer
	fields []field
}

type field struct {
	key   string
	value any
}

// line adds a line of the text form.
func (s *summary) line(label, format string, args ...any) {
	fmt.Fprintf(&s.text, "%s\t%s\n", label, fmt.Sprintf(format, args...))
}

// set adds a field of the JSON form.
func (s *summary) set(key string, value any) { s.fields = append(s.fields, field{key, forJSON(value)}) }

// add adds one value to both forms.
func (s *summary) add(key, label, format string, value any) {
	s.line(label, format, value)
	s.set(key, value)
}

func (s *summary) print(w io.Writer, asJSON bool) error {
	if !asJSON {
		tw := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
		if _, err := s.text.WriteTo(tw); err != nil {
			return err
		}
		return tw.Flush()
	}
	var members []string
	for _, f := range s.fields {
		value, err := json.Marshal(f.value)
		if err != nil {
			return err
		}
		members = append(members, fmt.Sprintf("  %q: %s", f.key, value))
	}
	_, err := fmt.Fprintf(w, "{\n%s\n}\n", strings.Join(members, ",\n"))
	return err
}

// forJSON returns the value with null for a number that is not finite.
func forJSON(value any) any {
	switch v := value.(type) {
	case float64:
		if !finite.Is(v) {
			return nil
		}
	case holo.Estimate:
		return struct {
			Value any `json:"value"`
			Error any `json:"error"`
		}{forJSON(v.Value), forJSON(v.Error)}
	}
	return value
}
