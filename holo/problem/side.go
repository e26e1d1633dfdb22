package problem

import (
	"context"

	"github.com/holode/holode/internal/frobenius"
	"github.com/holode/holode/internal/thin"
)

// A place is a recorded end that serves a row, and the level of its distance.
type place struct {
	*record
	level int
}

func (p place) share() float64 {
	if !p.Singular {
		return 0
	}
	return frobenius.Share(p.level)
}

// A record is an end, with a frame for each worker.
type record struct {
	*frobenius.End
	frames []*frobenius.Frame
	usual  int // the level that rows try first, or −1
}

func (r *record) frame(worker int, p []float64) *frobenius.Frame {
	if r.frames[worker] == nil {
		r.frames[worker] = r.NewFrame()
	}
	r.frames[worker].Bind(p)
	return r.frames[worker]
}

// A side holds the records of one end. Most problems need one.
type side struct {
	key     string
	lowest  int
	place   func(*shot) *place
	record  func(row []complex128, p []float64) (*frobenius.End, error)
	records []*record
}

// place gives each shot a record of the side and a distance, and then calls use.
// Rows cross the middle faster together, so they share the distance that serves a
// sample of them, where that does no harm.
func (f *flow) place(ctx context.Context, side *side, shots []*shot, p []float64, tol float64, use func(*frobenius.Frame, *shot)) {
	const kept, sampled = 32, 4
	if len(shots) == 0 {
		return
	}
	if len(side.records) > kept {
		side.records = side.records[:1]
	}
	for _, r := range side.records {
		r.usual = -1
	}
	var sample []*shot
	if len(shots) > sampled {
		for _, s := range thin.Evenly(shots, sampled) {
			sample = append(sample, new(*s))
		}
	}
	f.assign(ctx, side, sample, p, tol, func(*frobenius.Frame, *shot) {})
	for _, s := range alive(sample, nil) {
		if at := side.place(s); at.record != nil {
			at.usual = max(at.usual, at.level)
		}
	}
	f.assign(ctx, side, shots, p, tol, use)
}

// assign is like place. It makes a new record for the first row that none serves,
// and so on.
func (f *flow) assign(ctx context.Context, side *side, shots []*shot, p []float64, tol float64, use func(*frobenius.Frame, *shot)) {
	var model *shot
	for tried := 0; ctx.Err() == nil; {
		spread(shots, func(worker int, s *shot) {
			for _, r := range side.records[tried:] {
				frame := r.frame(worker, p)
				if s != model && !frame.Serves(s.row) {
					continue
				}
				frame.SetConstants(s.near.constantsOf(r))
				level, err := frame.Choose(s.row, side.lowest, r.usual, max(tol, exactTol/10))
				*side.place(s) = (place{r, level})
				if err != nil {
					s.err = f.explain(side.key, err)
				} else {
					use(frame, s)
				}
				return
			}
		})
		shots = alive(shots, func(s *shot) bool { return side.place(s).record == nil })
		tried = len(side.records)
		if len(shots) == 0 {
			return
		}
		model = shots[0]
		if end, err := side.record(model.row, p); err != nil {
			model.err = f.explain(side.key, err)
		} else {
			side.records = append(side.records, &record{end, make([]*frobenius.Frame, workers), -1})
		}
	}
}

// A landing is where an earlier shot of a row arrived. If the equations are not
// linear, it is where to look for the next.
type landing struct {
	*record
	free []complex128
}

func (l landing) constantsOf(r *record) []complex128 {
	if l.record != r {
		return nil
	}
	return l.free
}
