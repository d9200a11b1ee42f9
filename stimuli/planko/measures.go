package planko

import (
	"context"

	"xilab/internal/parallel"
	"xilab/stimuli"
	"xilab/stimuli/geom"
	"xilab/stimuli/planko/internal/physics"
)

// jitterCount is the number of jittered copies of each board, as in the Sheinberg lab's generator.
const jitterCount = 250

var measures = []stimuli.Measure{
	stimuli.SceneMeasure{
		Name: "right", Description: "the ball ends in the right basket", IsBoolean: true,
		Compute: func(s *stimuli.Scene) float64 { return float64(getBoard(s).fall.Outcome) },
	},
	stimuli.SceneMeasure{
		Name: "planks_hit", Description: "planks that the ball touches",
		Compute: func(s *stimuli.Scene) float64 { return float64(getBoard(s).fall.HitPlankCount) },
	},
	stimuli.SceneMeasure{
		Name: "fall_length", Description: "length of the ball's path to a basket's floor", Unit: "units",
		Compute: func(s *stimuli.Scene) float64 { return getBoard(s).fall.Length * canvasSize / physics.Side },
	},
	stimuli.SceneMeasure{
		Name: "fall_time", Description: "time that the ball takes to reach a basket's floor", Unit: "s",
		Compute: func(s *stimuli.Scene) float64 { return getBoard(s).fall.Time },
	},
	stimuli.OnDemandMeasure{
		Name: "jitter", Description: "fraction of small jitters of the planks that send the ball to the other basket", Compute: computeJitter,
	},
}

// computeJitter returns, for each board, the fraction of its jittered copies whose ball ends in the
// other basket. All boards get the same jitters, so a board's value does not depend on the set.
func computeJitter(ctx context.Context, boards []*stimuli.Stimulus, progress func(doneCount, totalCount int)) ([]float64, error) {
	fractions := make([]float64, len(boards))
	return fractions, parallel.ForEach(ctx, len(boards), parallel.Options{Progress: progress}, func(_ context.Context, _, i int) error {
		b, random, flipCount := getBoard(boards[i].Scene), stimuli.StreamSeed(0).NewRandom(), 0.0
		for range jitterCount {
			flipCount += geom.Indicator(b.planks.Jitter(random).SimulateFall().Outcome == 1-b.fall.Outcome)
		}
		fractions[i] = flipCount / jitterCount
		return nil
	})
}
