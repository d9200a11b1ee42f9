// Package index reads a table that has a row for each stimulus.
package index

import (
	"cmp"
	"fmt"
	"image"
	"maps"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"

	"xilab/internal/imageio"
	"xilab/internal/validate"
	"xilab/stats/table"
	"xilab/stimuli"
	"xilab/stimuli/dots"
)

// DotColumns hold the coordinates of each dot's top left pixel.
var DotColumns = []string{"fix_x", "fix_y", "cue_x", "cue_y"}

// standardColumns are the targets of the setting rename.
var standardColumns = append([]string{"file", "image_id", "dot", "same"}, DotColumns...)

// Index is a table with a row for each stimulus.
type Index struct {
	*table.Table
	Path    string
	Aliases map[string]string // from a standard column name to the name in the file

	Files              []*File // in the order of their first rows
	HasDots, IsLabeled bool
	classNames         []string // indexed by label
}

// File is an image and the rows that name it. Their dots are in its pixels.
type File struct {
	Name, Path string
	Size       image.Point
	Trials     []stimuli.Trial
}

// ValidateRename checks that each value of rename is a standard column name.
func ValidateRename(rename map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(rename)) {
		if err := validate.OneOf("index column", rename[name], standardColumns...); err != nil {
			return err
		}
	}
	return nil
}

// Open reads the table at path, without interpreting its columns.
func Open(path string) (*Index, error) {
	rows, err := table.ReadFile(path)
	if err == nil && rows.Len() == 0 {
		err = fmt.Errorf("%s has no rows", path)
	}
	return &Index{Table: rows, Path: path, Aliases: map[string]string{}}, err
}

// Read opens the index at path and checks that each row's image exists and contains its dots. File names are relative
// to directory or, if that is empty, to the index. labelColumn, if not empty, names the column of classes.
func Read(path, directory, labelColumn string, rename map[string]string) (*Index, error) {
	x, err := Open(path)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(rename)) {
		if _, err := x.Column(name); err != nil {
			return nil, err
		}
		x.Aliases[rename[name]] = name
	}
	trials := make([]stimuli.Trial, x.Len())
	if err := cmp.Or(x.readDots(trials), x.ReadLabels(trials, labelColumn)); err != nil {
		return nil, err
	}
	return x, x.readFiles(trials, cmp.Or(directory, filepath.Dir(path)))
}

// ListFiles returns an index of the images at paths, with no table.
func ListFiles(paths ...string) (*Index, error) {
	x := &Index{}
	for _, path := range paths {
		size, err := imageio.ReadImageSize(path)
		if err != nil {
			return nil, err
		}
		x.Files = append(x.Files, &File{Name: filepath.Base(path), Path: path, Size: size})
	}
	return x, nil
}

var separatorRemover = strings.NewReplacer("_", "", " ", "", "-", "", ".", "")

// ResolveName returns the file's name for the standard column name: its alias, or a variant spelling such as "Fix X".
func (x *Index) ResolveName(name string) string {
	if x.Aliases[name] != "" || x.Has(name) {
		return cmp.Or(x.Aliases[name], name)
	}
	for _, candidate := range x.Names() {
		if strings.EqualFold(separatorRemover.Replace(candidate), separatorRemover.Replace(name)) {
			return candidate
		}
	}
	return name
}

// HasStandardColumn reports whether the table has the column ResolveName(name).
func (x *Index) HasStandardColumn(name string) bool { return x.Has(x.ResolveName(name)) }

// readNumbers returns the standard column name, which must have a number in every row.
func (x *Index) readNumbers(name string) ([]float64, error) {
	values, err := x.Floats(x.ResolveName(name))
	if row := slices.IndexFunc(values, math.IsNaN); err == nil && row >= 0 {
		return nil, fmt.Errorf("%s: %s is missing", x.Origin(row), x.ResolveName(name))
	}
	return values, err
}

func (x *Index) readDots(trials []stimuli.Trial) (err error) {
	if x.HasDots = slices.ContainsFunc(DotColumns, x.HasStandardColumn); !x.HasDots {
		return nil
	}
	var coordinates [4][]float64
	for i, name := range DotColumns {
		if coordinates[i], err = x.readNumbers(name); err != nil {
			return err
		}
	}
	sides := slices.Repeat([]float64{1}, len(trials))
	if x.HasStandardColumn("dot") {
		if sides, err = x.readNumbers("dot"); err != nil {
			return err
		}
	}
	for row, side := range sides {
		if err := validate.Range("dot", side, 1, imageio.MaxSide); err != nil {
			return fmt.Errorf("%s: %w", x.Origin(row), err)
		}
		trials[row].Dots = []stimuli.Dot{{X: coordinates[0][row], Y: coordinates[1][row], Side: side},
			{X: coordinates[2][row], Y: coordinates[3][row], Side: side}}
	}
	return nil
}

// ReadLabels labels trials from labelColumn, whose text values are numbered from 0 in alphabetical order.
// If labelColumn is empty, it uses the Boolean column "same", if there is one.
func (x *Index) ReadLabels(trials []stimuli.Trial, labelColumn string) error {
	if x.IsLabeled = labelColumn != "" || x.HasStandardColumn("same"); !x.IsLabeled {
		return nil
	}
	column, err := x.Column(cmp.Or(labelColumn, x.ResolveName("same")))
	if err != nil {
		return err
	}
	maxLabel, expected := 1.0, "1, 0, true or false"
	var codes []int
	if labelColumn != "" {
		maxLabel, expected = math.MaxInt16, "text or an integer from 0"
		if column.Kind() == table.Text {
			if codes, _, err = x.Codes(labelColumn); err != nil {
				return err
			}
		}
	}
	for row := range trials {
		label := column.Float(row)
		if codes != nil {
			label = float64(codes[row])
		}
		if !(0 <= label && label <= maxLabel && label == math.Trunc(label)) {
			return fmt.Errorf("%s: %s is %q; it must be %s", x.Origin(row), column.Name(), column.Text(row), expected)
		}
		trials[row].Label, trials[row].IsLabeled = int(label), true
		if labelColumn != "" {
			x.classNames = append(x.classNames, make([]string, max(0, int(label)+1-len(x.classNames)))...)
			x.classNames[int(label)] = column.Label(row)
		}
	}
	return nil
}

// readFiles groups trials by the image that their rows name, and reads the size of each image.
func (x *Index) readFiles(trials []stimuli.Trial, directory string) error {
	columnName := "file"
	if !x.HasStandardColumn("file") && x.HasStandardColumn("image_id") {
		columnName = "image_id"
	}
	column, err := x.Column(x.ResolveName(columnName))
	if err != nil {
		return err
	}
	filesByPath := map[string]*File{}
	for row, trial := range trials {
		name := strings.TrimSpace(column.Text(row))
		if name == "" {
			return fmt.Errorf("%s: %s is missing", x.Origin(row), column.Name())
		}
		if columnName == "image_id" {
			name = fmt.Sprintf("%012s.png", column.Label(row)) // as COCO names its masks
		}
		path := filepath.FromSlash(strings.ReplaceAll(name, `\`, "/"))
		if !filepath.IsAbs(path) {
			path = filepath.Join(directory, path)
		}
		file := filesByPath[path]
		if file == nil {
			file = &File{Name: name, Path: path}
			if file.Size, err = imageio.ReadImageSize(path); err != nil {
				return fmt.Errorf("%s: %w", x.Origin(row), err)
			}
			filesByPath[path], x.Files = file, append(x.Files, file)
		}
		if err := cmp.Or(validatePixelCoordinates(trial.Dots), ValidateDots(trial.Dots, file.Size)); err != nil {
			return fmt.Errorf("%s: %w", x.Origin(row), err)
		}
		trial.Row = row + 1
		file.Trials = append(file.Trials, trial)
	}
	return nil
}

// validatePixelCoordinates returns an error if the fixation and the cue are on one pixel, or are given as fractions of the image size.
func validatePixelCoordinates(pair []stimuli.Dot) error {
	if pair == nil {
		return nil
	}
	fixation, cue := pair[0], pair[1]
	coordinates := []float64{fixation.X, fixation.Y, cue.X, cue.Y}
	isFraction := func(coordinate float64) bool { return coordinate != math.Trunc(coordinate) }
	if slices.Min(coordinates) >= -1 && slices.Max(coordinates) <= 1 && slices.ContainsFunc(coordinates, isFraction) {
		return fmt.Errorf("the dots at (%v, %v) and (%v, %v) are fractions of the image size; coordinates must be in pixels, from the top left",
			fixation.X, fixation.Y, cue.X, cue.Y)
	}
	if math.Floor(fixation.X) == math.Floor(cue.X) && math.Floor(fixation.Y) == math.Floor(cue.Y) {
		return fmt.Errorf("the fixation and the cue coincide, at the pixel (%v, %v)", math.Floor(cue.X), math.Floor(cue.Y))
	}
	return nil
}

// ValidateDots returns an error unless the fixation and the cue lie entirely within an image of the given size.
func ValidateDots(pair []stimuli.Dot, size image.Point) error {
	for i, dot := range pair {
		if !(dot.X >= 0 && dot.Y >= 0 && math.Floor(dot.X)+dot.Side <= float64(size.X) && math.Floor(dot.Y)+dot.Side <= float64(size.Y)) {
			return fmt.Errorf("the %s at (%v, %v) is off the canvas of %d x %d pixels, which are counted from 0",
				[]string{"fixation", "cue"}[i], dot.X, dot.Y, size.X, size.Y)
		}
	}
	return nil
}

// NewDataset returns a dataset in which readScene makes one scene from each file.
func (x *Index) NewDataset(requestedCount int, readScene func(*File) (*stimuli.Scene, error)) *stimuli.Dataset {
	dataset := &stimuli.Dataset{
		GetScene:       func(i int, _ *rand.Rand) (*stimuli.Scene, error) { return readScene(x.Files[i]) },
		RequestedCount: requestedCount, AvailableCount: len(x.Files), IsLabeled: x.IsLabeled, ClassNames: x.classNames, Index: x.Table,
	}
	if x.HasDots {
		dataset.DefaultSampler = dots.NewGivenSampler()
	}
	if x.Path != "" {
		dataset.Files = []string{x.Path}
	}
	for _, file := range x.Files {
		dataset.Files = append(dataset.Files, file.Path)
	}
	return dataset
}
