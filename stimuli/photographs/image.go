package photographs

import (
	"path"

	"xilab/internal/imageio"
	"xilab/stimuli"
	"xilab/stimuli/geom"
)

// datasetImage is an image of an imageDataset, and the renderer of its scene.
type datasetImage struct {
	dataset      *imageDataset
	index, label int
	name, path   string                  // name starts with the directory of the class
	splitHash    uint64                  // of name, or of the name of an earlier duplicate
	getLevels    func() ([]uint8, error) // the pixels at the canvas size; cached
}

func (img *datasetImage) newScene() (*stimuli.Scene, error) {
	side, trial := img.dataset.canvasSize, stimuli.Trial{Label: img.label, IsLabeled: true, Row: img.index + 1}
	_, err := img.getLevels() // so that a corrupt file fails before any model runs
	return &stimuli.Scene{Name: path.Base(img.name), Width: side, Height: side, Renderer: img, Trials: []stimuli.Trial{trial}}, err
}

// Render reads the file again only for a size that exceeds the canvas.
func (img *datasetImage) Render(width, height int) (geom.Plane, error) {
	side := img.dataset.canvasSize
	if max(width, height) > side {
		return img.readPlane(max(width, height))
	}
	levels, err := img.getLevels()
	plane := geom.NewPlane(side, side)
	for i, level := range levels {
		plane.Pix[i] = float32(level) / 255
	}
	return plane, err
}

// readPlane crops the largest central square, resizes it to side pixels, and matches its mean luminance.
func (img *datasetImage) readPlane(side int) (geom.Plane, error) {
	decoded, err := imageio.ReadImage(img.path)
	if err != nil {
		return geom.Plane{}, err
	}
	full := geom.ConvertToPlane(decoded, false)
	square := geom.NewPlane(min(full.Width, full.Height), min(full.Width, full.Height))
	for y := range square.Height {
		copy(square.Pix[y*square.Width:][:square.Width], full.Pix[(y+(full.Height-square.Height)/2)*full.Width+(full.Width-square.Width)/2:])
	}
	square = square.Resize(side, side, geom.Bicubic)
	matchMeanLuminance(square.Pix, img.dataset.meanLuminance)
	return square, nil
}

// matchMeanLuminance adds to levels the offset that gives them the requested mean after clipping to [0, 1].
// The mean increases with the offset, which is found by bisection.
func matchMeanLuminance(levels []float32, mean float64) {
	const bisectionCount = 12 // to within 1/16 of an 8-bit level
	clip := func(level float32) float32 {
		switch {
		case level < 0:
			return 0
		case level > 1:
			return 1
		}
		return level
	}
	offset := float32(0)
	for step := float32(0.5); step >= 1.0/(1<<bisectionCount); step /= 2 {
		sum := 0.0
		for _, level := range levels {
			sum += float64(clip(level + offset))
		}
		if sum < mean*float64(len(levels)) {
			offset += step
		} else {
			offset -= step
		}
	}
	for i, level := range levels {
		levels[i] = clip(level + offset)
	}
}
