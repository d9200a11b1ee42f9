package photographs_test

import (
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"xilab/internal/must"
	"xilab/stimuli"
	"xilab/stimuli/geom"
	. "xilab/stimuli/internal/stimulitest"
)

// newGrating returns a noisy grating of 40 x 30 pixels, at an angle.
func newGrating(angle float64, seed int) image.Image {
	img, random := image.NewGray(image.Rect(0, 0, 40, 30)), rand.New(rand.NewPCG(uint64(seed), 0))
	for i := range img.Pix {
		img.Pix[i] = uint8(70 + 50*math.Sin(float64(i%40)*math.Cos(angle)+float64(i/40)*math.Sin(angle)) + 20*random.Float64())
	}
	return img
}

// createClassDirectories makes the given number of gratings in each subdirectory. A class's first letter sets their angle.
func createClassDirectories(t *testing.T, sizes map[string]int) string {
	t.Helper()
	directory := t.TempDir()
	for class, n := range sizes {
		if err := os.MkdirAll(filepath.Join(directory, class), 0o700); err != nil {
			t.Fatal(err)
		}
		for i := range n {
			WriteFile(t, directory, fmt.Sprintf("%s/%d.PNG", class, i), newGrating(float64(path.Base(class)[0]), i))
		}
	}
	return directory
}

func formatSource(directory, extraSettings string) string {
	return `scenes {"canvas":24,"folder":` + QuoteJSON(directory) + extraSettings + `}`
}

// listSplit returns the paths of the images that a design gets, and how many of each class.
func listSplit(t *testing.T, text string, holdout float64, isHeldOut bool) (paths []string, sizes [3]int) {
	t.Helper()
	d := ParseDesign(t, text)
	d.Holdout, d.HeldOut = holdout, isHeldOut
	set := must.Get(stimuli.Build(t.Context(), d, nil))
	for _, s := range set.Stimuli {
		paths = append(paths, set.Files[s.Row-1])
		sizes[s.Label]++
	}
	return paths, sizes
}

func TestSplitsAreStratifiedAndDisjoint(t *testing.T) {
	directory := createClassDirectories(t, map[string]int{"a": 25, "b": 10, "c": 5, "runs": 1, "empty": 0, "a/.cache": 1})
	for _, name := range []string{".DS_Store", "a/.DS_Store", "a/._0.PNG", "b/Thumbs.db", "notes.txt"} {
		WriteFile(t, directory, name, "not an image")
	}
	test, tested := listSplit(t, formatSource(directory, ""), 0, false)
	train, trained := listSplit(t, formatSource(directory, ""), 0.25, false)
	validation, validated := listSplit(t, formatSource(directory, ""), 0.25, true)
	if tested != [3]int{5, 2, 1} || validated != [3]int{5, 2, 1} || trained != [3]int{15, 6, 3} {
		t.Errorf("test %v, validation %v, training %v", tested, validated, trained)
	}
	if all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(test, train, validation)))); len(all) != 40 {
		t.Errorf("the parts have %d different images, expected 40", len(all))
	}
	if set := BuildSet(t, formatSource(directory, `,"part":"all"`)); set.Len() != 40 || set.ClassCount != 3 || set.Omitted["files that are not images"] != 1 {
		t.Errorf("%d images of %d classes, without %v", set.Len(), set.ClassCount, set.Omitted)
	}
}

func TestDuplicatesStayInOneSplit(t *testing.T) {
	directory := createClassDirectories(t, map[string]int{"a": 12, "b": 2})
	for i := range 12 {
		WriteFile(t, directory, fmt.Sprintf("a/%d copy.png", i), newGrating('a', i))
	}
	tested, _ := listSplit(t, formatSource(directory, ""), 0, false)
	for _, file := range tested {
		if original := strings.Replace(file, " copy.png", ".PNG", 1); !slices.Contains(tested, original) || len(tested) != 6+1 {
			t.Errorf("%s is tested without its original, among %d", file, len(tested))
		}
	}
}

func TestTestDirectoryKeepsLabels(t *testing.T) {
	directory := createClassDirectories(t, map[string]int{"Train/a": 4, "Train/b": 4, "Train/c": 4, "test/c": 2, "val/a": 1, "odd/d": 1})
	if paths, sizes := listSplit(t, formatSource(directory, ""), 0, false); sizes != [3]int{0, 0, 2} ||
		!strings.HasPrefix(paths[0], filepath.Join(directory, "test")) {
		t.Errorf("got %v of %v", sizes, paths)
	}
	if _, sizes := listSplit(t, formatSource(directory, ""), 0.25, false); sizes != [3]int{3, 3, 3} {
		t.Errorf("training got %v", sizes)
	}
	AssertBuildError(t, `unknown class "d"`, formatSource(directory, `,"test":`+QuoteJSON(filepath.Join(directory, "odd"))))
}

func TestClassNamedTrain(t *testing.T) {
	set := BuildSet(t, formatSource(createClassDirectories(t, map[string]int{"bus": 2, "train": 2}), ""))
	if !slices.Equal(set.Answers, []string{"bus", "train"}) || set.FormatSceneCount(set.AcceptedSceneCount) != "2 photographs" {
		t.Errorf("got %s of the classes %v", set.FormatSceneCount(set.AcceptedSceneCount), set.Answers)
	}
}

func TestInvalidDirectories(t *testing.T) {
	AssertBuildError(t, "two or more classes", formatSource(createClassDirectories(t, map[string]int{"a": 3}), ""))
	AssertBuildError(t, `the class "b" has 1 of the 2 images`, formatSource(createClassDirectories(t, map[string]int{"a": 3, "b": 1}), ""))
	for name, content := range map[string]string{"b/new.heic": "ftypheic", "b/empty.jpg": "",
		"b/cut.png": string(must.Get(os.ReadFile("../../internal/imageio/testdata/turned/6.png"))[:110])} {
		directory := createClassDirectories(t, map[string]int{"a": 2, "b": 2})
		WriteFile(t, directory, name, content)
		AssertBuildError(t, path.Base(name)+" cannot be read", formatSource(directory, `,"part":"all"`))
	}
}

func TestCropAndMeanLuminance(t *testing.T) {
	directory := createClassDirectories(t, map[string]int{"a": 0, "b": 1})
	wide := image.NewGray(image.Rect(0, 0, 48, 24))
	for i := range wide.Pix { // the central square is black, but for its left quarter
		if x := i % 48; x < 18 || x >= 36 {
			wide.Pix[i] = 255
		}
	}
	WriteFile(t, directory, "a/wide.png", wide)
	set := BuildSet(t, formatSource(directory, `,"part":"all"`)+`; mirror {"chance":$}`, "0", "1")
	for i := range set.Len() {
		pixels, _ := RenderPlanes(set, i)
		must.Near(t, "brightness", SumPixels(pixels)/(24*24), 0.5, 0.5/255)
		if i < 2 { // white is clipped, so black rises to 1/3
			must.Near(t, "the white side", float64(pixels[[]int{5, 18}[i]]), 1, 0)
			must.Near(t, "the black side", float64(pixels[[]int{6, 17}[i]]), 1.0/3, 0.5/255)
		}
	}
}

func TestStreamMirrorsIndependentlyInEachEpoch(t *testing.T) {
	stream := must.Get(stimuli.NewStream(ParseDesign(t,
		formatSource(createClassDirectories(t, map[string]int{"a": 1, "b": 1}), `,"part":"all","count":200`)+"; mirror {}")))
	first, _ := RenderPlanes(stream, 0)
	same := 0.0
	for i := 0; i < stream.Len(); i += 2 {
		pixels, _ := RenderPlanes(stream, i)
		same += geom.Indicator(slices.Equal(pixels, first))
	}
	must.Near(t, "rounds of 100 without a flip", same, 50, 15)
}

func TestMislabeledImageHasZeroDiscriminability(t *testing.T) {
	directory := createClassDirectories(t, map[string]int{"a": 6, "b": 5})
	WriteFile(t, directory, "b/misfiled.png", newGrating('a', 99))
	set := BuildSet(t, formatSource(directory, `,"part":"all"`))
	others := 0.0
	for i, fraction := range must.Get(set.ComputeMeasure(t.Context(), "discriminability", nil)) {
		if set.Stimuli[i].Scene.Name == "misfiled.png" {
			must.Near(t, "the misfiled image", fraction, 0, 0)
		} else {
			others += fraction / 11
		}
	}
	if !(others > 0.75) {
		t.Errorf("the others have a mean of %v", others)
	}
}
