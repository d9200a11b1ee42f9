package outline

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"

	"xilab/internal/imageio"
	"xilab/internal/validate"
	"xilab/stimuli"
	"xilab/stimuli/dots"
	"xilab/stimuli/geom"
	"xilab/stimuli/internal/fifo"
	"xilab/stimuli/internal/index"
	"xilab/stimuli/outline/internal/coco"
)

// COCO is a source of outlines from a COCO file: COCO Dots, instances, results or panoptic. The trials of COCO Dots are its given dots.
type COCO struct {
	// File is the JSON file.
	File string `json:"file" jsonschema:"format=path"`
	// MaskDirectory holds the masks of a panoptic file. The default is File without ".json".
	MaskDirectory string `json:"folder,omitempty" jsonschema:"format=path"`
	// Image is the id of the one image to use. The default is all.
	Image string `json:"image,omitempty"`
	// Count is the number of outlines to accept. The default is all.
	Count int `json:"count,omitempty"`
	// Canvas is the side of the canvas, 150 by default.
	Canvas int `json:"canvas,omitempty"`
}

func (c *COCO) getMaskDirectory() string {
	return cmp.Or(c.MaskDirectory, strings.TrimSuffix(c.File, filepath.Ext(c.File)))
}

// Task returns Task.
func (*COCO) Task() *stimuli.Task { return Task }

// Describe implements stimuli.Source.
func (*COCO) Describe() string {
	return "outline drawings of the objects in COCO annotations (Lin et al., 2014)"
}

// Validate checks the settings.
func (c *COCO) Validate() error {
	if c.File == "" {
		return errors.New("coco needs a file")
	}
	return cmp.Or(stimuli.ValidateCount(c.Count), stimuli.ValidateCanvas(c.Canvas))
}

// cocoFiles avoids scanning a large file again for each design that names it.
var cocoFiles = fifo.NewCache[string, *coco.File]()

// Open implements stimuli.Source.
func (c *COCO) Open(stimuli.OpenOptions) (*stimuli.Dataset, error) {
	key, err := getFileKey(c.File)
	if err != nil {
		return nil, err
	}
	file, err := cocoFiles.Get(key, func() (*coco.File, error) { return coco.Open(c.File) })
	if err != nil {
		return nil, err
	}
	images := file.Images
	if c.Image != "" {
		i := slices.IndexFunc(images, func(img *coco.Image) bool { return string(img.ID) == c.Image })
		if i < 0 {
			return nil, fmt.Errorf("image %s has no annotations in %s, whose first id is %s", c.Image, c.File, images[0].ID)
		}
		images = images[i : i+1]
	}
	masks, _, _ := listMaskFiles(c.getMaskDirectory()) // most files need no masks, and readScene reports a missing one
	dataset := &stimuli.Dataset{RequestedCount: c.Count, AvailableCount: len(images), Files: append([]string{c.File}, masks...)}
	if file.HasTrials {
		dataset.DefaultSampler = dots.NewGivenSampler()
	}
	if file.UnannotatedImageCount > 0 && c.Image == "" {
		dataset.Omitted = map[string]int{"images with no annotations": file.UnannotatedImageCount}
	}
	dataset.GetScene = func(i int, _ *rand.Rand) (*stimuli.Scene, error) {
		scene, err := c.readScene(file, images[i])
		if err != nil {
			return nil, fmt.Errorf("%s: image %s: %w", c.File, images[i].ID, err)
		}
		return scene, nil
	}
	return dataset, nil
}

func (c *COCO) readScene(file *coco.File, img *coco.Image) (*stimuli.Scene, error) {
	annotations, err := file.ReadAnnotations(img)
	if err != nil {
		return nil, err
	}
	size, err := c.findImageSize(img, annotations)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(imageio.ValidateSize(size.X, size.Y), validate.Range("the number of annotations", len(annotations), 1, maxObjectCount)); err != nil {
		return nil, err
	}
	builder := newSceneBuilder(string(img.ID), size, c.Canvas)
	switch {
	case !slices.ContainsFunc(annotations, func(a coco.Annotation) bool { return a.Segments != nil }):
		err = addInstances(builder, file, annotations)
	case len(annotations) > 1:
		err = fmt.Errorf("it has %d annotations, but a panoptic file has one for each image", len(annotations))
	default:
		err = c.addSegments(builder, file, annotations[0])
	}
	if err != nil {
		return nil, err
	}
	for _, trial := range img.Trials {
		pair := []stimuli.Dot{{X: trial.Fixation[0], Y: trial.Fixation[1], Side: 1}, {X: trial.Cue[0], Y: trial.Cue[1], Side: 1}}
		if err := index.ValidateDots(pair, size); err != nil {
			return nil, fmt.Errorf("trial %d: %w", trial.Number, err)
		}
		builder.addTrial(stimuli.Trial{Dots: pair, Label: int(geom.Indicator(bool(*trial.Same))), IsLabeled: true, Row: trial.Number})
	}
	return builder.scene, nil
}

// findImageSize returns the size that the file lists for img, or else that of a run-length encoding or a panoptic mask among annotations.
func (c *COCO) findImageSize(img *coco.Image, annotations []coco.Annotation) (image.Point, error) {
	if img.Width != 0 || img.Height != 0 {
		return image.Pt(img.Width, img.Height), nil
	}
	for _, annotation := range annotations {
		if annotation.Segmentation.Runs != nil {
			return image.Pt(annotation.Segmentation.Width, annotation.Segmentation.Height), nil
		}
		if annotation.Segments != nil && annotation.FileName != "" {
			return imageio.ReadImageSize(filepath.Join(c.getMaskDirectory(), annotation.FileName))
		}
	}
	return image.Point{}, errors.New("it is not listed under images with a width and a height")
}

// addInstances adds the things among annotations. Instances have no depth, so they are
// ordered by their number of pixels: with the largest at the back, a cup stays visible on its table.
func addInstances(builder sceneBuilder, file *coco.File, annotations []coco.Annotation) error {
	type instance struct {
		rings      []geom.Ring
		pixelCount int
		isCrowd    bool
	}
	var instances []instance
	for i, annotation := range annotations {
		name := "annotation " + cmp.Or(string(annotation.ID), fmt.Sprintf("number %d of the image", i+1))
		isThing, err := file.IsThing(annotation.Category)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		} else if !isThing {
			continue
		}
		mask, degenerateCount, err := annotation.Segmentation.Rasterize(builder.imageSize.X, builder.imageSize.Y)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if degenerateCount > 0 {
			builder.scene.Omitted["polygon parts with under three points"] += degenerateCount
		}
		instances = append(instances, instance{mask.Trace(traceTolerance), mask.CountPixels(), file.IsCrowd(annotation)})
	}
	slices.SortStableFunc(instances, func(a, b instance) int { return b.pixelCount - a.pixelCount })
	for _, instance := range instances {
		builder.addObject(instance.rings, instance.isCrowd)
	}
	return nil
}

// addSegments adds the things of a panoptic annotation in file order, from their contours or else from its mask.
func (c *COCO) addSegments(builder sceneBuilder, file *coco.File, annotation coco.Annotation) error {
	var mask *labelMask
	var labels []int64 // by segment
	for i, segment := range annotation.Segments {
		isThing, err := file.IsThing(segment.Category)
		if err != nil {
			return fmt.Errorf("segment %s: %w", segment.ID, err)
		} else if !isThing {
			continue
		}
		if segment.Contours != nil {
			rings, err := segment.GetContourRings(builder.imageSize.X, builder.imageSize.Y)
			if err != nil {
				return fmt.Errorf("segment %s: %w", segment.ID, err)
			}
			builder.addObject(rings, bool(segment.Crowd))
			continue
		}
		if mask == nil {
			if mask, labels, err = c.readPanopticMask(annotation, builder.imageSize); err != nil {
				return err
			}
		}
		builder.addObject(mask.traceObject(labels[i]), bool(segment.Crowd))
	}
	return nil
}

// readPanopticMask returns the mask of annotation and the label of each of its segments. The ids in the two must correspond one to one.
func (c *COCO) readPanopticMask(annotation coco.Annotation, size image.Point) (mask *labelMask, labels []int64, err error) {
	if mask, err = readLabelMask(filepath.Join(c.getMaskDirectory(), annotation.FileName)); err != nil {
		return nil, nil, fmt.Errorf("%w (folder sets the directory of the masks)", err)
	}
	if mask.Size != size {
		return nil, nil, fmt.Errorf("its width and height are %v, but those of its mask %s are %v", size, annotation.FileName, mask.Size)
	}
	getColorID := func(label int64) coco.ID {
		c := mask.GetColor(label)
		return coco.ID(fmt.Sprint(int(c.R) | int(c.G)<<8 | int(c.B)<<16))
	}
	for _, segment := range annotation.Segments {
		// An id is R + 256 G + 65536 B, or else the value of a single-channel mask.
		i := slices.IndexFunc(mask.distinctLabels, func(label int64) bool { return getColorID(label) == segment.ID })
		if i < 0 && mask.IsNumeric {
			i = slices.IndexFunc(mask.distinctLabels, func(label int64) bool { return coco.ID(fmt.Sprint(label)) == segment.ID })
		}
		if i < 0 {
			return nil, nil, fmt.Errorf("segments_info has the id %s, but no pixel of %s does", segment.ID, annotation.FileName)
		} else if slices.Contains(labels, mask.distinctLabels[i]) {
			return nil, nil, fmt.Errorf("segments_info has the id %s twice", segment.ID)
		}
		labels = append(labels, mask.distinctLabels[i])
	}
	for _, label := range mask.distinctLabels {
		if id := getColorID(label); label > 0 && !slices.Contains(labels, label) && (id != "0" || mask.Palette == nil) {
			return nil, nil, fmt.Errorf("%s has pixels with the value %s, but segments_info has no such id", annotation.FileName, mask.formatLabel(label))
		}
	}
	return mask, labels, nil
}
