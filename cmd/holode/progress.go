package main

import (
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// A progress is a line on standard error that a long run rewrites. It shows
// only on a terminal, and is safe for concurrent use.
type progress struct {
	terminal *os.File // nil if there is none

	mu    sync.Mutex
	shown time.Time
	width int
}

func newProgress(cmd *cobra.Command) *progress {
	if f, ok := cmd.ErrOrStderr().(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		return &progress{terminal: f}
	}
	return &progress{}
}

// show replaces the line, at most ten times a second.
func (p *progress) show(format string, args ...any) {
	if p.terminal == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.shown) > 100*time.Millisecond {
		line := fmt.Sprintf(format, args...)
		p.shown, p.width = time.Now(), max(p.width, len([]rune(line)))
		_, _ = fmt.Fprintf(p.terminal, "\r%-*s", p.width, line)
	}
}

// clear removes the line, once the run is over.
func (p *progress) clear() {
	if p.width > 0 {
		_, _ = fmt.Fprintf(p.terminal, "\r%*s\r", p.width+2, "") // with the echo of a Ctrl-C
	}
}
