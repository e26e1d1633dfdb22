package verify

// VariedCurveTrials is like [CurveTrials], with the parameters of each trial's friction
// drawn at random, the place of a bump among them.
func VariedCurveTrials(repeats int) []Trial { return curveTrials(repeats, true) }
