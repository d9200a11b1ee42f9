package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/mat"

	"xilab/experiments/internal/similarity"
	"xilab/experiments/internal/sliceutil"
	"xilab/model/student"
)

// inputSettings configure the source of a sweep's stimuli. Exactly one field is set.
type inputSettings struct {
	Gaussian *gaussianInputs `json:"gaussian"`
	Items    *itemInputs     `json:"items"`
	Corners  *cornerInputs   `json:"corners"`
}

type gaussianInputs struct {
	Dimensions int `json:"dimensions" jsonschema:"required,minimum=1,maximum=1024"`
	Count      int `json:"count" jsonschema:"required,minimum=2,maximum=4096"`
	Novel      int `json:"novel" jsonschema:"minimum=0,maximum=1024"` // extra dimensions, which are 0 except for novel_error
}

type itemInputs struct {
	Count int `json:"count" jsonschema:"required,minimum=2,maximum=1024"`
}

type cornerInputs struct {
	Dimensions int `json:"dimensions" jsonschema:"required,minimum=1,maximum=10"`
}

func (s *inputSettings) Validate() error {
	given := []bool{s.Gaussian != nil, s.Items != nil, s.Corners != nil}
	if len(slices.DeleteFunc(given, func(isSet bool) bool { return !isSet })) != 1 {
		return errors.New("with a teacher, the stimuli must have one source: gaussian, items or corners")
	}
	return nil
}

func (s inputSettings) getShape() (count, inputs int) {
	switch {
	case s.Items != nil:
		return s.Items.Count, s.Items.Count
	case s.Corners != nil:
		return 1 << s.Corners.Dimensions, s.Corners.Dimensions + 1
	}
	return s.Gaussian.Count, s.Gaussian.Dimensions + s.Gaussian.Novel
}

func (s inputSettings) countNovelDimensions() int {
	if s.Gaussian == nil {
		return 0
	}
	return s.Gaussian.Novel
}

// generateStimuli returns the stimuli and, if there are novel dimensions, a copy in which those dimensions also vary.
func (s inputSettings) generateStimuli(seed uint64) (standard, novel *mat.Dense) {
	switch {
	case s.Items != nil:
		return student.Items(s.Items.Count), nil
	case s.Corners != nil:
		return student.Corners(s.Corners.Dimensions), nil
	}
	count, inputs := s.getShape()
	standard = mat.NewDense(count, inputs, nil)
	standard.Copy(student.SampleNormal(count, s.Gaussian.Dimensions, similarity.NewRandom("stimuli", seed)))
	if s.countNovelDimensions() > 0 {
		novel = mat.DenseCopyOf(standard)
		values := student.SampleNormal(count, s.countNovelDimensions(), similarity.NewRandom("novel", seed))
		novel.Slice(0, count, s.Gaussian.Dimensions, inputs).(*mat.Dense).Copy(values)
	}
	return standard, novel
}

// teacherSettings define the targets, by either a network or a task.
type teacherSettings struct {
	MLP  *student.Design `json:"mlp"`
	Task string          `json:"task" jsonschema:"enum=xor,enum=tree,enum=shuffled_tree"`
	Seed uint64          `json:"seed"`

	Outputs     int      `json:"outputs" jsonschema:"minimum=1,maximum=1024"`   // 1 by default
	Correlation *float64 `json:"correlation" jsonschema:"minimum=-1,maximum=1"` // of its weights with those of the teacher of that seed
	Variant     uint64   `json:"variant"`                                       // distinguishes teachers with the same correlation
}

func (t *teacherSettings) SetDefaults() { t.Seed = 1 }

func (t *teacherSettings) Validate() error {
	switch {
	case (t.MLP == nil) == (t.Task == ""):
		return errors.New("a teacher must have either mlp or task")
	case t.MLP == nil && (t.Outputs != 0 || t.Correlation != nil):
		return errors.New("outputs and correlation are for a teacher with mlp, not with a task")
	case t.Variant != 0 && t.Correlation == nil:
		return errors.New("variant needs a correlation; for an unrelated teacher, change the seed")
	case t.MLP != nil && t.MLP.Init != student.Gaussian:
		return fmt.Errorf("a teacher's init must be %s, not %s", student.Gaussian, t.MLP.Init)
	}
	return nil
}

func (t teacherSettings) checkInputs(s inputSettings) error {
	signed := s.Corners != nil && s.Corners.Dimensions > 1 || s.Gaussian != nil && s.Gaussian.Dimensions > 1
	switch count, _ := s.getShape(); {
	case t.Task == "xor" && !signed:
		return errors.New("task xor needs corners or gaussian stimuli, of 2 dimensions or more")
	case t.Task != "" && t.Task != "xor" && bits.OnesCount(uint(count)) != 1:
		return fmt.Errorf("task %s needs 2, 4, 8 or another power of 2 of stimuli, not %d", t.Task, count)
	}
	return nil
}

func (t teacherSettings) countOutputs(s inputSettings) int {
	if count, _ := s.getShape(); t.MLP == nil && t.Task != "xor" {
		return 2*count - 1
	}
	return cmp.Or(t.Outputs, 1)
}

// computeResponses is the equivalent of student.Network.Respond, for all of a sweep's stimuli. A task has no hidden layer.
func (t teacherSettings) computeResponses(stimuli *mat.Dense) (hidden, outputs *mat.Dense) {
	count, inputs := stimuli.Dims()
	switch t.Task {
	case "xor":
		return nil, student.XOR(stimuli)
	case "tree":
		return nil, student.Tree(sliceutil.Indices(count))
	case "shuffled_tree":
		return nil, student.Tree(similarity.NewRandom("leaves", t.Seed).Perm(count))
	}
	teacher := student.NewTeacher(*t.MLP, inputs, cmp.Or(t.Outputs, 1), similarity.NewRandom("teacher", t.Seed))
	if t.Correlation != nil {
		teacher = teacher.Blend(student.NewTeacher(*t.MLP, inputs, cmp.Or(t.Outputs, 1), similarity.NewRandom("variant", t.Seed, t.Variant)), *t.Correlation)
	}
	return teacher.Forward(stimuli)
}
