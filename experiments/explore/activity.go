package explore

import (
	"context"
	"math"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"

	"xilab/experiments/internal/hiddenstate"
	"xilab/model"
	"xilab/stimuli"
)

// An activitySequence holds one quantized value for each pixel of the model's input, at steps 0 to T.
type activitySequence struct {
	Width  int     `json:"width"`
	Height int     `json:"height"`
	Low    float64 `json:"low"`
	High   float64 `json:"high"`
	Levels []byte  `json:"levels"` // indexed by step, row and column; 0 means at most Low, and 255 at least High
}

// newActivitySequence quantizes frames on a scale derived from the last frame. The dots' pixels are outliers, so the scale does not
// extend to the maximum: it starts at the 5th percentile, and its midpoint is the level below which half of the summed excess over that lies.
func newActivitySequence(frames [][]float64, input model.Input) *activitySequence {
	last := slices.Sorted(slices.Values(frames[len(frames)-1]))
	excess, low := last[len(last)/20:], last[len(last)/20]
	floats.AddConst(-low, excess)
	sums := floats.CumSum(make([]float64, len(excess)), excess)
	middle, _ := slices.BinarySearch(sums, sums[len(sums)-1]/2)
	scaleRange := max(2*excess[middle], 1e-9)

	f := &activitySequence{Width: input.Width, Height: input.Height, Low: low, High: low + scaleRange}
	for _, v := range slices.Concat(frames...) {
		f.Levels = append(f.Levels, byte(math.Round(255*max(0, min(1, (v-low)/scaleRange)))))
	}
	return f
}

// maxBaselineValues is the largest number of float32 values in a baseline. The paper's maze model needs 42 million.
const maxBaselineValues = 64 << 20

// A baseline is a model's hidden state at each step, for an image without dots.
type baseline struct {
	model  *model.Model
	image  []float32
	states [][]float32
}

// baselineCache holds the latest baseline, which stays valid while only the dots move.
type baselineCache struct{ latest atomic.Pointer[baseline] }

// getBaseline returns the baseline of stimulus, or nil if the model takes no dots or the baseline would exceed maxBaselineValues.
func (c *baselineCache) getBaseline(ctx context.Context, s *scene, stimulus *stimuli.Stimulus, threads int) (*baseline, error) {
	m := s.model
	area := m.Input.Width * m.Input.Height
	if !m.Input.Dots || area*m.Channels > maxBaselineValues/(m.Steps+1) {
		return nil, nil
	}
	b, dotlessFrames := &baseline{model: m, image: make([]float32, area)}, s.newFrames([]*stimuli.Stimulus{{Scene: stimulus.Scene}})
	if _, err := dotlessFrames.Fill(0, b.image, nil); err != nil {
		return nil, err
	}
	if latest := c.latest.Load(); latest != nil && latest.model == m && slices.Equal(latest.image, b.image) {
		return latest, nil
	}
	err := hiddenstate.TraceSnapshots(ctx, m, dotlessFrames, m.Steps, threads, func(snapshot hiddenstate.Snapshot) {
		state := make([]float32, 0, area*len(snapshot.Channels))
		for _, channel := range snapshot.Channels {
			for _, v := range channel {
				state = append(state, float32(v))
			}
		}
		b.states = append(b.states, state)
	})
	if err != nil {
		return nil, err
	}
	c.latest.Store(b)
	return b, nil
}

// computeDifference returns |state − baseline| at each pixel, averaged over the channels. It shows how far the dots' influence has spread.
func (b *baseline) computeDifference(snapshot hiddenstate.Snapshot) []float64 {
	difference := make([]float64, len(b.image))
	for c, channel := range snapshot.Channels {
		for i, baselineValue := range b.states[snapshot.Step][c*len(difference):][:len(difference)] {
			difference[i] += math.Abs(float64(float32(channel[i]) - baselineValue))
		}
	}
	floats.Scale(1/float64(len(snapshot.Channels)), difference)
	return difference
}
