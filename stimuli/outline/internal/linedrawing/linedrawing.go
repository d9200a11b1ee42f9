// Package linedrawing converts an image of a line drawing to the convention of a model:
// white lines on a black square, of the widths that it was trained on.
package linedrawing

import (
	"errors"
	"fmt"
	"image"
	"math"
	"slices"

	"xilab/stimuli/geom"
)

// frameUnits is the side of the frame, in the units of line widths.
const frameUnits = 150

// widthTolerance is the factor by which lines may be outside the training widths without being redrawn. It allows for the error of measureLineWidth.
const widthTolerance = 1.25

// WidthRange is the range of the line widths that a model was trained on, in units.
type WidthRange struct{ Min, Max float64 }

// getTypical returns the geometric mean of the ends, to a tenth of a unit.
func (r WidthRange) getTypical() float64 { return math.Round(10*math.Sqrt(r.Min*r.Max)) / 10 }

// maxLineFraction is the largest diameter of a disc within the lines, as a fraction of the drawing's extent. A wider region is a filled shape.
const maxLineFraction = 0.18

// The causes for which an image cannot be converted.
var (
	ErrBlank      = errors.New("the image is blank")
	ErrShaded     = errors.New("the image is blank or shaded: no lines stand out from a uniform background")
	ErrPhotograph = errors.New("the image has shaded regions, as a photograph has, instead of lines on a uniform background")
	ErrFilled     = errors.New("the image has filled shapes instead of lines")
)

// Drawing is an analyzed image.
type Drawing struct {
	Summary
	contrast geom.Plane // 0 for the paper
	lines    geom.Mask  // the pixels whose contrast exceeds threshold, without specks

	paperLevel                                     float32 // the highest contrast that counts as paper
	threshold                                      float32
	isOpacity                                      bool // contrast is the alpha channel
	hasWideRegion                                  bool // other than paper
	isNoisy, hasColor, hasDarkLines, hasBlackPaper bool
	luma                                           geom.Plane // set only for a maze
}

// Summary holds the properties of a Drawing that ChooseFrame needs. It holds no pixels.
type Summary struct {
	size                   image.Point
	bounds                 image.Rectangle // of the lines and the dots
	peak                   float32         // the highest contrast
	lineWidth              float64         // in pixels: the contrast summed across a line
	trainingWidths         WidthRange
	isMaze, hasMixedWidths bool
}

// Analyze finds the lines of img. dots are the pixels that hold dots, which must stay within the frame.
func Analyze(img image.Image, dots []image.Rectangle, trainingWidths WidthRange) (*Drawing, error) {
	d := &Drawing{size: img.Bounds().Size(), trainingWidths: trainingWidths}
	d.computeContrast(img)
	if err := d.findLines(); err != nil {
		return nil, err
	}
	if d.hasWideRegion || !d.hasConventionalLines(getLongerSide(d.size), 1) {
		if err := d.classifyStrokes(dots); err != nil {
			return nil, err
		}
	}
	if d.isMaze {
		d.luma = geom.ConvertToPlane(img, false)
	}
	for _, dot := range dots {
		d.bounds = d.bounds.Union(dot)
	}
	return d, nil
}

// findLines thresholds the contrast, and measures the lines.
func (d *Drawing) findLines() error {
	for _, level := range d.contrast.Pix {
		if level > d.peak { // several times faster than slices.Max, which handles NaN
			d.peak = level
		}
	}
	if !slices.ContainsFunc(d.contrast.Pix, func(level float32) bool { return level != d.peak }) {
		return ErrBlank
	}
	var histogram [256]int
	for _, level := range d.contrast.Pix {
		histogram[int(level/d.peak*255)]++
	}
	getRankedLevel := func(rank int) float32 { // from the highest
		bin := len(histogram) - 1
		for rank -= histogram[bin]; rank > 0 && bin > 0; rank -= histogram[bin] {
			bin--
		}
		return float32(bin) / 255 * d.peak
	}
	// A few outliers do not set lineLevel. noiseLevel is about 5 standard deviations of Gaussian noise.
	lineLevel, noiseLevel := getRankedLevel(min(getLongerSide(d.size)/2, 100)), float32(0)
	if d.isNoisy {
		noiseLevel = 7 * getRankedLevel(len(d.contrast.Pix)/2)
	}
	if lineLevel == 0 {
		return ErrBlank
	} else if lineLevel <= 1.5*noiseLevel {
		return ErrShaded
	}
	d.threshold, d.paperLevel = max(0.3*lineLevel, noiseLevel), max(0.06*lineLevel, noiseLevel)
	d.lines = maskAbove(d.contrast, d.threshold)
	removeSpecks(d.lines, d.isNoisy)
	if d.bounds = getBounds(d.lines); d.bounds.Empty() || countBoundaryEdges(d.lines) == 0 {
		return ErrBlank
	}
	var isShaded bool
	if d.hasWideRegion, isShaded = d.inspectRegions(); isShaded {
		return ErrPhotograph
	}
	d.measureLineWidth()
	return nil
}

// measureLineWidth sets d.lineWidth to the median width at a sample of the lines' edge pixels, which ignores junctions and merged lines.
// If the contrast sums to h along the row and to v along the column through a straight line, its width is h v / √(h² + v²).
func (d *Drawing) measureLineWidth() {
	sumRun := func(start, step image.Point) (sum float64) {
		for i, direction := range [2]int{1, -1} {
			p := start.Sub(step.Mul(i))
			for isOnLine := true; isOnLine && p.In(image.Rectangle{Max: d.size}); p = p.Add(step.Mul(direction)) { // includes one anti-aliased pixel
				sum, isOnLine = sum+float64(d.contrast.Pix[p.Y*d.size.X+p.X]), d.lines.At(p.X, p.Y)
			}
		}
		return sum
	}
	var edgePixels []image.Point
	for y := d.bounds.Min.Y; y < d.bounds.Max.Y; y++ {
		for x := d.bounds.Min.X; x < d.bounds.Max.X; x++ {
			if d.lines.At(x, y) && (!d.lines.At(x-1, y) || !d.lines.At(x, y-1)) {
				edgePixels = append(edgePixels, image.Pt(x, y))
			}
		}
	}
	var widths []float32
	for i := 0; i < len(edgePixels); i += len(edgePixels)/2000 | 1 {
		horizontal, vertical := sumRun(edgePixels[i], image.Pt(1, 0)), sumRun(edgePixels[i], image.Pt(0, 1))
		widths = append(widths, float32(horizontal*vertical/math.Hypot(horizontal, vertical)))
	}
	median := getMedian(widths) // which sorts widths
	d.lineWidth, d.hasMixedWidths = float64(median), widths[len(widths)/10] < median/4 || widths[len(widths)*3/4] > 4*median
}

// classifyStrokes sets d.isMaze, or returns ErrFilled, unless d.lines are thin strokes around wider regions.
func (d *Drawing) classifyStrokes(dots []image.Rectangle) error {
	lines := cropMask(d.lines, d.bounds)
	paper, area := geom.NewMask(lines.Width, lines.Height), float64(lines.CountPixels())
	for i, isSet := range lines.Pix {
		paper.Pix[i] = !isSet
	}
	strokeWidth, extent := area/getLineLength(d.lines), float64(getLongerSide(d.bounds.Size()))
	onLineCount, onLightCount := 0, 0
	for _, dot := range dots {
		center := dot.Min.Add(dot.Max).Div(2)
		isOnLine := d.lines.At(center.X, center.Y)
		onLineCount, onLightCount = onLineCount+int(geom.Indicator(isOnLine)), onLightCount+int(geom.Indicator(isOnLine != d.hasDarkLines))
	}
	// In a maze, corridors and walls have about the same uniform width, and the dots are on the light corridors.
	isUniform := !paper.ContainsDisc(1.25*strokeWidth+0.5) && !lines.ContainsDisc(0.85*strokeWidth+0.5) && area < 0.75*float64(len(lines.Pix))
	if d.isMaze = isUniform && 2*onLightCount >= len(dots); d.isMaze {
		return nil
	}
	if lines.ContainsDisc(extent*maxLineFraction/2+1) || len(dots) > 0 && onLineCount == len(dots) && strokeWidth > extent/20 {
		return ErrFilled
	}
	return nil
}

// hasConventionalLines reports whether the lines, multiplied by gain in a frame of frameSide pixels, are like those of the training sets.
// Below 150 pixels, those are dimmer by area averaging.
func (s Summary) hasConventionalLines(frameSide int, gain float32) bool {
	pixelsPerUnit, width := float64(frameSide)/frameUnits, s.lineWidth*float64(gain)
	return !s.hasMixedWidths && float64(s.peak*gain) >= 0.75*min(1, pixelsPerUnit*min(1, s.trainingWidths.Min)) &&
		width >= s.trainingWidths.Min/widthTolerance*pixelsPerUnit && width <= s.trainingWidths.Max*widthTolerance*pixelsPerUnit
}

// needsNoRedrawing is hasConventionalLines with a stricter lower bound, since activity leaks through a line that is too thin.
func (s Summary) needsNoRedrawing(frameSide int, gain float32) bool {
	const minWidthFraction = 0.9 // of the thinnest training line
	return s.hasConventionalLines(frameSide, gain) && s.lineWidth*float64(gain) >= minWidthFraction*s.trainingWidths.Min*float64(frameSide)/frameUnits
}

// IsCroppable reports whether the image is outside the convention at its own scale, whatever its contrast:
// its lines are too thin or too thick, or it has more pixels than the frame has units, and the drawing spans under 40% of it.
func (s Summary) IsCroppable() bool {
	side := getLongerSide(s.size)
	isSmall := side > frameUnits && float64(getLongerSide(s.bounds.Size())) < 0.4*float64(side)
	return !s.isMaze && (isSmall || !s.hasConventionalLines(side, 1) && !s.hasConventionalLines(side, 1/s.peak))
}

// IsMaze reports whether the image has light corridors and dark walls of one width, instead of lines.
func (s Summary) IsMaze() bool { return s.isMaze }

// ChooseFrame returns the square that the model sees of images that have the same size. They share the frame, so that their scales stay comparable.
// It is the smallest square around the whole image, unless all drawings are croppable, and together fit in a smaller square or span under 60% of that one.
func ChooseFrame(drawings ...Summary) image.Rectangle {
	const minFillFraction = 0.6
	size, content := drawings[0].size, image.Rectangle{}
	for _, drawing := range drawings {
		if content = content.Union(drawing.bounds); !drawing.IsCroppable() {
			content = image.Rectangle{Max: size}
		}
	}
	extent := getLongerSide(content.Size())
	side := int(math.Ceil(float64(extent) / 0.8))
	for _, candidate := range []int{min(size.X, size.Y), getLongerSide(size)} {
		if extent <= candidate && float64(extent) >= minFillFraction*float64(candidate) {
			side = candidate
			break
		}
	}
	getStart := func(contentStart, contentEnd, imageSide int) int {
		if side >= imageSide {
			return (imageSide - side) / 2
		}
		return max(0, min(imageSide-side, (contentStart+contentEnd-side)/2))
	}
	corner := image.Pt(getStart(content.Min.X, content.Max.X, size.X), getStart(content.Min.Y, content.Max.Y, size.Y))
	return image.Rectangle{corner, corner.Add(image.Pt(side, side))}
}

// Convert returns frame, a result of ChooseFrame, in the models' convention, and a phrase for each adjustment that it made.
// If invert is not nil, it determines whether the polarity of an opaque image is reversed, even if that leaves the lines dark.
func (d *Drawing) Convert(frame image.Rectangle, invert *bool) (plane geom.Plane, adjustments []string) {
	addAdjustment := func(condition bool, phrase string) {
		if condition {
			adjustments = append(adjustments, phrase)
		}
	}
	imageBounds, isInverted := image.Rectangle{Max: d.size}, false
	addAdjustment(!imageBounds.In(frame), "cropped to the drawing")
	addAdjustment(!frame.In(imageBounds), "padded to a square")
	if d.isMaze {
		darkest, lightest := slices.Min(d.luma.Pix), slices.Max(d.luma.Pix)
		addAdjustment(darkest > 0 || lightest < 1, "contrast stretched")
		plane, isInverted = cropPlane(d.luma, frame, darkest, max(lightest-darkest, 1e-6)), invert != nil && *invert
	} else {
		isInverted = invert != nil && *invert != d.hasDarkLines && !d.isOpacity
		addAdjustment(d.isOpacity, "lines taken from the opacity")
		addAdjustment(d.hasDarkLines && invert == nil, "dark lines inverted")
		addAdjustment(!d.isOpacity && !d.hasDarkLines && !d.hasBlackPaper, "background set to black")
		addAdjustment(d.hasColor, "colors removed")
		switch isClean := !d.isNoisy && !d.hasLinesAtPadding(frame) && (imageBounds.In(frame) || !d.hasFaintMarks()); {
		case isClean && d.needsNoRedrawing(frame.Dx(), 1):
			plane = cropPlane(d.contrast, frame, 0, 1)
		case isClean && d.needsNoRedrawing(frame.Dx(), 1/d.peak):
			plane, adjustments = cropPlane(d.contrast, frame, 0, d.peak), append(adjustments, "contrast stretched")
		default:
			addAdjustment(d.hasFaintMarks(), "faint lines or fills removed")
			plane, adjustments = d.redrawLines(frame), append(adjustments, fmt.Sprintf("lines redrawn at the training width of %v units", d.trainingWidths.getTypical()))
		}
	}
	for i := 0; isInverted && i < len(plane.Pix); i++ {
		plane.Pix[i] = 1 - plane.Pix[i]
	}
	return plane, adjustments
}

// hasLinesAtPadding reports whether a line reaches an edge of the image beyond which frame extends.
func (d *Drawing) hasLinesAtPadding(frame image.Rectangle) bool {
	bounds := getBounds(d.lines)
	return frame.Min.X < 0 && bounds.Min.X == 0 || frame.Max.X > d.size.X && bounds.Max.X == d.size.X ||
		frame.Min.Y < 0 && bounds.Min.Y == 0 || frame.Max.Y > d.size.Y && bounds.Max.Y == d.size.Y
}
