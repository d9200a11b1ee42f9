package inference

import (
	"context"
	"math/rand/v2"
	"slices"

	"xilab/internal/parallel"
	"xilab/model/internal/cpu"
	"xilab/model/internal/graph"
	"xilab/model/internal/nn"
)

// A Trial controls the run of one stimulus in Job.Simulate.
type Trial struct {
	// StateNoiseSD is the standard deviation of the Gaussian noise that is added to each unit of the state before each step.
	StateNoiseSD float64
	Seed         uint64 // of that noise
	// Start is called before the first step, and again if a GPU restarts the trial. observe receives the logits after each step, from step 1,
	// and must not retain them. The trial ends when it returns true, or at step T.
	Start func() (observe func(logits []float64) (isFinished bool))
}

// Simulate runs each stimulus of a recurrent network until its trial is finished. It calls no Record. On a GPU, a batch runs until all of its
// trials are finished.
func (j Job) Simulate(ctx context.Context, trials []Trial) error {
	j.ThreadCount = parallel.ResolveWorkerCount(j.ThreadCount)
	e := &execution{Job: j, labels: make([]int, j.Data.Len())}
	hasNoise := slices.ContainsFunc(trials, func(t Trial) bool { return t.StateNoiseSD > 0 })
	if j.Backends.GPU != nil {
		return e.runOnGPU(ctx, func(ctx context.Context, batchSize int) error {
			return j.Backends.Use(j.ThreadCount, func(b graph.Backend) (err error) {
				s := newSimulator(e, b, batchSize, hasNoise)
				for firstIndex := 0; firstIndex < len(trials) && err == nil; firstIndex += batchSize {
					if err = e.fillBatch(ctx, s.Batch, firstIndex); err == nil {
						err = s.runBatch(ctx, trials[firstIndex:min(firstIndex+batchSize, len(trials))])
					}
				}
				return err
			})
		})
	}
	simulators := make([]*simulator, e.chooseCPURunnerCount())
	for i := range simulators {
		simulators[i] = newSimulator(e, cpu.New(cpu.Options{ThreadCount: (e.ThreadCount + i) / len(simulators)}), 1, hasNoise)
		defer simulators[i].backend.Close()
	}
	return parallel.ForEach(ctx, len(trials), parallel.Options{WorkerCount: len(simulators)}, func(ctx context.Context, workerIndex, i int) error {
		s, stimulus := simulators[workerIndex], j.Network.Input.NewPlanes()
		if _, err := j.Network.Input.ReadStimulus(stimulus, j.Data, i); err != nil {
			return err
		}
		j.Network.Input.SetItem(s.Batch, 0, stimulus)
		return s.runBatch(ctx, trials[i:i+1])
	})
}

// simulator is a Runner that reads the logits after every step.
type simulator struct {
	*Runner
	noise       *graph.Node // nil without noise
	noiseValues *graph.Tensor
	step        graph.Program // the logits of the next state, and that state
}

func newSimulator(e *execution, b graph.Backend, batchSize int, hasNoise bool) *simulator {
	s, n := &simulator{Runner: NewRunner(e.Network, e.Weights, b, batchSize)}, nn.New(e.Network)
	state := slices.Clone(s.state)
	if hasNoise {
		s.noise, s.noiseValues = graph.Input(n.StateShape(batchSize)), graph.Zeros(n.StateShape(batchSize))
		state[0] = graph.Add(state[0], s.noise)
	}
	nextState := n.BuildStep(s.drive, state)
	s.step = b.Compile(append([]*graph.Node{n.BuildReadout(nextState[0])}, nextState...))
	n.UploadWeights(s.env, b, e.Weights)
	return s
}

// runBatch runs s.Batch, whose leading items are trials.
func (s *simulator) runBatch(ctx context.Context, trials []Trial) error {
	b, classCount := s.backend, s.network.ClassCount
	drive, state := s.start(b.Upload(s.Batch))
	defer func() { b.Free(append(drive, state...)...) }()
	generators := make([]*rand.Rand, len(trials)) // nil once the trial is finished
	observers := make([]func([]float64) bool, len(trials))
	for i, trial := range trials {
		generators[i], observers[i] = rand.New(rand.NewPCG(trial.Seed, 0)), trial.Start()
	}
	for step, runningCount := 0, len(trials); step < s.network.StepCount && runningCount > 0 && ctx.Err() == nil; step++ {
		if s.noise != nil {
			state = append(state, s.uploadNoise(trials, generators)) // freed with the state
		}
		outputs := graph.ValueQueue(s.step.Run(s.env))
		b.Free(state...)
		logits := outputs.DownloadNext(b).Data
		state = outputs
		s.env.Bind(s.state, state)
		for i, observe := range observers {
			if generators[i] != nil && observe(logits[i*classCount:][:classCount]) {
				generators[i], runningCount = nil, runningCount-1
			}
		}
	}
	return ctx.Err()
}

// uploadNoise draws the noise of one step for the running trials, and binds it.
func (s *simulator) uploadNoise(trials []Trial, generators []*rand.Rand) graph.Value {
	unitCount := s.network.StateShape(1).Len()
	for i, generator := range generators {
		for unit := 0; generator != nil && unit < unitCount; unit++ {
			s.noiseValues.Data[i*unitCount+unit] = trials[i].StateNoiseSD * generator.NormFloat64()
		}
	}
	s.env[s.noise] = s.backend.Upload(s.noiseValues)
	return s.env[s.noise]
}
