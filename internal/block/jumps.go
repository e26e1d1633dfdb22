package block

import "github.com/holode/holode/internal/finite"

// due returns the map that a lane has to pass next at this instant, or −1.
// Watched events come first, then switches, then timed events.
func (w *Worker) due(lane int) int {
	switch k := &w.clocks.lanes[lane]; {
	case k.done || w.Failed(lane):
		return -1
	case k.fired < len(k.crossed):
		return w.watched[k.crossed[k.fired]]
	case k.switched:
		return len(w.events)
	case len(k.agenda) > 0 && k.agenda[0].t == w.input(w.now)[lane]:
		return k.agenda[0].event // knots come last, and have no map
	}
	return -1
}

// fire takes every lane through the events and switches that are due, and reports
// whether there were any.
func (w *Worker) fire() (fired bool) {
	c, firing := w.clocks, w.input(w.firing)
	for first := 0; first < w.Count; {
		index := w.due(first)
		if index < 0 {
			first++
			continue
		}
		clear(firing)
		fired = true
		for l := first; l < w.Count; l++ {
			if w.due(l) == index {
				firing[l] = 1
			}
		}
		if c.maps[index] != nil {
			w.Trail.jump(index, w.y, w.hiddenRows())
			run(c.maps[index], c.other, 0, w.y)
			w.y, c.other = c.other, w.y
			w.settle(firing)
		}
		for l := first; l < w.Count; l++ {
			if firing[l] > 0 {
				w.passed(l, index)
			}
		}
	}
	for l := 0; l < w.Count && len(w.watched) > 0; l++ {
		k := &c.lanes[l]
		for _, watched := range k.crossed {
			w.leave(l, watched)
		}
		k.crossed, k.fired = k.crossed[:0], 0
	}
	return fired
}

// passed notes that a lane has been through a map, or has met a terminal event.
func (w *Worker) passed(lane, index int) {
	k := &w.clocks.lanes[lane]
	switch {
	case k.fired < len(k.crossed):
		k.fired++
	case !k.switched:
		k.agenda = k.agenda[1:]
	}
	if w.Maps[index] == nil {
		k.done, w.input(w.stopped + index)[lane] = true, 1
		return
	}
	// The derivative of an event's time is read off its function.
	if k.fired < len(k.crossed) && (w.Tangents > 0 || w.Trail != nil) && !w.onSurface(lane, k.crossed[k.fired]) {
		w.Fail(lane, w.NewError(w.input(w.now)[lane], BadEvent, "%s moves the function of %s, which fires with it; to differentiate them, write them as one event",
			w.mapName(index), w.mapName(w.watched[k.crossed[k.fired]])))
	}
	k.switched = false
	w.copyLane(w.leftRows(), w.y, lane)
	if index < len(w.events) {
		w.input(w.before)[lane] = w.input(w.after)[lane]
	}
	for i := lane; i < len(w.y); i += w.lanes {
		if !finite.Is(w.y[i]) {
			w.Fail(lane, w.NewError(w.input(w.now)[lane], NotFinite, "%s makes %s %v", w.mapName(index), w.Component("y[%d]", i/w.lanes, lane), w.y[i]))
		}
	}
}
