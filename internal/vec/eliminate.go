package vec

// Eliminate is the pass over the rows of m in a QR factorisation. It sets
//
//	m(i, j) += m(i, pivot)·sums[j],   and then   sums[j] = Σᵢ m(i, next)·m(i, j),
//
// for j from next on. The rows are a positive multiple of 4, and their length, that of
// sums, is a multiple of 8. The pivot is at most next. Of the earlier columns, and at
// the pivot, sums has to be zero, and may be overwritten.
func Eliminate(m, sums []float64, pivot, next int) { eliminate(m, sums, pivot, next) }

func eliminateGo(m, sums []float64, pivot, next int) {
	width, lead := len(sums), sums[next]
	for j := width - 4; j >= next&^3; j -= 4 { // the column next is the last to change
		s := (*[4]float64)(sums[j:])
		var d0, d1, d2, d3 float64
		for i := 0; i < len(m); i += width {
			a, r := m[i+pivot], (*[4]float64)(m[i+j:])
			b, r0, r1, r2, r3 := m[i+next]+a*lead, r[0]+a*s[0], r[1]+a*s[1], r[2]+a*s[2], r[3]+a*s[3]
			r[0], r[1], r[2], r[3] = r0, r1, r2, r3
			d0, d1, d2, d3 = d0+b*r0, d1+b*r1, d2+b*r2, d3+b*r3
		}
		*s = [4]float64{d0, d1, d2, d3}
	}
}
