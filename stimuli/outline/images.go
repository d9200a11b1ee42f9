package outline

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"xilab/internal/imageio"
	"xilab/stimuli"
	"xilab/stimuli/dots"
	"xilab/stimuli/geom"
	"xilab/stimuli/internal/index"
	"xilab/stimuli/outline/internal/linedrawing"
)

// maxNativeCanvasSize is the longest side of an image whose pixels are used as units. A longer side is scaled down to it.
const maxNativeCanvasSize = 1024

// maxRetainedSide limits the size of the plane that the scene of a single file keeps in memory.
const maxRetainedSide = 2048

// Images is a source of image files, in grayscale. If the stimuli have dots, line drawings are converted to the convention of the
// grouping models: white lines of the training width on a black square. For placing dots, each dark region is an object.
type Images struct {
	// Index is a table with a row for each stimulus. Its columns are file (relative to the index) and, if there are dots,
	// fix_x, fix_y, cue_x and cue_y in the image's pixels. The columns dot (the side of the dots) and same are optional.
	Index string `json:"index,omitempty" jsonschema:"format=path"`
	// File is a single image, instead of an index.
	File string `json:"file,omitempty" jsonschema:"format=path"`
	// Rename maps the index's column names to those above.
	Rename map[string]string `json:"rename,omitempty"`
	// Label is the column that holds each stimulus's class, if that is not "same".
	Label string `json:"label,omitempty"`
	// Count is the number of images to accept. The default is all.
	Count int `json:"count,omitempty"`
	// Canvas is the side of a square canvas. By default a unit is a pixel.
	Canvas int `json:"canvas,omitempty"`
	// Invert, if set, determines whether light and dark are swapped. By default the preparation swaps them if the lines are dark.
	Invert *bool `json:"invert,omitempty"`
	// Prepare converts line drawings to the models' convention. The default is true if the stimuli have dots and Label is empty.
	Prepare *bool `json:"prepare,omitempty"`
	// Line is the width, or the range of widths, that the preparation gives the lines, where the image's side is 150.
	// The default is the range that the model was trained on.
	Line stimuli.Constraint `json:"line,omitzero"`
}

func (m *Images) getLineWidthRange() stimuli.Interval {
	return m.Line.WithDefaults(DefaultLineWidths.Min, DefaultLineWidths.Max)
}

// Task returns ImageTask.
func (*Images) Task() *stimuli.Task { return ImageTask }

// Describe implements stimuli.Source.
func (*Images) Describe() string { return "grayscale images" }

// Validate checks the settings.
func (m *Images) Validate() error {
	if (m.Index == "") == (m.File == "") {
		return errors.New("images needs either an index or a file")
	}
	if m.Index == "" && (m.Label != "" || m.Rename != nil) {
		return errors.New("label and rename need an index")
	}
	return cmp.Or(stimuli.ValidateCount(m.Count), stimuli.ValidateCanvas(m.Canvas), index.ValidateRename(m.Rename),
		m.getLineWidthRange().ValidateRange("line", stimuli.MinLineWidth, stimuli.MaxLineWidth))
}

// Open implements stimuli.Source.
func (m *Images) Open(options stimuli.OpenOptions) (_ *stimuli.Dataset, err error) {
	var rows *index.Index
	if m.Index != "" {
		rows, err = index.Read(m.Index, "", m.Label, m.Rename)
	} else {
		rows, err = index.ListFiles(m.File)
	}
	if err != nil {
		return nil, err
	}
	reader := &imageReader{Images: *m, sharedFrames: map[image.Point]*sharedFrame{}}
	reader.Prepare = cmp.Or(m.Prepare, new((options.HasSampler || rows.HasDots) && m.Label == ""))
	for _, file := range rows.Files {
		if reader.sharedFrames[file.Size] == nil {
			reader.sharedFrames[file.Size] = &sharedFrame{}
		}
		reader.sharedFrames[file.Size].files = append(reader.sharedFrames[file.Size].files, file)
	}
	dataset := rows.NewDataset(m.Count, func(file *index.File) (*stimuli.Scene, error) {
		return cacheSingleFileScene(&reader.Images, m.File, func() (*stimuli.Scene, error) { return reader.readScene(file) })
	})
	dataset.GivenDotsNeedLabels = true
	return dataset, nil
}

// imageReader makes the scenes of Images whose Prepare is not nil.
type imageReader struct {
	Images
	sharedFrames map[image.Point]*sharedFrame // by image size
	latest       atomic.Pointer[filePlane]    // the plane that was read last, which a layout and a rendering usually need next
}

type filePlane struct {
	file  *index.File
	plane geom.Plane
}

// analyzeFile reads and analyzes the line drawing in file.
func (m *Images) analyzeFile(file *index.File) (*linedrawing.Drawing, error) {
	img, err := imageio.ReadImage(file.Path)
	if err != nil {
		return nil, err
	}
	var dotPixels []image.Rectangle
	for _, trial := range file.Trials {
		for _, dot := range trial.Dots {
			dotPixels = append(dotPixels, image.Rect(int(dot.X), int(dot.Y), int(dot.X+dot.Side), int(dot.Y+dot.Side)))
		}
	}
	drawing, err := linedrawing.Analyze(img, dotPixels, linedrawing.WidthRange(m.getLineWidthRange()))
	if err != nil {
		return nil, &PreparationError{file.Path, err}
	}
	return drawing, nil
}

// PreparationError reports an image that cannot be prepared, because it is not a line drawing.
type PreparationError struct {
	Path string
	Err  error
}

func (e *PreparationError) Error() string {
	advice := "to show it unchanged, use --no-prepare, or prepare: false in an experiment file"
	if errors.Is(e.Err, linedrawing.ErrFilled) {
		advice = "to outline them, use the source masks (in xilab map, --mask); " + advice
	}
	return fmt.Sprintf("%s: %v; %s", e.Path, e.Err, advice)
}

func (e *PreparationError) Unwrap() error { return e.Err }

// sharedFrame is the frame of all the files of one size. It is chosen on first use.
type sharedFrame struct {
	files []*index.File
	once  sync.Once
	frame image.Rectangle
	err   error
}

// chooseSharedFrame returns the frame of files, which have one size. analyzed is the drawing of analyzedFile, which is not read again.
func (m *Images) chooseSharedFrame(files []*index.File, analyzedFile *index.File, analyzed *linedrawing.Drawing) (frame image.Rectangle, err error) {
	var summaries []linedrawing.Summary
	for _, file := range files {
		drawing := analyzed
		if file != analyzedFile {
			if drawing, err = m.analyzeFile(file); err != nil {
				return image.Rectangle{}, err
			}
		}
		summaries = append(summaries, drawing.Summary)
		if frame = linedrawing.ChooseFrame(summaries...); frame.Dx() == max(file.Size.X, file.Size.Y) {
			break // the frame holds the whole image, whatever the other files show
		}
	}
	return frame, nil
}

// framedImage is the part of an image that a scene shows.
type framedImage struct {
	plane         geom.Plane
	frame         image.Rectangle // that plane covers, in the image's pixels; it may exceed the image
	adjustments   []string
	isLineDrawing bool // it was prepared, and is not a maze
}

func (r *imageReader) readFramedImage(file *index.File) (result framedImage, err error) {
	if !*r.Prepare {
		img, err := imageio.ReadImage(file.Path)
		if err != nil {
			return result, err
		}
		return framedImage{plane: geom.ConvertToPlane(img, r.Invert != nil && *r.Invert), frame: image.Rectangle{Max: file.Size}}, nil
	}
	drawing, err := r.analyzeFile(file)
	if err != nil {
		return result, err
	}
	if result.frame = linedrawing.ChooseFrame(drawing.Summary); r.Index != "" && drawing.IsCroppable() {
		shared := r.sharedFrames[file.Size]
		shared.once.Do(func() { shared.frame, shared.err = r.chooseSharedFrame(shared.files, file, drawing) })
		if shared.err != nil {
			return result, shared.err
		}
		result.frame = shared.frame
	}
	result.plane, result.adjustments = drawing.Convert(result.frame, r.Invert)
	result.isLineDrawing = !drawing.IsMaze()
	return result, nil
}

// getCanvasSize returns the width and height, in units, of the canvas of img.
func (r *imageReader) getCanvasSize(img framedImage) (width, height int) {
	width, height = img.frame.Dx(), img.frame.Dy()
	switch longerSide := max(width, height); {
	case r.Canvas != 0:
		return r.Canvas, r.Canvas
	case longerSide > maxNativeCanvasSize:
		return max(1, width*maxNativeCanvasSize/longerSide), max(1, height*maxNativeCanvasSize/longerSide)
	case longerSide < stimuli.DefaultCanvasSize && img.plane.Width != width: // redrawn; a dot of one pixel would be too large for the models
		return stimuli.DefaultCanvasSize, stimuli.DefaultCanvasSize
	}
	return width, height
}

func (r *imageReader) readScene(file *index.File) (*stimuli.Scene, error) {
	img, err := r.readFramedImage(file) // an invalid file fails now, before any model runs
	if err != nil {
		return nil, err
	}
	plane, renderer := img.plane, &raster{frame: img.frame}
	renderer.width, renderer.height = r.getCanvasSize(img)
	if r.File != "" && *r.Prepare && plane.Width > maxRetainedSide {
		plane = plane.Resize(maxRetainedSide, maxRetainedSide, geom.Area)
	}
	if r.File != "" && len(plane.Pix) <= maxRetainedSide*maxRetainedSide {
		renderer.getPlane = func() (geom.Plane, error) { return clonePlane(plane), nil }
	} else { // reading the file for each rendering keeps the memory of a large set small
		r.latest.Store(&filePlane{file, img.plane})
		renderer.getPlane = func() (geom.Plane, error) { return r.getPlane(file) }
	}
	scene := &stimuli.Scene{Name: file.Name, Width: renderer.width, Height: renderer.height, Renderer: renderer, Adjustments: img.adjustments}
	hasLargeDots := false
	for _, trial := range file.Trials {
		trial.Dots = stimuli.MapDots(trial.Dots, func(dot stimuli.Dot) stimuli.Dot {
			converted := renderer.convertDot(dot)
			// The grouping models are trained on dots of 1/150 of the side, and misclassify larger ones.
			if maxSide := float64(scene.Width) / stimuli.DefaultCanvasSize; img.isLineDrawing && converted.Side > maxSide {
				hasLargeDots = hasLargeDots || dot.Side > 1
				return stimuli.Dot{X: converted.Center().X - maxSide/2, Y: converted.Center().Y - maxSide/2, Side: maxSide}
			}
			return converted
		})
		scene.Trials = append(scene.Trials, trial)
	}
	if hasLargeDots {
		scene.Adjustments = append(scene.Adjustments, "dots reduced to the training size")
	}
	return scene, nil
}

// getPlane returns a plane of file that the caller may modify.
func (r *imageReader) getPlane(file *index.File) (geom.Plane, error) {
	latest := r.latest.Load()
	if latest.file != file {
		img, err := r.readFramedImage(file)
		if err != nil {
			return geom.Plane{}, err
		}
		latest = &filePlane{file, img.plane}
		r.latest.Store(latest)
	}
	return clonePlane(latest.plane), nil
}

func clonePlane(p geom.Plane) geom.Plane {
	p.Pix = slices.Clone(p.Pix)
	return p
}

// LocatePixel returns the unit of the canvas that shows pixel of the image m.File, in a design with dots.
func (m *Images) LocatePixel(pixel image.Point) (image.Point, error) {
	dataset, err := m.Open(stimuli.OpenOptions{HasSampler: true})
	if err != nil {
		return pixel, err
	}
	scene, err := dataset.GetScene(0, nil)
	if err != nil {
		return pixel, err
	}
	r := scene.Renderer.(*raster)
	if !pixel.In(r.frame) {
		return pixel, fmt.Errorf("the pixel %v is outside the part of %s that the model sees, from %v to %v", pixel, m.File, r.frame.Min, r.frame.Max)
	}
	center := r.convertDot(stimuli.Dot{X: float64(pixel.X), Y: float64(pixel.Y), Side: 1}).Center()
	return image.Pt(int(math.Floor(center.X)), int(math.Floor(center.Y))), nil
}

// raster is the renderer of the scenes of ImageTask.
type raster struct {
	getPlane      func() (geom.Plane, error)
	frame         image.Rectangle // the part of the image that the canvas shows; it may exceed the image
	width, height int             // of the canvas
}

// convertDot converts dot from the image's pixels to units.
func (r *raster) convertDot(dot stimuli.Dot) stimuli.Dot {
	scaleX, scaleY := float64(r.width)/float64(r.frame.Dx()), float64(r.height)/float64(r.frame.Dy())
	center, side := dot.Center().Sub(geom.Pt(float64(r.frame.Min.X), float64(r.frame.Min.Y))), max(1, dot.Side*min(scaleX, scaleY))
	return stimuli.Dot{X: min(center.X*scaleX, float64(r.width)-side/2) - side/2, Y: min(center.Y*scaleY, float64(r.height)-side/2) - side/2, Side: side}
}

func (r *raster) Render(_, _ int) (geom.Plane, error) { return r.getPlane() }

// BuildLayout marks as free the units that overlap no pixel of at least half white, so that downsampling opens no line.
func (r *raster) BuildLayout() (*dots.Layout, error) {
	plane, err := r.getPlane()
	if err != nil {
		return nil, err
	}
	for i, level := range plane.Pix {
		plane.Pix[i] = float32(geom.Indicator(level >= 0.5))
	}
	layout := dots.NewLayout(plane.Resize(r.width, r.height, geom.Area).MaskBelow(1e-4))
	if background, ok := findBackgroundComponent(layout); ok {
		layout.PassiveObjects = []int{background}
	}
	return layout, nil
}

// findBackgroundComponent returns the component that has over half of the border, provided that some other component is large enough to be an object.
func findBackgroundComponent(layout *dots.Layout) (background int, ok bool) {
	width, height, borderCounts := layout.Free.Width, layout.Free.Height, make([]int, len(layout.ComponentAreas))
	for x := range width {
		borderCounts[layout.Components[x]]++
		borderCounts[layout.Components[(height-1)*width+x]]++
	}
	for y := range height {
		borderCounts[layout.Components[y*width]]++
		borderCounts[layout.Components[y*width+width-1]]++
	}
	background = slices.IndexFunc(borderCounts, func(count int) bool { return count > width+height })
	for component, area := range layout.ComponentAreas {
		if background > 0 && component != background && area >= dots.MinObjectArea {
			return background, true
		}
	}
	return 0, false
}
