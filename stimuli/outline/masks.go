package outline

import (
	"cmp"
	"errors"
	"fmt"
	"image/color"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"xilab/internal/imageio"
	"xilab/internal/validate"
	"xilab/stimuli"
	"xilab/stimuli/geom"
	"xilab/stimuli/internal/index"
)

// maskSampleSize is the number of masks, from the first, that are read to learn or check the background of a dataset.
const maskSampleSize = 20

// Masks is a source of outlines from images in which each object has one label: a palette index, a gray value or a color.
// They are drawn like those of COCO.
type Masks struct {
	// Directory holds the masks. Without an index, every PNG, TIFF, BMP and GIF file in it is used, in order of name.
	Directory string `json:"folder,omitempty" jsonschema:"format=path"`
	// File is a single mask, instead of a directory or an index.
	File string `json:"file,omitempty" jsonschema:"format=path"`
	// Index is a table as for Images, with dots in the masks' pixels. Instead of file it
	// may have image_id, which names a mask as COCO does: 776 is 000000000776.png.
	Index string `json:"index,omitempty" jsonschema:"format=path"`
	// Rename maps the index's column names to the standard ones.
	Rename map[string]string `json:"rename,omitempty"`
	// Touched outlines only the objects on which some dot of the mask's rows lies.
	Touched bool `json:"touched,omitempty"`
	// Count is the number of outlines to accept. The default is all.
	Count int `json:"count,omitempty"`
	// Canvas is the side of the canvas, 150 by default.
	Canvas int `json:"canvas,omitempty"`
	// Background lists the values that are not objects: integer labels, "#rrggbb", "black", "white" or "none". By default they are inferred.
	Background []string `json:"background,omitempty"`
}

// Task returns Task.
func (*Masks) Task() *stimuli.Task { return Task }

// Describe implements stimuli.Source.
func (*Masks) Describe() string { return "outline drawings of segmentation masks" }

// Validate checks the settings.
func (m *Masks) Validate() error {
	if (m.Directory == "" && m.Index == "") == (m.File == "") {
		return errors.New("masks needs a folder or an index, or else a file")
	}
	if m.Index == "" && (m.Touched || m.Rename != nil) {
		return errors.New("touched and rename need an index")
	}
	return cmp.Or(stimuli.ValidateCount(m.Count), stimuli.ValidateCanvas(m.Canvas), index.ValidateRename(m.Rename), validateBackground(m.Background))
}

// Open implements stimuli.Source.
func (m *Masks) Open(stimuli.OpenOptions) (*stimuli.Dataset, error) {
	rows, skippedCount, err := m.readIndex()
	if err != nil {
		return nil, err
	}
	if m.Touched && !rows.HasDots {
		return nil, fmt.Errorf("touched needs dots, but %s has no columns %s", m.Index, strings.Join(index.DotColumns, ", "))
	}
	sample := rows.Files[:min(len(rows.Files), maskSampleSize)]
	if err := m.validateBackgroundOccurs(sample); err != nil {
		return nil, err
	}
	getDatasetBackground := sync.OnceValues(func() (color.NRGBA, bool) { return detectDatasetBackground(sample) })
	dataset := rows.NewDataset(m.Count, func(file *index.File) (*stimuli.Scene, error) {
		return cacheSingleFileScene(m, m.File, func() (*stimuli.Scene, error) { return m.readScene(file, getDatasetBackground) })
	})
	if skippedCount > 0 {
		dataset.Omitted = map[string]int{"files that are not PNG, TIFF, BMP or GIF": skippedCount}
	}
	return dataset, nil
}

// readIndex lists the masks, and counts the other entries of m.Directory.
func (m *Masks) readIndex() (rows *index.Index, skippedCount int, err error) {
	if m.Index != "" {
		rows, err = index.Read(m.Index, m.Directory, "", m.Rename)
		return rows, 0, err
	}
	paths := []string{m.File}
	if m.File == "" {
		if paths, skippedCount, err = listMaskFiles(m.Directory); err != nil {
			return nil, 0, err
		}
	}
	if len(paths) == 0 {
		return nil, 0, fmt.Errorf("%s has no PNG, TIFF, BMP or GIF files", m.Directory)
	}
	rows, err = index.ListFiles(paths...)
	return rows, skippedCount, err
}

// listMaskFiles returns the files of directory that have a lossless format, and counts its other entries that are not hidden.
func listMaskFiles(directory string) (paths []string, skippedCount int, err error) {
	entries, err := os.ReadDir(directory)
	for _, entry := range entries {
		switch {
		case imageio.IsHidden(entry.Name()):
		case slices.Contains([]string{".png", ".tif", ".tiff", ".bmp", ".gif"}, strings.ToLower(filepath.Ext(entry.Name()))):
			paths = append(paths, filepath.Join(directory, entry.Name()))
		default:
			skippedCount++
		}
	}
	return paths, skippedCount, err
}

// validateBackgroundOccurs returns an error if m.Background is declared, but matches no label in sample.
func (m *Masks) validateBackgroundOccurs(sample []*index.File) error {
	if m.Background == nil || slices.Contains(m.Background, "none") {
		return nil
	}
	for _, file := range sample {
		mask, err := readLabelMask(file.Path)
		if err != nil || slices.ContainsFunc(mask.distinctLabels, func(label int64) bool { return mask.matchesAny(label, m.Background) }) {
			return err
		}
	}
	return validate.Errorf("background", strings.Join(m.Background, ", "), ", which occurs in none of the first masks, such as %s", sample[0].Path)
}

// detectDatasetBackground returns the background color of more than half of those masks in sample that determine their own background.
func detectDatasetBackground(sample []*index.File) (background color.NRGBA, ok bool) {
	counts, totalCount := map[color.NRGBA]int{}, 0
	for _, file := range sample {
		mask, err := readLabelMask(file.Path)
		if err != nil {
			continue // readScene reports the error
		}
		if label, ok := mask.detectBackground(); ok {
			counts[mask.GetColor(label)]++
			totalCount++
		}
	}
	for c, count := range counts {
		if 2*count > totalCount {
			return c, true
		}
	}
	return background, false
}

func (m *Masks) readScene(file *index.File, getDatasetBackground func() (color.NRGBA, bool)) (*stimuli.Scene, error) {
	mask, err := readLabelMask(file.Path)
	if err != nil {
		return nil, err
	}
	if mask.Size != file.Size {
		return nil, fmt.Errorf("%s has %v pixels, but its header declares %v", file.Path, mask.Size, file.Size)
	}
	if err := mask.validateNotInterpolated(); err != nil {
		return nil, err
	}
	objects, voidLabels, err := mask.classifyLabels(m.Background, getDatasetBackground)
	if err != nil {
		return nil, err
	}
	builder, isTouched := newSceneBuilder(file.Name, mask.Size, m.Canvas), map[int64]bool{}
	for _, label := range voidLabels {
		builder.scene.Omitted["unlabeled regions with the value "+mask.formatLabel(label)]++
	}
	for _, trial := range file.Trials {
		if trial.Dots != nil {
			fixation, cue := mask.getLabel(int(trial.Dots[0].X), int(trial.Dots[0].Y)), mask.getLabel(int(trial.Dots[1].X), int(trial.Dots[1].Y))
			isTouched[fixation], isTouched[cue] = true, true
			if !trial.IsLabeled { // the mask has a higher resolution than the canvas, so it determines the label
				trial.Label, trial.IsLabeled = int(geom.Indicator(fixation == cue && slices.Contains(objects, fixation))), true
			}
		}
		builder.addTrial(trial)
	}
	for _, label := range objects {
		if !m.Touched || isTouched[label] {
			builder.addObject(mask.traceObject(label), false)
		}
	}
	return builder.scene, nil
}
