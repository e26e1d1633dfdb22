package vec

import "math"

// A Matrix has the element (i, j) at Data[i·Stride + j].
type Matrix struct {
	Data   []float64
	Stride int
}

// A Product describes, for i < Rows and j < Columns,
//
//	Dst(i, j) = Scale(i, 0)·Base(i, j) + Σₖ A(i, k·Step)·B(k, j),
//
// with the terms added in order, so that no result depends on its neighbours or
// on the shape. Columns is 1 or a multiple of 8, and Terms is positive. Dst may be Base.
type Product struct {
	Rows, Columns, Terms   int
	Dst, Scale, Base, A, B Matrix
	Step                   int
}

// Unit is the matrix of ones, for a scale.
var Unit = Matrix{Data: []float64{1}}

// These many rows of A and of B stay in the cache while they are needed.
const cachedRows, cachedTerms = 64, 128

// Run computes the product.
func (p *Product) Run() {
	if p.Columns == 1 {
		p.column()
		return
	}
	if p.Terms <= cachedTerms || p.Rows == 1 {
		multiply(p)
		return
	}
	for k := 0; k < p.Terms; k += cachedTerms {
		for i := 0; i < p.Rows; i += cachedRows {
			part := Product{
				Rows: min(cachedRows, p.Rows-i), Columns: p.Columns, Terms: min(cachedTerms, p.Terms-k),
				Dst: p.Dst.From(i, 0), Scale: p.Scale.From(i, 0), Base: p.Base.From(i, 0),
				A: p.A.From(i, k*p.Step), B: p.B.From(k, 0), Step: p.Step,
			}
			if k > 0 {
				part.Scale, part.Base = Unit, part.Dst
			}
			multiply(&part)
		}
	}
}

// column computes a product with one column, a term at a time so that no sum waits
// for another.
func (p *Product) column() {
	for i := range p.Rows {
		*p.Dst.at(i, 0) = *p.Scale.at(i, 0) * *p.Base.at(i, 0)
	}
	for k := range p.Terms {
		a, b := p.A.From(0, k*p.Step), *p.B.at(k, 0)
		for i := range p.Rows {
			d := p.Dst.at(i, 0)
			*d = multiplyAdd(*a.at(i, 0), b, *d)
		}
	}
}

// multiplyAdd returns a·b + c, rounded as the path in use rounds it.
func multiplyAdd(a, b, c float64) float64 {
	if active == portable {
		return c + a*b
	}
	return math.FMA(a, b, c)
}

// From returns the part of m that starts at (i, j).
func (m Matrix) From(i, j int) Matrix { return Matrix{m.Data[i*m.Stride+j:], m.Stride} }

func (m *Matrix) at(i, j int) *float64 { return &m.Data[i*m.Stride+j] }

func multiplyGo(p *Product) {
	for i := range p.Rows {
		scale, a := *p.Scale.at(i, 0), p.A.From(i, 0).Data
		for j := 0; j < p.Columns; j += 4 {
			b := (*[4]float64)(p.Base.From(i, j).Data)
			s0, s1, s2, s3 := scale*b[0], scale*b[1], scale*b[2], scale*b[3]
			for k := range p.Terms {
				c, at := a[k*p.Step], k*p.B.Stride+j
				r := p.B.Data[at : at+4 : at+4]
				s0, s1, s2, s3 = s0+c*r[0], s1+c*r[1], s2+c*r[2], s3+c*r[3]
			}
			*(*[4]float64)(p.Dst.From(i, j).Data) = [4]float64{s0, s1, s2, s3}
		}
	}
}

// Transpose sets dst(j, i) = src(i, j) for i < rows and j < columns.
func Transpose(dst, src Matrix, rows, columns int) {
	if columns == 1 && src.Stride == 1 {
		copy(dst.Data, src.Data[:rows])
		return
	}
	r, c := transposeBlocks(dst, src, rows, columns)
	for j := c; j < columns && r > 0; j++ {
		row := dst.Data[j*dst.Stride:][:r]
		for i := range row {
			row[i] = src.Data[i*src.Stride+j]
		}
	}
	for i := r; i < rows; i++ {
		for j, v := range src.Data[i*src.Stride:][:columns] {
			dst.Data[j*dst.Stride+i] = v
		}
	}
}
