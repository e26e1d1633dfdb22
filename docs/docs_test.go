// Package docs_test runs the programs and commands in the manual.
package docs_test

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var slow = flag.Bool("slow", false, "also run the reproductions of the papers, which take minutes")

const module = "github.com/holode/holode"

var (
	fence   = regexp.MustCompile("(?ms)^```(go|sh)\n(.*?)^```")
	command = regexp.MustCompile(`(?m)^holode .*$`)
	link    = regexp.MustCompile(`\]\(([^):#]*)(#[^)]*)?\)`)
	heading = regexp.MustCompile(`(?m)^#+ (.*)$`)
	symbols = regexp.MustCompile(`[^\pL\d -]`)
)

// pages returns the text of each page, by its path.
func pages(t *testing.T) map[string]string {
	paths, err := filepath.Glob("*.md")
	must(t, err)
	texts := map[string]string{}
	for _, path := range append(paths, "../README.md", "../CHANGELOG.md") {
		text, err := os.ReadFile(path)
		must(t, err)
		texts[path] = strings.ReplaceAll(string(text), "\r\n", "\n")
	}
	return texts
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func run(t *testing.T, dir string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", args[len(args)-1], err, out)
	}
}

// workDir returns an empty directory that has the repository's data files.
func workDir(t *testing.T) string {
	dir := t.TempDir()
	must(t, os.CopyFS(filepath.Join(dir, "testdata"), os.DirFS("../testdata")))
	return dir
}

// The programs are built in a module of their own, as a user's would be.
func TestPrograms(t *testing.T) {
	t.Parallel()
	root, err := filepath.Abs("..")
	must(t, err)
	dir := workDir(t)
	for _, name := range []string{"go.mod", "go.sum"} {
		text, err := os.ReadFile(filepath.Join(root, name))
		must(t, err)
		must(t, os.WriteFile(filepath.Join(dir, name), text, 0o600))
	}
	run(t, dir, "go", "mod", "edit", "-module=manual", "-require="+module+"@v0.0.0", "-replace="+module+"="+root)
	var names []string
	for path, text := range pages(t) {
		for i, m := range fence.FindAllStringSubmatch(text, -1) {
			if m[1] == "go" {
				name := fmt.Sprint(strings.TrimSuffix(filepath.Base(path), ".md"), i)
				must(t, os.Mkdir(filepath.Join(dir, name), 0o700))
				must(t, os.WriteFile(filepath.Join(dir, name, "main.go"), []byte(m[2]), 0o600))
				names = append(names, name)
			}
		}
	}
	if len(names) == 0 {
		t.Fatal("found no program")
	}
	run(t, dir, "go", "build", "-ldflags=-s", "-o", "bin/", "./...")
	for _, name := range names {
		t.Run(name, func(t *testing.T) { run(t, dir, filepath.Join(dir, "bin", name)) })
	}
}

// The commands of a page run in order, in one directory.
func TestCommands(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("the commands need a POSIX shell")
	}
	bin := filepath.ToSlash(t.TempDir())
	run(t, "..", "go", "build", "-ldflags=-s", "-o", bin+"/", "./cmd/holode")
	count := 0
	for path, text := range pages(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			dir := workDir(t)
			for _, m := range fence.FindAllStringSubmatch(strings.ReplaceAll(text, "\\\n", " "), -1) {
				for _, line := range command.FindAllString(m[2], -1) {
					if line, _, _ = strings.Cut(line, " #"); strings.Contains(line, "holode reproduce") && !*slow {
						line += " --help" // which still checks the flags
					}
					run(t, dir, "sh", "-c", fmt.Sprintf(`holode() { '%s/holode' "$@"; }; %s`, bin, line))
					count++
				}
			}
		})
	}
	if count == 0 {
		t.Fatal("found no command")
	}
}

// anchors returns those of a page's headings, as GitHub makes them.
func anchors(text string) (all []string) {
	for _, m := range heading.FindAllStringSubmatch(text, -1) {
		all = append(all, "#"+strings.ReplaceAll(symbols.ReplaceAllString(strings.ToLower(m[1]), ""), " ", "-"))
	}
	return all
}

func TestLinks(t *testing.T) {
	for path, text := range pages(t) {
		for _, m := range link.FindAllStringSubmatch(fence.ReplaceAllString(text, ""), -1) {
			target, err := os.ReadFile(filepath.Join(filepath.Dir(path), cmp.Or(m[1], filepath.Base(path))))
			if err != nil {
				t.Errorf("%s: %v", path, err)
			} else if m[2] != "" && !slices.Contains(anchors(string(target)), m[2]) {
				t.Errorf("%s: there is no heading %s%s", path, m[1], m[2])
			}
		}
	}
}
