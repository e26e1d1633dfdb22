package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/observable"
	"github.com/holode/holode/holo/problem"
)

// withProblem puts the command "problem" before the file of solve FILE.toml or of
// fit FILE.toml. A model.json stands for the problem that it was fitted with.
func withProblem(root *cobra.Command, args []string) []string {
	isFile := func(arg string) bool { return strings.EqualFold(filepath.Ext(arg), ".toml") || isModel(arg) }
	if len(args) < 2 || args[0] != "solve" && args[0] != "fit" || !slices.ContainsFunc(args, isFile) {
		return args
	}
	if found, _, _ := root.Find(args); found.Name() != args[0] || !isFile(args[1]) && !strings.HasPrefix(args[1], "-") {
		return args
	}
	return slices.Insert(slices.Clone(args), 1, "problem")
}

// problemFlags are those that solve and fit have for a problem file.
type problemFlags struct {
	cmd      *cobra.Command
	set      pairs
	model    string
	settings problem.Settings
}

func newProblemFlags(cmd *cobra.Command) *problemFlags {
	p, flags := &problemFlags{cmd: cmd}, cmd.Flags()
	flags.Var(&p.set, "set", "give a number, or a function as an expression or a table's file, as `NAME=VALUE`")
	flags.StringVar(&p.model, "model", "", "take the other functions and numbers from the model.json in `FILE`")
	define(cmd, &p.settings.Layers, parseCount, "layers", "take `N` Euler steps")
	flags.StringVar(&p.settings.From, "from", "", "start at `X` instead, with the start values applied there")
	flags.StringVar(&p.settings.To, "to", "", "end at `X` instead")
	return p
}

// readSet puts the values of --set into the settings.
func (p *problemFlags) readSet() error {
	s := &p.settings
	s.Set, s.Tables = map[string]string{}, map[string]io.Reader{}
	for _, name := range p.set.names {
		switch value := p.set.values[name]; {
		case isModel(value):
			return fmt.Errorf("--set %s: give a model as --model %s", name, value)
		case isTable(value):
			data, err := load(p.cmd, value, io.ReadAll)
			if err != nil {
				return err
			}
			s.Tables[name] = bytes.NewReader(data)
		default:
			s.Set[name] = value
		}
	}
	return nil
}

// read returns the text of the problem and the model, which may be nil.
func (p *problemFlags) read(file string) (text string, m *holo.Model, err error) {
	if isModel(file) && p.model == "" {
		p.model = file
	}
	if p.model != "" {
		if m, err = readModel(p.cmd, p.model); err != nil {
			return "", nil, err
		}
	}
	if file == p.model {
		if m.Source == "" {
			return "", nil, fmt.Errorf("%s: the model does not come from a problem file; give it as --metric to a built-in observable, or as --model with a FILE.toml", file)
		}
		return m.Source, m, nil
	}
	data, err := load(p.cmd, file, func(r io.Reader) ([]byte, error) { return io.ReadAll(io.LimitReader(r, problem.MaxBytes+1)) })
	if _, missing := fs.Stat(problem.Examples, file); errors.Is(err, fs.ErrNotExist) && missing == nil {
		err = fmt.Errorf("%w; holode problems %s > %[2]s writes it", err, file)
	}
	return string(data), m, err
}

// isTable reports whether the value of --set names a file. No expression has a point
// before a letter at its end.
func isTable(value string) bool {
	extension := strings.TrimPrefix(filepath.Ext(value), ".")
	if value == "-" || extension != "" && strings.Trim(strings.ToLower(extension), "abcdefghijklmnopqrstuvwxyz") == "" {
		return true
	}
	_, err := os.Stat(value)
	return err == nil && strings.ContainsRune(value, filepath.Separator)
}

// load returns the problem in a file, and what a model adds to it, if there is one.
// If given is set, that counts as known.
func (p *problemFlags) load(file string, given bool) (*observable.Observable, *holo.Model, error) {
	p.settings.Name = file
	if err := p.readSet(); err != nil {
		return nil, nil, err
	}
	text, m, err := p.read(file)
	if err != nil {
		return nil, nil, err
	}
	if m != nil {
		m = without(m, p.set.names)
	}
	if given {
		p.settings.Model = m
	}
	o, err := problem.Load(text, &p.settings)
	return o, m, err
}

// without returns m less the named functions and numbers. If it had any, its errors no
// longer hold.
func without(m *holo.Model, names []string) *holo.Model {
	rest := &holo.Model{Functions: maps.Clone(m.Functions), Scalars: maps.Clone(m.Scalars)}
	for _, name := range names {
		delete(rest.Functions, name)
		delete(rest.Scalars, name)
	}
	if len(rest.Functions) == len(m.Functions) && len(rest.Scalars) == len(m.Scalars) {
		return m
	}
	return rest
}

// unknowns returns the names of what a problem leaves open and m lacks.
func unknowns(o *observable.Observable, m *holo.Model) (names []string) {
	m = cmp.Or(m, &holo.Model{})
	for _, f := range o.Functions {
		if f.Known == nil && m.Functions[f.Name] == nil {
			names = append(names, f.Name)
		}
	}
	for _, n := range o.Numbers {
		if _, ok := m.Scalars[n.Name]; !ok && !n.Known {
			names = append(names, n.Name)
		}
	}
	return names
}
