// Package sliceutil has the generic slice functions that the standard library lacks.
package sliceutil

// Map returns transform of each item.
func Map[S, T any](items []S, transform func(S) T) []T {
	values := make([]T, len(items))
	for i, item := range items {
		values[i] = transform(item)
	}
	return values
}

// Distinct returns the first occurrence of each item, in order.
func Distinct[T comparable](items []T) (distinct []T) {
	seen := map[T]bool{}
	for _, item := range items {
		if !seen[item] {
			seen[item], distinct = true, append(distinct, item)
		}
	}
	return distinct
}

// Indices returns 0 to count − 1.
func Indices(count int) []int {
	indices := make([]int, count)
	for i := range indices {
		indices[i] = i
	}
	return indices
}

// Select returns the items at indices, or nil if items is nil.
func Select[T any](items []T, indices []int) []T {
	if items == nil {
		return nil
	}
	return Map(indices, func(i int) T { return items[i] })
}
