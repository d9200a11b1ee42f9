package sweep

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"xilab/experiments/internal/cache"
	"xilab/experiments/internal/env"
	"xilab/experiments/internal/similarity"
	"xilab/experiments/internal/sliceutil"
	"xilab/experiments/internal/yamlconfig"
	"xilab/model/student"
)

// Increment StudentStage's version whenever students, teachers or their stimuli change numerically.
var StudentStage = cache.Stage{Name: "students", Version: 1}

type studentSettings struct {
	MLP        student.Design   `json:"mlp" jsonschema:"required"`
	Seed       uint64           `json:"seed"`
	Train      descentSettings  `json:"train"`
	OwnTeacher *yamlconfig.Node `json:"teacher"` // the keys in which its teacher differs from the file's
}

func (s *studentSettings) SetDefaults() {
	s.Seed = 1
	s.Train.SetDefaults()
}

type descentSettings struct {
	Holdout float64      `json:"holdout,omitempty" jsonschema:"minimum=0,maximum=0.99"` // the trailing fraction of the stimuli
	SGD     rateSettings `json:"sgd"`
	Until   float64      `json:"until" jsonschema:"minimum=0,maximum=1"`
	Epochs  int          `json:"epochs" jsonschema:"minimum=1,maximum=10000000"`
}

type rateSettings struct {
	Rate float64 `json:"rate" jsonschema:"required,minimum=0.000000001,maximum=1000"`
}

func (s *descentSettings) SetDefaults() {
	*s = descentSettings{SGD: rateSettings{0.05}, Until: 0.001, Epochs: 3000}
}

// A studentConfig configures the training of one student. Its exported fields determine the result; their JSON is the cache key.
type studentConfig struct {
	studentSettings
	Role      string // seeds the initial weights, together with Seed
	Teacher   teacherSettings
	Inputs    inputSettings
	InputSeed uint64

	position yamlconfig.Position
	result   studentResult // set by trainStudent
}

// studentResult is the result of training a student. It is cached as JSON.
type studentResult struct {
	Weights    []similarity.StoredMatrix
	Curve      []student.Progress // at each sampled epoch; the final value repeats after training stops
	TestErrors []float64          // likewise, if there are held-out stimuli
}

func (c *studentConfig) cacheKey() cache.Key { return StudentStage.Key(c) }

func (c *studentConfig) getFinalProgress() student.Progress {
	return c.result.Curve[len(c.result.Curve)-1]
}

func (c *studentConfig) countWeights() (n int) {
	_, inputs := c.Inputs.getShape()
	widths := slices.Concat([]int{inputs}, c.MLP.Hidden, []int{c.Teacher.countOutputs(c.Inputs)})
	for i, units := range widths[1:] {
		n += widths[i] * units
	}
	return n
}

// countTrainingStimuli returns the number of leading stimuli that the student trains on.
func (c *studentConfig) countTrainingStimuli() int {
	count, _ := c.Inputs.getShape()
	return count - int(math.Round(c.Train.Holdout*float64(count)))
}

// getComparedRange returns the range of stimuli used in comparisons: the held-out ones, or all if there are none.
func (c *studentConfig) getComparedRange() (from, to int) {
	count, _ := c.Inputs.getShape()
	return c.countTrainingStimuli() % count, count
}

func (c *studentConfig) checkDimensions() error {
	count, inputs := c.Inputs.getShape()
	if heldOutCount := count - c.countTrainingStimuli(); c.Train.Holdout > 0 && (heldOutCount < 2 || heldOutCount == count) {
		return fmt.Errorf("holdout %v holds out %d of the %d stimuli; at least 2 must be held out, and 1 trained on", c.Train.Holdout, heldOutCount, count)
	}
	return c.MLP.CheckDimensions(inputs, c.Teacher.countOutputs(c.Inputs))
}

func sliceRows(m *mat.Dense, from, to int) *mat.Dense {
	return m.Slice(from, to, 0, m.RawMatrix().Cols).(*mat.Dense)
}

// initialize returns the untrained student and its training and test tasks. The test task is empty unless stimuli are held out.
func (c *studentConfig) initialize() (n *student.Network, train, test student.Task, err error) {
	inputs, _ := c.Inputs.generateStimuli(c.InputSeed)
	_, targets := c.Teacher.computeResponses(inputs)
	train = student.Task{Inputs: sliceRows(inputs, 0, c.countTrainingStimuli()), Targets: sliceRows(targets, 0, c.countTrainingStimuli())}
	if from, to := c.getComparedRange(); from > 0 {
		test = student.Task{Inputs: sliceRows(inputs, from, to), Targets: sliceRows(targets, from, to)}
	}
	n, err = student.New(c.MLP, train, similarity.NewRandom(c.Role, c.Seed))
	return n, train, test, err
}

// getTrainedNetwork returns the trained student.
func (c *studentConfig) getTrainedNetwork() *student.Network {
	weights := sliceutil.Map(c.result.Weights, func(w similarity.StoredMatrix) *mat.Dense { return w.Dense })
	return &student.Network{Activation: c.MLP.Activation, Weights: weights}
}

// listSampledEpochs returns the epochs at which the learning curve is sampled: six per decade, and the last.
func (c *studentConfig) listSampledEpochs() (epochs []int) {
	for k := 0.0; len(epochs) == 0 || epochs[len(epochs)-1] < c.Train.Epochs; k++ {
		epochs = append(epochs, min(c.Train.Epochs, int(math.Round(math.Pow(10, k/6)))))
	}
	return slices.Compact(epochs)
}

// ListUncachedStudents returns the indices of the students that are not cached.
func (s *Sweep) ListUncachedStudents(env env.Env) []int {
	return slices.DeleteFunc(sliceutil.Indices(len(s.students)), func(i int) bool {
		_, isCached := cache.Get[studentResult](env.GetCache(), s.students[i].cacheKey())
		return isCached
	})
}

// CacheStudents trains and caches the students with these indices.
func (s *Sweep) CacheStudents(ctx context.Context, env env.Env, indices []int) error {
	_, err := s.trainStudents(ctx, env, indices)
	return err
}

// trainStudents returns trained copies of the students with these indices.
func (s *Sweep) trainStudents(ctx context.Context, env env.Env, indices []int) ([]*studentConfig, error) {
	trained := sliceutil.Map(indices, func(i int) *studentConfig { return new(*s.students[i]) })
	return trained, env.ForEach(ctx, "Students", len(trained), func(ctx context.Context, i int) error { return trainStudent(ctx, env, trained[i]) })
}

// trainStudent sets s.result, by training or from the cache.
func trainStudent(ctx context.Context, env env.Env, s *studentConfig) error {
	if cached, ok := cache.Get[studentResult](env.GetCache(), s.cacheKey()); ok {
		s.result = cached
		return nil
	}
	untrained, train, test, err := s.initialize()
	if err != nil {
		return s.position.Wrap(err)
	}
	remainingEpochs := s.listSampledEpochs()
	recordProgress := func(sampleCount int, n *student.Network, p student.Progress) {
		remainingEpochs, s.result.Curve = remainingEpochs[sampleCount:], append(s.result.Curve, slices.Repeat([]student.Progress{p}, sampleCount)...)
		if test.Inputs != nil {
			_, outputs := n.Forward(test.Inputs)
			s.result.TestErrors = append(s.result.TestErrors, slices.Repeat([]float64{test.Error(outputs)}, sampleCount)...)
		}
	}
	descent := student.Descent{Rate: s.Train.SGD.Rate, Epochs: s.Train.Epochs, TargetError: s.Train.Until}
	n, final, err := untrained.Train(ctx, train, descent, func(n *student.Network, p student.Progress) {
		if p.Epoch == remainingEpochs[0] {
			recordProgress(1, n, p)
		}
	})
	if err != nil {
		return s.position.Wrap(err)
	}
	recordProgress(len(remainingEpochs), n, final)
	s.result.Weights = sliceutil.Map(n.Weights, func(w *mat.Dense) similarity.StoredMatrix { return similarity.StoredMatrix{Dense: w} })
	return env.GetCache().Put(s.cacheKey(), s.result)
}
