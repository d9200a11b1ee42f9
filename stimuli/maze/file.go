package maze

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"

	"xilab/internal/npyheader"
	"xilab/internal/validate"
	"xilab/stimuli"
	"xilab/stimuli/geom"
)

// arrayFile is a NumPy array of mazes in the format of Bansal et al. (2022), with the axes maze, color, row and column.
// Walls are black. The red and green squares that mark the endpoints of their task are read as corridors.
type arrayFile struct {
	path        string
	dataOffset  int64
	mazeCount   int
	side        int // in pixels
	elementSize int // in bytes
}

// The format's square size and frame width, in pixels, and its number of color channels.
const fileSquareSize, fileFrameWidth, fileChannelCount = 2, 3, 3

func (f *arrayFile) getMazeSize() int     { return (f.side - 2*fileFrameWidth) / fileSquareSize }
func (f *arrayFile) getBytesPerMaze() int { return fileChannelCount * f.side * f.side * f.elementSize }

func openArrayFile(path string) (*arrayFile, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	reader, err := npyheader.Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s is not a NumPy array: %w", path, err)
	}
	descriptor := reader.Header.Descr
	shape, dataType := descriptor.Shape, strings.Trim(descriptor.Type, "'")
	if len(shape) != 4 || shape[0] < 1 || shape[1] != fileChannelCount || shape[2] != shape[3] || shape[2]%4 != 0 {
		return nil, fmt.Errorf("%s has shape %v; mazes of n squares, n odd, need [count 3 2n+6 2n+6], as in Bansal et al.'s inputs.npy", path, shape)
	}
	if descriptor.Fortran {
		return nil, fmt.Errorf("%s is in Fortran order; save numpy.ascontiguousarray of it", path)
	}
	f := &arrayFile{path: path, mazeCount: shape[0], side: shape[2]}
	if len(dataType) == 3 && strings.Contains("biuf", dataType[1:2]) { // such as "<f4"
		f.elementSize, _ = strconv.Atoi(dataType[2:])
	}
	if f.elementSize == 0 {
		return nil, fmt.Errorf("%s has the data type %s; it must be Boolean, integer or floating-point", path, descriptor.Type)
	}
	if err := validate.Range("the number of squares on a side", f.getMazeSize(), 5, maxSize); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if f.dataOffset, err = file.Seek(0, io.SeekCurrent); err != nil {
		return nil, err
	}
	end, err := file.Seek(0, io.SeekEnd)
	if completeCount := (end - f.dataOffset) / int64(f.getBytesPerMaze()); err == nil && completeCount < int64(f.mazeCount) {
		return nil, fmt.Errorf("%s is truncated after %d of its %d mazes", path, completeCount, f.mazeCount)
	}
	return f, err
}

// readMaze returns the open squares of the maze with the given index.
func (f *arrayFile) readMaze(index int) (geom.Mask, error) {
	corridors, data := geom.NewMask(f.getMazeSize(), f.getMazeSize()), make([]byte, f.getBytesPerMaze())
	file, err := os.Open(f.path)
	if err != nil {
		return corridors, err
	}
	defer file.Close()
	if _, err := file.ReadAt(data, f.dataOffset+int64(index)*int64(len(data))); err != nil {
		return corridors, err
	}
	for pixel := range f.side * f.side {
		isNonzero := false
		for channel := range fileChannelCount { // in every data type, zero is all zero bytes
			isNonzero = isNonzero || slices.Max(data[(channel*f.side*f.side+pixel)*f.elementSize:][:f.elementSize]) != 0
		}
		x, y := pixel%f.side-fileFrameWidth, pixel/f.side-fileFrameWidth
		isInside := min(x, y) >= 0 && max(x, y) < fileSquareSize*corridors.Width
		if isInside && x%fileSquareSize == 0 && y%fileSquareSize == 0 {
			corridors.Pix[y/fileSquareSize*corridors.Width+x/fileSquareSize] = isNonzero
		} else if isNonzero != (isInside && corridors.At(x/fileSquareSize, y/fileSquareSize)) {
			return corridors, fmt.Errorf("%s: maze %d is not made of squares of %d pixels in a black frame of %d", f.path, index, fileSquareSize,
				fileFrameWidth)
		}
	}
	return corridors, nil
}

func (s *Source) openFile() (*stimuli.Dataset, error) {
	file, err := openArrayFile(s.File)
	if err != nil {
		return nil, err
	}
	getScene := func(index int, random *rand.Rand) (*stimuli.Scene, error) {
		corridors, err := file.readMaze(index)
		if err != nil {
			return nil, err
		}
		scene := s.newScene(corridors, random)
		scene.Name = strconv.Itoa(index)
		return scene, nil
	}
	return &stimuli.Dataset{GetScene: getScene, RequestedCount: s.Count, AvailableCount: file.mazeCount, Files: []string{s.File}}, nil
}
