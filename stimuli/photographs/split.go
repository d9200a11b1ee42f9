package photographs

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// groupByClass groups images by label, and sorts each group by splitHash. That order depends
// only on the names, so adding an image to a directory moves at most one other across a split.
func groupByClass(images []*datasetImage) (groups [][]*datasetImage) {
	for _, img := range slices.SortedStableFunc(slices.Values(images), func(a, b *datasetImage) int { return cmp.Compare(a.splitHash, b.splitHash) }) {
		for len(groups) <= img.label {
			groups = append(groups, nil)
		}
		groups[img.label] = append(groups[img.label], img)
	}
	return groups
}

// splitStratified selects fraction of each class, with at least one image on each side of the split.
func splitStratified(images []*datasetImage, fraction float64) (selected, remaining []*datasetImage) {
	for _, group := range groupByClass(images) {
		count := min(max(1, int(math.Round(fraction*float64(len(group))))), len(group)-1)
		for count < len(group)-1 && group[count].splitHash == group[count-1].splitHash { // duplicates stay together
			count++
		}
		selected, remaining = append(selected, group[:count]...), append(remaining, group[count:]...)
	}
	return selected, remaining
}

// interleaveClasses orders images so that every prefix has the classes in proportion.
func interleaveClasses(images []*datasetImage) []*datasetImage {
	groups, quantiles := groupByClass(images), map[*datasetImage]float64{}
	for _, group := range groups {
		for i, img := range group {
			quantiles[img] = (float64(i) + 0.5) / float64(len(group))
		}
	}
	return slices.SortedStableFunc(slices.Values(slices.Concat(groups...)), func(a, b *datasetImage) int { return cmp.Compare(quantiles[a], quantiles[b]) })
}

// validateClassSizes returns an error, which names purpose, if a class has fewer than two of images.
func (d *imageDataset) validateClassSizes(images []*datasetImage, purpose string) error {
	counts := make([]int, len(d.classNames))
	for _, img := range images {
		counts[img.label]++
	}
	if label := slices.IndexFunc(counts, func(count int) bool { return count < 2 }); label >= 0 {
		return fmt.Errorf("the class %q has %d of the 2 images that %s needs", d.classNames[label], counts[label], purpose)
	}
	return nil
}
