package vec

// Combine sets
//
//	dst[i] = base[i] + h·Σⱼ coef[j]·rows[j·stride+i].
//
// A nil base is zero, and dst may be base. A row with a zero coefficient is not
// read.
func Combine(dst, base []float64, h float64, coef, rows []float64, stride int) {
	combine(dst, base, h, coef, rows, stride)
}

var none [4]float64

func combineGo(dst, base []float64, h float64, coef, rows []float64, stride int) {
	i := 0
	for ; i+4 <= len(dst); i += 4 {
		var s0, s1, s2, s3 float64
		at := i
		for _, c := range coef {
			if c != 0 {
				r := rows[at : at+4 : at+4]
				s0, s1, s2, s3 = s0+c*r[0], s1+c*r[1], s2+c*r[2], s3+c*r[3]
			}
			at += stride
		}
		b, d := none[:], dst[i:i+4:i+4]
		if base != nil {
			b = base[i : i+4 : i+4]
		}
		d[0], d[1], d[2], d[3] = b[0]+h*s0, b[1]+h*s1, b[2]+h*s2, b[3]+h*s3
	}
	for ; i < len(dst); i++ {
		var s, b float64
		for j, c := range coef {
			if c != 0 {
				s += c * rows[j*stride+i]
			}
		}
		if base != nil {
			b = base[i]
		}
		dst[i] = b + h*s
	}
}
