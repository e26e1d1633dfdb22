package adjoint

import (
	"github.com/holode/holode/internal/tape"
	"github.com/holode/holode/internal/vec"
)

// A puller runs a pullback for one worker.
type puller struct {
	*pullback
	*tape.Frame
	stride int         // between the stages of side
	side   []float64   // the cotangents of the curves, at each stage of a step
	grads  []gradients // of each curve

	refiller *tape.Frame // or nil
}

// gradients holds those of a curve at the stages of a step. In a layered network
// they are the same for every block.
type gradients struct {
	values []float64 // with room for all the curve's parameters at each stage
	stages []support
}

// A support is the run of parameters that matter to a curve at an argument.
type support struct {
	argument float64
	first, n int
}

// newPuller returns a puller for rows of the given width and steps of the given
// number of stages, which reads the inputs x and adds to the totals.
func (p *pullback) newPuller(lanes, stages int, x, totals []float64) *puller {
	u := &puller{pullback: p, Frame: p.kernel.NewFrame(lanes), stride: p.sides * lanes}
	u.Memory[tape.Input], u.Memory[tape.Total] = x, totals
	u.side = vec.Make(stages * u.stride)
	if p.store != nil {
		u.refiller = p.refill.NewFrame(lanes)
		u.refiller.Memory[tape.Input], u.refiller.Memory[tape.Kept] = x, vec.Make(p.store.Rows*lanes)
	}
	for _, c := range p.curves {
		u.grads = append(u.grads, gradients{make([]float64, stages*c.Count), make([]support, stages)})
	}
	return u
}

// Bind sets the parameters.
func (u *puller) Bind(p []float64) {
	u.Frame.Bind(p)
	for _, g := range u.grads {
		for i := range g.stages {
			g.stages[i].argument = nan
		}
	}
	if u.refiller != nil {
		u.refiller.Bind(p)
	}
}

// pull sets dst to the cotangent of the state y, at a prepared time. It adds to the totals.
func (u *puller) pull(dst, cotangent, y []float64, index int) {
	m := &u.Memory
	m[tape.Out], m[tape.Cotangent], m[tape.State], m[tape.Side] = dst, cotangent, y, u.side
	if u.refiller != nil {
		u.recall(index)
	}
	u.Run(index)
	u.flush(index, 1)
}

// pullStages is pull for the stages of a step, last first, whose times were prepared from
// the offset on. Each has a row of states, and one of kept unless that has no data.
func (u *puller) pullStages(s *vec.Stages, work []float64, states, kept vec.Matrix, offset int) {
	m, last := &u.Memory, len(s.A)-1
	s.Sums(&m[tape.Cotangent], work, 0, 0)
	s.Walk(&m[tape.State], states.Data, last*states.Stride, -states.Stride)
	if u.stride > 0 {
		s.Walk(&m[tape.Side], u.side, last*u.stride, -u.stride)
	}
	var recall func(int)
	if kept.Data != nil {
		s.Walk(&m[tape.Kept], kept.Data, last*kept.Stride, -kept.Stride)
	} else if u.refiller != nil {
		recall = u.recall
	}
	u.RunStages(s, offset+last, -1, recall)
	u.flush(offset, len(s.A))
}

// recall computes the activations for the run at a prepared time.
func (u *puller) recall(index int) {
	m, r := &u.Memory, u.refiller
	r.Members, r.Memory[tape.State], m[tape.Kept] = u.Members, m[tape.State], r.Memory[tape.Kept]
	r.Prepare(u.Times())
	r.Run(index)
}

// pullAt does a lone pull at time t.
func (u *puller) pullAt(dst, cotangent, y []float64, t float64) {
	u.Prepare([]float64{t})
	u.pull(dst, cotangent, y, 0)
}

// flush carries the cotangents of the curves on to their parameters. Stages that
// touch the same parameters are summed in one pass.
func (u *puller) flush(offset, stages int) {
	if !u.summed {
		u.Collect(u.Memory[tape.Total]) // where weights have totals, a row is one member
	}
	for c, use := range u.curves {
		p, g := u.Memory[tape.Param][use.First:][:use.Count], &u.grads[c]
		if !use.shared {
			u.scatter(c, p, stages)
			continue
		}
		from := 0
		for stage, argument := range u.Arguments(use.argument)[offset:][:stages] {
			s := &g.stages[stage]
			if argument != s.argument {
				s.argument = argument
				s.first, s.n = use.Grad(g.values[stage*len(p):][:len(p)], argument, p)
			}
			if run := &g.stages[from]; s.first != run.first || s.n != run.n {
				u.add(c, from, stage)
				from = stage
			}
		}
		u.add(c, from, stages)
	}
}

// add adds what the stages [from, to) of a curve give to the parameters that they share.
func (u *puller) add(curve, from, to int) {
	use, g := u.curves[curve], &u.grads[curve]
	run, grads := g.stages[from], g.values[from*use.Count:]
	for sweep := 0; sweep < u.sweeps && run.n > 0; sweep++ {
		totals := u.Memory[tape.Total][(sweep*len(u.rows)+u.row(use.First+run.first))*u.Width:]
		side := u.side[from*u.stride+(sweep*len(u.curves)+curve)*u.Width:]
		if to-from == 1 { // too little for a product
			for j := range run.n {
				total := totals[j*u.Width:][:u.Width]
				vec.Combine(total, total, 1, grads[j:j+1], side, 0)
			}
			continue
		}
		var p vec.Product
		p.Rows, p.Columns, p.Terms = run.n, u.Width, to-from
		p.Dst, p.Scale = vec.Matrix{Data: totals, Stride: u.Width}, vec.Unit
		p.Base, p.A, p.Step, p.B = p.Dst, vec.Matrix{Data: grads, Stride: 1}, use.Count, vec.Matrix{Data: side, Stride: u.stride}
		p.Run()
	}
}

// scatter carries the cotangents of a curve on to its parameters p where each
// member has an argument of its own.
func (u *puller) scatter(curve int, p []float64, stages int) {
	use, totals, grad := u.curves[curve], u.Memory[tape.Total], u.grads[curve].values[:len(p)]
	for stage := range stages {
		side := u.side[stage*u.stride:]
		for l, argument := range side[use.argument*u.Width:][:u.Members] {
			first, n := use.Grad(grad, argument, p)
			for sweep := range u.sweeps {
				cotangent := side[(sweep*len(u.curves)+curve)*u.Width+l]
				if cotangent == 0 { // as in a branch that is not taken, where the argument may be NaN
					continue
				}
				total := totals[(sweep*len(u.rows)+u.row(use.First+first))*u.Width+l:]
				for j, g := range grad[:n] {
					total[j*u.Width] += g * cotangent
				}
			}
		}
	}
}
