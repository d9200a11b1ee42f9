package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"xilab/experiments"
	"xilab/experiments/internal/config"
	"xilab/experiments/internal/env"
	"xilab/experiments/internal/sliceutil"
	"xilab/experiments/internal/training"
	"xilab/internal/interrupt"
	"xilab/internal/parallel"
	"xilab/model"
	"xilab/stats/table"
	"xilab/stimuli"
)

// TrainingOptions select the training stimuli to write, and the output directory.
type TrainingOptions struct {
	OutputDirectory string   // a new or empty directory; the default is runs/NAME-training
	DataDirectory   string   // the data directory, for a recipe that needs one
	Overrides       []string // overrides, KEY=VALUE, of the recipe or the stimuli
	Stage           int      // 1-based; the default is the last
	Count           int      // maximum number of training stimuli; 0 means all
	Pixels          int      // image width and height; the default is the stage's size
}

// WriteTrainingSet writes a recipe's training and validation stimuli as the model receives them: images without dots, and for each split an
// index file that the images source reads. nameOrPath may also be a stimulus set. The output directory is created atomically.
func WriteTrainingSet(ctx context.Context, lab experiments.Lab, nameOrPath string, o TrainingOptions) (*Result, error) {
	env := lab.Env()
	r, err := loadTraining(nameOrPath, o)
	if err != nil {
		return nil, err
	}
	stageNumber, dir := cmp.Or(o.Stage, len(r.Stages)), filepath.Clean(cmp.Or(o.OutputDirectory, experiments.GetDefaultDirectory(nameOrPath)+"-training"))
	switch existing, err := os.ReadDir(dir); {
	case stageNumber < 1 || stageNumber > len(r.Stages):
		return nil, fmt.Errorf("--stage is %d; it must be from 1 to %d", stageNumber, len(r.Stages))
	case o.Count < 0:
		return nil, fmt.Errorf("--count is %d; it must be 1 or more", o.Count)
	case o.Pixels < 0 || o.Pixels > model.MaxSize:
		return nil, fmt.Errorf("--pixels is %d; it must be from 1 to %d", o.Pixels, model.MaxSize)
	case len(existing) > 0:
		return nil, fmt.Errorf("%s is not empty; remove it, or choose another directory with --out", dir)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return nil, err
	}
	s := r.Stages[stageNumber-1]
	train, validation, err := training.OpenStageStimuli(ctx, env, r, stageNumber-1)
	if err != nil {
		return nil, err
	}
	train.Count = min(train.Count, cmp.Or(o.Count, train.Count))

	if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
		return nil, err
	}
	staging, err := os.MkdirTemp(filepath.Dir(dir), ".partial-")
	if err != nil {
		return nil, err
	}
	defer interrupt.DelayExit()() // until the partial output is removed
	defer os.RemoveAll(staging)
	// Write to a subdirectory, because MkdirTemp's directory is not readable by other users.
	w := trainingWriter{env, filepath.Join(staging, "export"), cmp.Or(o.Pixels, s.ImageSize), s.Design}
	result := &Result{Directory: dir}
	for _, part := range []struct {
		name string
		training.Prefix
	}{{"train", train}, {"validation", validation}} {
		imageCount, err := w.writeSplit(ctx, part.name, part.Prefix)
		if err != nil {
			return nil, err
		}
		result.Summary = append(result.Summary,
			fmt.Sprintf("%s.csv: %d stimuli on %d images of %d x %[4]d px", part.name, part.Count, imageCount, w.imageSize))
	}
	_ = os.Remove(dir) // succeeds if dir exists and is empty; otherwise Rename reports the conflict
	return result, os.Rename(w.dir, dir)
}

// loadTraining reads a recipe, or wraps a stimulus set in a one-stage recipe with default settings.
func loadTraining(nameOrPath string, o TrainingOptions) (*training.Recipe, error) {
	kind := config.Recipes
	if slices.Contains(config.Stimuli.ListNames(), nameOrPath) {
		kind = config.Stimuli
	}
	root, err := kind.ReadWithOverrides(nameOrPath, o.DataDirectory, o.Overrides)
	if err != nil {
		return nil, err
	}
	if position := root.Position; root.Get("stimuli") != nil {
		root = config.NewMapNode(position, "hgru", config.NewMapNode(position), "train", config.NewMapNode(position, "stimuli", root))
	}
	return training.NewRecipe(root, config.Cell{})
}

type trainingWriter struct {
	env.Env
	dir       string
	imageSize int // px
	design    *config.Design
}

// writeSplit creates NAME.csv and the directory NAME, and returns the image count. Stimuli with the same scene share one image.
func (w trainingWriter) writeSplit(ctx context.Context, name string, sequence stimuli.Sequence) (imageCount int, err error) {
	if err := os.MkdirAll(filepath.Join(w.dir, name), 0o777); err != nil {
		return 0, err
	}
	bar := w.NewProgressBar("Images for " + name)
	defer bar.Clear()
	var pending []*stimuli.Scene // the last scenes that were numbered, not yet saved
	var rows []trainingRow
	fileByScene := map[*stimuli.Scene]string{} // for the scenes of the current outline
	for i := range sequence.Len() {
		s, err := sequence.At(i)
		if err != nil {
			return 0, err
		}
		if i > 0 && s.Outline != rows[i-1].outline {
			clear(fileByScene)
		}
		if fileByScene[s.Scene] == "" {
			imageCount++
			fileByScene[s.Scene], pending = formatTrainingImagePath(name, imageCount), append(pending, s.Scene)
		}
		if len(pending) == scenesPerBatch || i == sequence.Len()-1 {
			if err := w.saveImages(ctx, name, pending, imageCount-len(pending)+1); err != nil {
				return 0, err
			}
			pending = nil
		}
		dots := sliceutil.Map(s.Dots, func(d stimuli.Dot) image.Rectangle { return s.Scene.GetDotPixels(d, w.imageSize, w.imageSize) })
		rows = append(rows, trainingRow{fileByScene[s.Scene], dots, s.Label, s.Outline, s.ConditionIndex})
		bar.Set(i+1, sequence.Len())
	}
	return imageCount, os.WriteFile(filepath.Join(w.dir, name+".csv"), w.buildIndex(rows).CSV(), 0o666)
}

// scenesPerBatch limits the number of scenes in memory.
const scenesPerBatch = 64

func formatTrainingImagePath(splitName string, number int) string {
	return fmt.Sprintf("%s/%07d.png", splitName, number)
}

// saveImages renders scenes in parallel, into the files of the split that are numbered from firstNumber.
func (w trainingWriter) saveImages(ctx context.Context, splitName string, scenes []*stimuli.Scene, firstNumber int) error {
	return parallel.ForEach(ctx, len(scenes), parallel.Options{WorkerCount: w.ThreadCount}, func(_ context.Context, _, i int) error {
		rendered, err := scenes[i].RenderGray(w.imageSize, w.imageSize)
		if err != nil {
			return err
		}
		file, err := encodePNG(rendered)
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(w.dir, formatTrainingImagePath(splitName, firstNumber+i)), file, 0o666)
	})
}

// A trainingRow holds the index file's values for one stimulus, without retaining its scene.
type trainingRow struct {
	file                      string
	dots                      []image.Rectangle
	label, outline, condition int
}

func (w trainingWriter) buildIndex(rows []trainingRow) *table.Table {
	intColumn := func(name string, getValue func(trainingRow) int) *table.Column {
		return table.Ints(name, sliceutil.Map(rows, getValue))
	}
	columns, label := []*table.Column{table.Strings("file", sliceutil.Map(rows, func(r trainingRow) string { return r.file }))}, "label"
	if w.design.Info.HasDots {
		for i, dot := range []string{"fix", "cue"} {
			columns = append(columns,
				intColumn(dot+"_x", func(r trainingRow) int { return r.dots[i].Min.X }),
				intColumn(dot+"_y", func(r trainingRow) int { return r.dots[i].Min.Y }))
		}
		columns, label = append(columns, intColumn("dot", func(r trainingRow) int { return min(r.dots[0].Dx(), r.dots[0].Dy()) })), "same"
	}
	return config.JoinColumns(columns, []*table.Column{
		intColumn(label, func(r trainingRow) int { return r.label }),
		intColumn("outline", func(r trainingRow) int { return r.outline }),
		table.Strings("condition", sliceutil.Map(rows, func(r trainingRow) string { return cmp.Or(w.design.Conditions[r.condition].Name, "all") })),
	})
}
