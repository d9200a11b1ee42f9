package photographs

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"xilab/internal/imageio"
	"xilab/internal/suggest"
	"xilab/stats/table"
)

// maxImageCount limits the size of a dataset. Each image that is used stays in memory, at one byte for each square unit.
const maxImageCount = 200_000

// imageExtensions identify image files. Those in the second row cannot be decoded, and cause an error instead of being skipped.
var imageExtensions = []string{
	".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".bmp", ".webp", ".gif",
	".heic", ".heif", ".avif", ".jxl", ".jp2", ".ppm", ".pgm",
}

func hasImageExtension(name string) bool {
	return slices.Contains(imageExtensions, strings.ToLower(path.Ext(name)))
}

// imageDataset lists the images in one directory for each class.
type imageDataset struct {
	classNames     []string        // sorted
	images         []*datasetImage // sorted by directory and name
	firstTestIndex int             // the images from this index on are in a separate test directory
	omitted        map[string]int

	canvasSize    int
	meanLuminance float64
}

// readImageDataset lists the images and checks their headers. testDirectory may be empty.
func readImageDataset(directory, testDirectory string) (*imageDataset, error) {
	d := &imageDataset{omitted: map[string]int{}}
	names, err := listSubdirectories(directory)
	if err != nil {
		return nil, err
	}
	trainName, testName := findName(names, "train", "training"), findName(names, "test", "testing", "val", "valid", "validation")
	if classes, _ := listSubdirectories(filepath.Join(directory, trainName)); trainName != "" && len(classes) > 0 { // otherwise "train" is a class
		for _, name := range names {
			if name != trainName && (name != testName || testDirectory != "") {
				d.omitted[fmt.Sprintf("the directory %s, beside %s", name, trainName)]++
			}
		}
		if testDirectory == "" && testName != "" {
			testDirectory = filepath.Join(directory, testName)
		}
		directory = filepath.Join(directory, trainName)
	}
	if err := d.addClasses(directory, true); err != nil {
		return nil, err
	}
	if d.firstTestIndex = len(d.images); len(d.classNames) < 2 {
		return nil, fmt.Errorf("%s must have a subdirectory of images for each of two or more classes; it has %d %v", directory, len(d.classNames),
			d.classNames)
	}
	if testDirectory != "" {
		if err := d.addClasses(testDirectory, false); err != nil {
			return nil, err
		}
		if len(d.images) == d.firstTestIndex {
			return nil, fmt.Errorf("%s has no subdirectory of images for any of the classes %v", testDirectory, d.classNames)
		}
	}
	for _, img := range d.images {
		if _, err := imageio.ReadImageSize(img.path); err != nil {
			return nil, err
		}
	}
	return d, d.groupDuplicates()
}

// groupDuplicates gives identical files one splitHash, so that no split separates them. It reads only files of equal size.
func (d *imageDataset) groupDuplicates() error {
	imagesBySize, splitHashes := map[int64][]*datasetImage{}, map[[sha256.Size]byte]uint64{}
	for _, img := range d.images {
		info, err := os.Stat(img.path)
		if err != nil {
			return err
		}
		imagesBySize[info.Size()] = append(imagesBySize[info.Size()], img)
	}
	for _, images := range imagesBySize {
		if len(images) == 1 {
			continue
		}
		for _, img := range images {
			data, err := os.ReadFile(img.path)
			if err != nil {
				return err
			}
			digest := sha256.Sum256(data)
			splitHashes[digest] = cmp.Or(splitHashes[digest], img.splitHash)
			img.splitHash = splitHashes[digest]
		}
	}
	return nil
}

// findName returns the element of names that equals the earliest of candidates, ignoring case, or "".
func findName(names []string, candidates ...string) string {
	for _, candidate := range candidates {
		if i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, candidate) }); i >= 0 {
			return names[i]
		}
	}
	return ""
}

// listSubdirectories follows symbolic links. It skips "runs", which holds xilab's figures if xilab was run in directory.
func listSubdirectories(directory string) (names []string, err error) {
	entries, err := os.ReadDir(directory)
	for _, entry := range entries {
		if imageio.IsHidden(entry.Name()) || entry.Name() == "runs" {
			continue
		}
		if info, err := os.Stat(filepath.Join(directory, entry.Name())); err != nil {
			return nil, err
		} else if info.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// addClasses adds the images at any depth in each subdirectory of directory. Unless definesClasses is true, each must be named after a known class.
func (d *imageDataset) addClasses(directory string, definesClasses bool) error {
	classNames, err := listSubdirectories(directory)
	if err != nil {
		return err
	}
	entries, _ := os.ReadDir(directory) // listSubdirectories has just read it
	for _, entry := range entries {
		if hasImageExtension(entry.Name()) && !imageio.IsHidden(entry.Name()) {
			d.omitted["images outside the class directories"]++
		}
	}
	for _, className := range classNames {
		files, err := d.listImageFiles(filepath.Join(directory, className))
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", filepath.Join(directory, className), err)
		case len(files) == 0:
			d.omitted[fmt.Sprintf("the directory %s, which has no images", className)]++
		case definesClasses:
			d.classNames = append(d.classNames, className)
		case !slices.Contains(d.classNames, className):
			return fmt.Errorf("%s: %w", directory, suggest.NewUnknownError("class", className, d.classNames))
		}
		for _, file := range files {
			d.addImage(directory, path.Join(className, file), slices.Index(d.classNames, className))
		}
	}
	return nil
}

func (d *imageDataset) listImageFiles(directory string) (files []string, err error) {
	err = fs.WalkDir(os.DirFS(directory), ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || file == ".":
			return err
		case imageio.IsHidden(entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case imageio.IsHidden(entry.Name()) || entry.IsDir():
		case !hasImageExtension(file):
			d.omitted["files that are not images"]++
		case len(d.images)+len(files) == maxImageCount:
			return fmt.Errorf("there are more images than the limit of %d", maxImageCount)
		default:
			files = append(files, file)
		}
		return nil
	})
	return files, err
}

func (d *imageDataset) addImage(directory, name string, label int) {
	digest := sha256.Sum256([]byte(name))
	img := &datasetImage{
		dataset: d, index: len(d.images), label: label, name: name,
		path: filepath.Join(directory, filepath.FromSlash(name)), splitHash: binary.BigEndian.Uint64(digest[:]),
	}
	img.getLevels = sync.OnceValues(func() ([]uint8, error) {
		plane, err := img.readPlane(d.canvasSize)
		return plane.ToGray().Pix, err
	})
	d.images = append(d.images, img)
}

// buildIndex returns a table with a row for each image.
func (d *imageDataset) buildIndex() *table.Table {
	var files, baseNames, classes []string
	for _, img := range d.images {
		files, baseNames, classes = append(files, img.name), append(baseNames, path.Base(img.name)), append(classes, d.classNames[img.label])
	}
	// the names are distinct
	index, _ := table.New(table.Strings("file", files), table.Strings("image", baseNames), table.Factor("class", classes, d.classNames))
	return index
}
