package training

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"xilab/experiments/internal/env"
	"xilab/stimuli"
)

// maxGeneratedComparisons is the number of a stage's generated stimuli that are compared with an experiment's. Training seeds differ from
// every experiment's, so scenes coincide only if the source has few distinct images.
const maxGeneratedComparisons = 200

// SceneDigestSet indexes the scenes of a stimulus set by the digest of their image, without dots.
type SceneDigestSet struct {
	*stimuli.Set
	outlinesByDigest                            map[string][]int
	DuplicateStimulusCount, DuplicateSceneCount int
}

// newSceneHasher returns a function that hashes a scene, and does so once for consecutive stimuli that share it.
func newSceneHasher() func(*stimuli.Scene) (string, error) {
	var last *stimuli.Scene
	var digest string
	return func(s *stimuli.Scene) (_ string, err error) {
		if s != last {
			last = s
			digest, err = s.Digest()
		}
		return digest, err
	}
}

// NewSceneDigestSet hashes the scenes of set, and counts its duplicate scenes and stimuli.
func NewSceneDigestSet(ctx context.Context, set *stimuli.Set) (*SceneDigestSet, error) {
	digests := &SceneDigestSet{Set: set, outlinesByDigest: map[string][]int{}}
	hashScene, distinctStimuli, duplicateOutlines := newSceneHasher(), map[string]bool{}, map[int]bool{}
	for _, s := range set.Stimuli {
		digest, err := hashScene(s.Scene)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if outlines := digests.outlinesByDigest[digest]; !slices.Contains(outlines, s.Outline) {
			if digests.outlinesByDigest[digest] = append(outlines, s.Outline); outlines != nil {
				duplicateOutlines[s.Outline] = true
			}
		}
		distinctStimuli[fmt.Sprint(digest, s.Dots)] = true
	}
	digests.DuplicateStimulusCount, digests.DuplicateSceneCount = set.Len()-len(distinctStimuli), len(duplicateOutlines)
	return digests, nil
}

// DescribeOverlap formats how many of the scenes in digests are among the training stimuli of the opened model spec, and reports whether
// any is.
func DescribeOverlap(ctx context.Context, env env.Env, spec *Model, digests *SceneDigestSet) (text string, found bool, err error) {
	r, err := spec.getRecipe()
	if err != nil {
		return fmt.Sprintf("unknown, as %v", err), false, nil
	}
	sharedOutlines, comparedCount, totalCount := map[int]bool{}, 0, 0
	for i, s := range r.Stages {
		train, _, err := OpenStageStimuli(ctx, env, r, i)
		if err != nil {
			return "", false, err
		}
		n, hashScene := train.Len(), newSceneHasher()
		if totalCount += n; s.Design.Info.AvailableSceneCount == 0 {
			n = min(n, maxGeneratedComparisons)
		}
		for j := range n {
			stimulus, err := train.At(j)
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return "", false, err
			}
			digest, err := hashScene(stimulus.Scene)
			if err != nil {
				return "", false, err
			}
			for _, outline := range digests.outlinesByDigest[digest] {
				sharedOutlines[outline] = true
			}
		}
		comparedCount += n
	}
	scope := fmt.Sprintf("its %d training stimuli", totalCount)
	if comparedCount < totalCount {
		scope = fmt.Sprintf("%d of %s; the rest are generated, from seeds that no experiment uses", comparedCount, scope)
	}
	if r.InitialCheckpoint != nil {
		scope += fmt.Sprintf("; those of %s, its initial checkpoint, were not compared", r.InitialCheckpoint.Name)
	}
	text = fmt.Sprintf("%d of %s are among %s", len(sharedOutlines), digests.FormatSceneCount(digests.AcceptedSceneCount), scope)
	return text, len(sharedOutlines) > 0, nil
}
