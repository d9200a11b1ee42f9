package dataset

import (
	"image"
	"math/rand/v2"
)

// Noise is a Source of Count images of uniform noise, whose labels alternate between 0 and 1.
type Noise struct{ Count int }

// Len implements Source.
func (n Noise) Len() int { return n.Count }

// Fill implements Source.
func (Noise) Fill(index int, image, dots []float32) (int, error) {
	fillWithNoise(image, 2*index)
	fillWithNoise(dots, 2*index+1)
	return index % 2, nil
}

// LocateCue implements CueLocator, so that a model with signed dots can be timed.
func (Noise) LocateCue(int) (image.Rectangle, error) { return image.Rect(0, 0, 1, 1), nil }

// NoiseMap is a Source like a spatial uncertainty map: one image of noise, with a central dot and a second dot at each of Count grid points.
type NoiseMap struct{ Count, Height, Width int }

// Len implements Source.
func (n NoiseMap) Len() int { return n.Count }

// Fill implements Source.
func (n NoiseMap) Fill(index int, image, dots []float32) (int, error) {
	gridSize := 1
	for gridSize*gridSize < n.Count {
		gridSize++
	}
	y, x := (2*(index/gridSize)+1)*n.Height/(2*gridSize), (2*(index%gridSize)+1)*n.Width/(2*gridSize)
	fillWithNoise(image, 0)
	dots[n.Height/2*n.Width+n.Width/2] = 1
	dots[y*n.Width+x] = 1
	return index % 2, nil
}

func fillWithNoise(plane []float32, seed int) {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	for i := range plane {
		plane[i] = random.Float32()
	}
}
