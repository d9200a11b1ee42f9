package trials

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"math"

	"xilab/experiments/internal/cache"
	"xilab/experiments/internal/env"
	"xilab/experiments/internal/sliceutil"
	"xilab/model"
	"xilab/stimuli"
)

// ResponseStage is keyed by the weights and the rendered pixels, so that an edit recomputes only the stimuli that it changed.
// Increment its version whenever inference changes numerically.
var ResponseStage = cache.Stage{Name: "responses", Version: 2}

// maxGroupSize bounds a Group, and so approximately the number of responses that an interruption loses.
const maxGroupSize = 128

// A Group is a range of consecutive stimuli on one outline, whose responses are one cache entry.
type Group struct {
	From, To int
	Key      cache.Key
}

// LoadCachedResponses returns the cached response of m to each stimulus, the groups that are not cached, and the stimulus count of those.
func LoadCachedResponses(ctx context.Context, env env.Env, m *model.Model, all []*stimuli.Stimulus) (
	responses []model.Response, missing []Group, missingCount int, _ error,
) {
	responses, digest := make([]model.Response, len(all)), m.Digest()
	for from := 0; from < len(all); {
		group := Group{From: from, To: from + 1}
		for group.To < min(len(all), from+maxGroupSize) && all[group.To].Outline == all[from].Outline {
			group.To++
		}
		frameHash, err := HashFrames(ctx, m.Input, all[group.From:group.To])
		if err != nil {
			return nil, nil, 0, err
		}
		group.Key = env.GetDeviceKey(ResponseStage.Key(digest, frameHash))
		if cached, ok := cache.Get[[]model.Response](env.GetCache(), group.Key); ok && len(cached) == group.To-group.From {
			copy(responses[group.From:], cached)
		} else {
			missing, missingCount = append(missing, group), missingCount+group.To-group.From
		}
		from = group.To
	}
	return responses, missing, missingCount, nil
}

// ComputeResponses returns the response of the recurrent model m to each stimulus, through the cache. label names the progress bar.
func ComputeResponses(ctx context.Context, env env.Env, m *model.Model, all []*stimuli.Stimulus, label string) ([]model.Response, error) {
	responses, missing, missingCount, err := LoadCachedResponses(ctx, env, m, all)
	if err != nil {
		return nil, err
	}
	if cachedCount := len(all) - missingCount; cachedCount > 0 {
		env.Logf("%s: %d of %d are cached", label, cachedCount, len(all))
	}

	bar := env.NewProgressBar(label)
	defer bar.Clear()
	bar.Set(0, missingCount)
	for doneCount := 0; len(missing) > 0; {
		var batch []*stimuli.Stimulus
		groupCount := 0
		for ; groupCount < len(missing) && len(batch) < maxGroupSize/2; groupCount++ {
			batch = append(batch, all[missing[groupCount].From:missing[groupCount].To]...)
		}
		computed, err := m.Respond(ctx, NewFrames(m.Input, batch), env.GetModelOptions(func(count int) { bar.Set(doneCount+count, missingCount) }))
		if err != nil {
			return nil, err
		}
		for _, group := range missing[:groupCount] {
			computed = computed[copy(responses[group.From:group.To], computed):]
			if err := env.GetCache().Put(group.Key, responses[group.From:group.To]); err != nil {
				return nil, err
			}
		}
		doneCount, missing = doneCount+len(batch), missing[groupCount:]
	}
	return responses, nil
}

// computeFeedForwardResponses is ComputeResponses for a feed-forward model. Its ξ and ε are NaN, and nothing is cached.
func computeFeedForwardResponses(ctx context.Context, env env.Env, m *model.Model, all []*stimuli.Stimulus, label string) ([]model.Response, error) {
	bar := env.NewProgressBar(label)
	defer bar.Clear()
	choices, err := m.Choose(ctx, NewFrames(m.Input, all), env.GetModelOptions(func(doneCount int) { bar.Set(doneCount, len(all)) }))
	return sliceutil.Map(choices, func(choice int) model.Response {
		return model.Response{Choice: choice, Xi: math.NaN(), Uncertainty: []float64{math.NaN()}}
	}), err
}

// NewFrames returns the stimuli as a model's data set, at the size of input.
func NewFrames(input model.Input, all []*stimuli.Stimulus) *stimuli.Frames {
	return stimuli.NewFrames(&stimuli.Set{Stimuli: all}, input.Width, input.Height)
}

// HashFrames returns the SHA-256 of the image and dot planes of the stimuli and of the positions of their cues, at the size of input.
func HashFrames(ctx context.Context, input model.Input, all []*stimuli.Stimulus) ([]byte, error) {
	frames, area, hash := NewFrames(input, all), input.Width*input.Height, sha256.New()
	planes := make([]float32, 2*area)
	for i := range all {
		clear(planes)
		if _, err := frames.Fill(i, planes[:area], planes[area:]); err != nil {
			return nil, err
		}
		if err := binary.Write(hash, binary.LittleEndian, planes); err != nil {
			return nil, err
		}
		cue, _ := frames.LocateCue(i) // it fails only where Fill does
		hash.Write([]byte(cue.String()))
	}
	return hash.Sum(nil), ctx.Err()
}
