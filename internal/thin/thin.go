// Package thin takes a share of a long list.
package thin

// Indices returns up to n of the indices below length, evenly from the first to the last.
func Indices(length, n int) []int {
	indices := make([]int, min(length, n))
	for k := range indices {
		indices[k] = k * (length - 1) / max(len(indices)-1, 1)
	}
	return indices
}

// Evenly returns the items at [Indices], which is the list itself if it has no more than n.
func Evenly[T any](list []T, n int) []T {
	if len(list) <= n {
		return list
	}
	few := make([]T, n)
	for k, i := range Indices(len(list), n) {
		few[k] = list[i]
	}
	return few
}
