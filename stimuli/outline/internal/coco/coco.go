// Package coco reads the JSON files of COCO: instances, results, panoptic, and COCO Dots.
//
// Open records only the byte ranges of each image's annotations, so memory use does not grow with their size.
package coco

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
)

// File is an index of a COCO file.
type File struct {
	Path                  string
	Images                []*Image // those with annotations, in the order of their first annotation
	UnannotatedImageCount int
	HasTrials             bool

	isThingByCategory map[ID]bool // nil unless some category has the field isthing
	hasNonCrowd       bool        // some annotation does not have iscrowd 1
}

// ID identifies an image, an annotation or a category. In JSON it is a number or a string.
type ID string

// UnmarshalJSON stores the text of the id. The number 7.0, as pandas may write it, is 7.
func (id *ID) UnmarshalJSON(data []byte) error {
	switch {
	case data[0] == '"':
		return json.Unmarshal(data, (*string)(id))
	case data[0] == '[' || data[0] == '{':
		return fmt.Errorf("the id %.40s is not a number or a string", data)
	case string(data) != "null":
		*id = ID(bytes.TrimSuffix(data, []byte(".0")))
	}
	return nil
}

// Image is a photograph. Its size is 0 if the file does not list it.
type Image struct {
	ID            ID
	Width, Height int
	Trials        []Trial

	isListed   bool
	fileName   string
	byteRanges [][2]int64 // of its annotations
}

// Trial is a pair of dots of COCO Dots, in the photograph's pixels.
type Trial struct {
	Number   int       `json:"-"` // in the file, from 1
	ImageID  ID        `json:"image_id"`
	Fixation []float64 `json:"fixation_xy"`
	Cue      []float64 `json:"cue_xy"`
	Same     *Flag
}

// Flag is 0, 1, false or true.
type Flag bool

// UnmarshalJSON reads a number or a Boolean.
func (f *Flag) UnmarshalJSON(data []byte) error {
	switch string(data) {
	case "1", "1.0", "true":
		*f = true
	case "0", "0.0", "false", "null":
		*f = false
	default:
		return fmt.Errorf("%.40s is not 0, 1, true or false", data)
	}
	return nil
}

// Annotation is an instance or, in a panoptic file, a whole image with its Segments. The optional fields area and bbox are not read.
type Annotation struct {
	Segment
	Segmentation Segmentation
	Segments     []Segment `json:"segments_info"`
	FileName     string    `json:"file_name"` // of the mask
	Attributes   any       // CVAT writes this field
}

// Segment is an object.
type Segment struct {
	ID       ID
	Category ID   `json:"category_id"`
	Crowd    Flag `json:"iscrowd"`
	// Contours holds the boundaries of COCO Dots, nested as by OpenCV: contour, point, a list of one element, then x and y.
	Contours [][][1][2]float64 `json:"contours_LG"`
}

// IsThing reports whether category is a countable object, as opposed to stuff such as sky.
func (f *File) IsThing(category ID) (bool, error) {
	isThing, isListed := f.isThingByCategory[category]
	if f.isThingByCategory != nil && !isListed {
		return false, fmt.Errorf("category_id is %q, which is not among the file's categories", category)
	}
	return isThing || !isListed, nil
}

// IsCrowd reports whether the instance annotation is a crowd. Some exporters, including CVAT, use iscrowd only to mark
// run-length encoding. The field is therefore ignored if every annotation has it, or if annotation has CVAT's attributes.
func (f *File) IsCrowd(annotation Annotation) bool {
	return bool(annotation.Crowd) && f.hasNonCrowd && annotation.Attributes == nil
}

// ReadAnnotations reads the annotations of image. It is safe for concurrent use.
func (f *File) ReadAnnotations(image *Image) ([]Annotation, error) {
	file, err := os.Open(f.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	annotations := make([]Annotation, len(image.byteRanges))
	for i, byteRange := range image.byteRanges {
		data := make([]byte, byteRange[1]-byteRange[0])
		if _, err := file.ReadAt(data, byteRange[0]); err != nil {
			return nil, err
		}
		if err := json.Unmarshal(bytes.TrimLeft(data, ", \t\r\n"), &annotations[i]); err != nil {
			return nil, fmt.Errorf("the annotation at byte %d: %w", byteRange[0], formatJSONError(err))
		}
	}
	return annotations, nil
}

// formatJSONError replaces the Go types in a json.UnmarshalTypeError with the name of the JSON field, and adds
// the decoder's limit to its error about nesting. It returns other errors unchanged.
func formatJSONError(err error) error {
	if strings.Contains(err.Error(), "exceeded max depth") {
		return errors.New("the JSON exceeded max depth; the limit is 10000 nested arrays and objects")
	}
	if typeError, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := strings.ToLower(typeError.Field[strings.LastIndex(typeError.Field, ".")+1:])
		return fmt.Errorf("%s holds an unexpected %s", cmp.Or(field, "an entry"), typeError.Value)
	}
	return err
}
