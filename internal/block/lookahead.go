package block

import "github.com/holode/holode/internal/vec"

// maxLookahead bounds the stage times that a worker remembers.
const maxLookahead = 1 << 17

// A lookahead learns the stage times of fixed steps from the first block, so
// that later blocks can prepare a whole row of times at once.
type lookahead struct {
	recording, replaying bool
	times                []float64
	at, window           int // the next time, and the first of those prepared
}

func (a *lookahead) rewind() {
	a.at, a.window = 0, 0
	if a.recording {
		a.times = a.times[:0]
	}
}

func (a *lookahead) finish() {
	if a.recording {
		a.recording, a.replaying = false, true
	}
}

// next returns times that hold those of a step from the offset on. They differ
// from the last ones only if the offset is 0.
func (a *lookahead) next(step []float64) (times []float64, offset int) {
	if !a.replaying {
		if a.recording {
			a.times = append(a.times, step...)
			a.recording = len(a.times) <= maxLookahead
		}
		return step, 0
	}
	if a.at+len(step) > a.window+vec.Lanes {
		a.window = a.at
	}
	offset = a.at - a.window
	a.at += len(step)
	return a.times[a.window:min(a.window+vec.Lanes, len(a.times))], offset
}
