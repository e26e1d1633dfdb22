package adjoint

import (
	"context"
	"slices"

	"github.com/holode/holode/internal/block"
	"github.com/holode/holode/ode"
)

// A replayer takes the steps of a forward solve again, without a probe or error
// control, and writes them to the log.
type replayer struct {
	*block.Worker
	stepper *ode.Stepper
}

// revisit reverses the steps [from, to), which start at the state y and need not
// fit in the log. If they do not, it cuts them into pieces at checkpoints and
// revisits those. The depth grows as the logarithm of the number of steps.
func (d *discrete) revisit(ctx context.Context, from, to int, y []float64) error {
	log := d.log
	if to-from <= log.capacity {
		log.reset()
		log.begin(y)
		if _, err := d.repeat(ctx, from, to, y); err != nil {
			return err
		}
		d.unwind(from, to)
		return nil
	}
	pieces := max(2, log.capacity*log.stages/4) // checkpoints get a quarter as much memory as the log
	length := max(log.capacity, (to-from+pieces-1)/pieces)
	log.step = log.capacity // closed
	checkpoints := [][]float64{y}
	for i := from; i+length < to; i += length {
		var err error
		if y, err = d.repeat(ctx, i, i+length, y); err != nil {
			return err
		}
		y = slices.Clone(y)
		checkpoints = append(checkpoints, y)
	}
	for i, y := range slices.Backward(checkpoints) {
		if err := d.revisit(ctx, from+i*length, min(from+(i+1)*length, to), y); err != nil {
			return err
		}
	}
	return nil
}

// repeat takes the steps [from, to) from the state y, and returns their end.
func (d *discrete) repeat(ctx context.Context, from, to int, y []float64) (end []float64, err error) {
	e := d.engine
	if d.replay == nil {
		plain, err := block.Compile(e.flow, d.T0, d.T1, nil)
		if err != nil {
			return nil, err
		}
		d.replay = &replayer{Worker: plain.NewWorker(false, false)}
		// Having a grid turns the checks of an adaptive solve off.
		set := ode.Settings{Method: e.settings.ODE.Method, Breakpoints: e.settings.ODE.Breakpoints, Grid: []float64{d.T0}}
		if d.replay.stepper, err = ode.NewBlockStepper(&recorder{d.replay.Worker, d.log}, e.dim, &set); err != nil {
			return nil, err
		}
	}
	d.replay.Follow(d.Worker, d.p)
	s := d.replay.stepper
	err = s.Reset(d.mesh[from], d.T1, y)
	for i := from; i < to && err == nil; i++ {
		if err = s.StepTo(d.mesh[i+1]); err == nil && i%256 == 0 {
			err = ctx.Err()
		}
		d.log.begin(s.Y())
	}
	return s.Y(), err
}
