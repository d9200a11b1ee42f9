package coco

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
)

// scanner builds a File from a stream of JSON tokens.
type scanner struct {
	*File
	*json.Decoder
	startOffset   int // the length of a byte order mark
	trialCount    int
	imagesByID    map[ID]*Image
	hasImageList  bool
	categories    map[ID]bool // whether each is a thing
	hasThingField bool
}

// Open scans the file at path once, and checks that its ids are consistent.
func Open(path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	reader := bufio.NewReaderSize(file, 1<<20)
	s := scanner{File: &File{Path: path}, imagesByID: map[ID]*Image{}, categories: map[ID]bool{}}
	if mark, _ := reader.Peek(3); string(mark) == "\ufeff" {
		s.startOffset, _ = reader.Discard(3)
	}
	s.Decoder = json.NewDecoder(reader)
	if err := s.scanFile(); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, fmt.Errorf("%s is empty or cut off", path)
	} else if err != nil {
		return nil, fmt.Errorf("%s cannot be read as COCO JSON: after byte %d: %w", path, s.getOffset(), formatJSONError(err))
	}
	if len(s.Images) == 0 {
		return nil, fmt.Errorf("%s has no annotations", path)
	}
	for _, id := range slices.Sorted(maps.Keys(s.imagesByID)) {
		switch image := s.imagesByID[id]; {
		case image.byteRanges == nil && image.Trials != nil:
			return nil, fmt.Errorf("%s: trial %d refers to image %s, which has no annotations", path, image.Trials[0].Number, id)
		case image.byteRanges == nil:
			s.UnannotatedImageCount++
		case s.hasImageList && !image.isListed:
			return nil, fmt.Errorf("%s: an annotation has the image_id %s, which is not among the ids under images", path, id)
		}
	}
	if s.hasThingField {
		s.isThingByCategory = s.categories
	}
	return s.File, nil
}

func (s *scanner) getOffset() int64 { return int64(s.startOffset) + s.InputOffset() }

func (s *scanner) getImage(id ID) *Image {
	if s.imagesByID[id] == nil {
		s.imagesByID[id] = &Image{ID: id}
	}
	return s.imagesByID[id]
}

func (s *scanner) scanFile() (err error) {
	switch first, tokenError := s.Token(); {
	case tokenError != nil:
		return tokenError
	case first == json.Delim('['): // a results file
		err = s.scanElements(s.scanAnnotation)
	case first == json.Delim('{'):
		err = s.scanElements(s.scanMember)
	default:
		return errors.New("it starts with neither { nor [")
	}
	if err == nil && s.More() {
		return errors.New("more data follows the first JSON value")
	}
	return err
}

// scanElements calls scanElement until the array or object that has been opened ends.
func (s *scanner) scanElements(scanElement func() error) error {
	for s.More() {
		if err := scanElement(); err != nil {
			return err
		}
	}
	_, err := s.Token()
	return err
}

// scanMember reads one member of the top-level object.
func (s *scanner) scanMember() error {
	name, err := s.Token()
	if err != nil {
		return err
	}
	scanElement := map[any]func() error{
		"images": s.scanImage, "annotations": s.scanAnnotation, "categories": s.scanCategory, "serrelab_anns": s.scanTrial,
	}[name]
	if scanElement == nil {
		return s.Decode(new(json.RawMessage))
	}
	if token, err := s.Token(); err != nil || token != json.Delim('[') {
		return cmp.Or(err, fmt.Errorf("%s is not a list", name))
	}
	return s.scanElements(scanElement)
}

func (s *scanner) scanImage() error {
	var entry struct {
		ID            ID
		Width, Height any
		FileName      string `json:"file_name"`
	}
	if err := s.Decode(&entry); err != nil {
		return err
	}
	width, widthError := parseSide("width", entry.Width)
	height, heightError := parseSide("height", entry.Height)
	if err := cmp.Or(widthError, heightError); err != nil {
		return fmt.Errorf("image %s: %w", entry.ID, err)
	}
	image := s.getImage(entry.ID)
	if image.isListed && (image.Width != width || image.Height != height || image.fileName != entry.FileName) {
		return fmt.Errorf("two images have the id %s: %q of %d x %d pixels, and %q of %d x %d",
			entry.ID, image.fileName, image.Width, image.Height, entry.FileName, width, height)
	}
	image.Width, image.Height, image.fileName, image.isListed, s.hasImageList = width, height, entry.FileName, true, true
	return nil
}

// parseSide returns the value of key, which programs write as 640, 640.0 or "640". It is 0 if the field is absent.
func parseSide(key string, value any) (int, error) {
	side, err := strconv.ParseFloat(fmt.Sprint(value), 64)
	if value != nil && (err != nil || !(math.Abs(side) <= math.MaxInt32)) {
		return 0, fmt.Errorf("%s is %.40q; it must be a number of pixels", key, fmt.Sprint(value))
	}
	return int(side), nil
}

func (s *scanner) scanAnnotation() error {
	var entry struct {
		ImageID ID   `json:"image_id"`
		Crowd   Flag `json:"iscrowd"`
	}
	start := s.getOffset()
	if err := s.Decode(&entry); err != nil || entry.ImageID == "" {
		return cmp.Or(err, errors.New("an annotation has no image_id"))
	}
	image := s.getImage(entry.ImageID)
	if image.byteRanges = append(image.byteRanges, [2]int64{start, s.getOffset()}); len(image.byteRanges) == 1 {
		s.Images = append(s.Images, image)
	}
	s.hasNonCrowd = s.hasNonCrowd || !bool(entry.Crowd)
	return nil
}

func (s *scanner) scanCategory() error {
	var entry struct {
		ID      ID
		IsThing *Flag
	}
	if err := s.Decode(&entry); err != nil {
		return err
	}
	isThing := entry.IsThing == nil || bool(*entry.IsThing)
	if previous, isListed := s.categories[entry.ID]; isListed && previous != isThing {
		return fmt.Errorf("two categories have the id %s, and differ in isthing", entry.ID)
	}
	s.categories[entry.ID], s.hasThingField = isThing, s.hasThingField || entry.IsThing != nil
	return nil
}

func (s *scanner) scanTrial() error {
	s.trialCount++
	trial := Trial{Number: s.trialCount}
	if err := s.Decode(&trial); err != nil || len(trial.Fixation) != 2 || len(trial.Cue) != 2 || trial.Same == nil {
		return cmp.Or(err, fmt.Errorf("trial %d needs fixation_xy and cue_xy, each [x, y], and same", trial.Number))
	}
	image := s.getImage(trial.ImageID)
	image.Trials, s.HasTrials = append(image.Trials, trial), true
	return nil
}
