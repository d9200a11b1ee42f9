package geom

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// generateMasks yields small random masks.
func generateMasks(yield func(Mask) bool) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 150 {
		m, density := NewMask(1+random.IntN(14), 1+random.IntN(14)), 0.6+0.4*random.Float64()
		for i := 1; i < len(m.Pix); i++ {
			m.Pix[i] = random.Float64() < density
		}
		if !yield(m) {
			return
		}
	}
}

func (m Mask) getPixelDistance(i, j int) float64 {
	return math.Hypot(float64(i%m.Width-j%m.Width), float64(i/m.Width-j/m.Width))
}

func TestPaintInvertsTrace(t *testing.T) {
	for m := range generateMasks {
		restored := NewMask(m.Width, m.Height)
		if restored.Paint(m.Trace(0.3), true); !slices.Equal(restored.Pix, m.Pix) {
			t.Fatalf("%v became %v", m, restored)
		}
	}
}

func TestDistancesAndWidthsAgainstBruteForce(t *testing.T) {
	for m := range generateMasks {
		distances, discs := m.NewDistanceField(), m.ComputeDiscs()
		getWidth, all := discs.NewWidthFunc(), distances.ComputeAll()
		for i := range m.Pix {
			width, nearest, widest := getWidth(i), math.Inf(1), 0.0
			for j, in := range m.Pix {
				if !in {
					nearest = min(nearest, m.getPixelDistance(i, j))
				} else if m.getPixelDistance(i, j) <= discs.Diameters[j]/2 {
					widest = max(widest, discs.Diameters[j])
				}
			}
			if !(math.Abs(distances.At(i)-nearest) <= 1e-9) || all[i] != distances.At(i) || width != widest {
				t.Fatalf("%v: pixel %d has depth %v and width %v, expected %v and %v", m, i, distances.At(i), width, nearest, widest)
			}
		}
	}
}

func TestGeodesicsAreSymmetricAndLipschitz(t *testing.T) {
	for m := range generateMasks {
		components, _ := m.LabelComponents()
		g, reverse, from := m.NewGeodesics(), m.NewGeodesics(), len(m.Pix)/2
		if !m.Pix[from] {
			continue
		}
		for to := range m.Pix {
			if components[to] != components[from] {
				continue
			}
			d := g.GetDistance(from, to)
			if !(math.Abs(d-reverse.GetDistance(to, from)) <= 1e-9) || d < m.getPixelDistance(from, to)-1e-9 {
				t.Fatalf("%v: %d to %d is %v, and back is %v", m, from, to, d, reverse.GetDistance(to, from))
			}
			for _, next := range []int{to + 1, to + m.Width} {
				if next < len(m.Pix) && m.Pix[next] && m.getPixelDistance(to, next) == 1 && !(math.Abs(g.GetDistance(from, next)-d) <= 1+1e-9) {
					t.Fatalf("%v: from %d, the distance jumps between %d and %d", m, from, to, next)
				}
			}
		}
	}
}

// The Bellman-Ford algorithm must give the same costs as the lazy search, for any order of queries.
func TestConesAgainstRelaxation(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for m := range generateMasks {
		discs, source := m.ComputeDiscs(), len(m.Pix)/2
		if !m.Pix[source] {
			continue
		}
		expected := slices.Repeat([]float64{math.Inf(1)}, len(m.Pix))
		expected[source] = 0
		for before := []float64(nil); !slices.Equal(before, expected); {
			before = slices.Clone(expected)
			for i := range m.Pix {
				for j, step := range discs.listNeighbors(i) {
					expected[j] = min(expected[j], expected[i]+2*step/(max(discs.Diameters[i], 2)+max(discs.Diameters[j], 2)))
				}
			}
		}
		cones := discs.NewCones(source, 2)
		for _, i := range random.Perm(len(m.Pix)) {
			if actual := cones.GetCost(i); actual != expected[i] && !(math.Abs(actual-expected[i]) <= 1e-9) {
				t.Fatalf("%v: pixel %d costs %v, expected %v", m, i, actual, expected[i])
			}
		}
	}
}
