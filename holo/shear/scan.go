package shear

// The scan's first steps in C1 and C2, which it halves after each round. Its
// last round has steps below the paper's 1e-5 and 0.01.
const (
	scanStepC1 = 4e-4
	scanStepC2 = 0.5
	scanRounds = 7
	scanPoints = 1 + 8*scanRounds // at most
)

// scan tries the eight neighbours of the best regulariser so far, ever closer.
// try returns that best one, or false if there is none.
func scan(centre regulariser, try func([]regulariser) (regulariser, bool)) {
	grid := []regulariser{centre}
	for round := range scanRounds {
		shrink := 1 / float64(int(1)<<round)
		for _, i := range []float64{-1, 0, 1} {
			for _, j := range []float64{-1, 0, 1} {
				r := regulariser{centre.c1 + i*shrink*scanStepC1, centre.c2 + j*shrink*scanStepC2}
				if r != centre && r.c1 > 0 && r.c2 > 0 {
					grid = append(grid, r)
				}
			}
		}
		best, ok := try(grid)
		if !ok {
			return
		}
		centre, grid = best, nil
	}
}
