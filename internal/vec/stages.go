package vec

// Stages are those of an explicit Runge–Kutta step, or of its adjoint. Stage i forms the
// N sums Y + H·Σⱼ A[i][j]·K[j], where a nil Y is zero, and then runs a program, which
// adds a row to K.
type Stages struct {
	Y, K []float64
	N    int
	H    float64
	A    [][]float64 // no row is empty

	walks [6]walk
	count int
}

type walk struct {
	segment    *[]float64
	data       []float64
	at, stride int
}

// Walk makes a segment of a Memory start at data[at + i·stride] in stage i.
func (s *Stages) Walk(segment *[]float64, data []float64, at, stride int) {
	w := &s.walks[s.count]
	w.segment, w.data, w.at, w.stride = segment, data, at, stride
	s.count++
}

// Sums is Walk for the segment that receives the sums. It ends all other walks.
func (s *Stages) Sums(segment *[]float64, data []float64, at, stride int) {
	s.count = 0
	s.Walk(segment, data, at, stride)
}

// Begin does what comes before the program of stage i.
func (s *Stages) Begin(i int) {
	s.place(i)
	Combine((*s.walks[0].segment)[:s.N], s.Y, s.H, s.A[i], s.K, s.N)
}

func (s *Stages) place(i int) {
	for j := range s.count {
		w := &s.walks[j]
		*w.segment = w.data[w.at+i*w.stride:]
	}
}

// RunStages takes all the stages with p, as [Program.Run] would, and leaves the segments
// that walk undefined. It spares the calls between the stages, which cost a small
// system as much as some of its arithmetic.
func (p *Program) RunStages(m *Memory, width int, s *Stages) {
	for i := p.runStages(m, width, s); i < len(s.A); i++ {
		s.Begin(i)
		p.Run(m, width)
	}
}
