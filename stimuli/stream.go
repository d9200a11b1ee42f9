package stimuli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"xilab/stimuli/internal/fifo"
)

// Stream makes a design's stimuli on demand, without measures, so that memory use does not depend on the size of a training set.
// The conditions of an item are adjacent. A scene that cannot fill all conditions is replaced by a new one or, in a finite source,
// by the next. If the count exceeds the available scenes, they are repeated with new dots.
type Stream struct {
	plan            *plan
	stimuliPerScene int
	scenes          *fifo.Cache[int, []*Stimulus]

	dropsLock sync.Mutex
	drops     []Drop
}

// IsStreamable reports whether every scene gives the same number of stimuli, as NewStream requires.
// Other designs, such as those with given dots, need Build.
func (d Design) IsStreamable() bool {
	if sampler, _ := d.Conditions[0].FindSampler(); sampler != nil {
		return sampler.GetProperties(d.Conditions[0].Source.Task()).HasFixedCount
	}
	return !slices.ContainsFunc(d.Conditions, func(c Condition) bool { return c.Source.Task().SupportsDots })
}

// NewStream opens the sources and makes the first scene, so that an unsatisfiable design fails here.
func NewStream(design Design) (*Stream, error) {
	p, err := newPlan(design)
	if err != nil {
		return nil, err
	}
	if !design.IsStreamable() {
		return nil, errors.New("a stream needs a task without dots, or a dots step with a number to take, and neither partial nor each: object")
	}
	s := &Stream{plan: p, stimuliPerScene: p.countStimuliPerScene(), scenes: fifo.NewCache[int, []*Stimulus]()}
	if s.Len() > maxStreamLength {
		return nil, fmt.Errorf("the design has %d stimuli; the limit is %d", s.Len(), maxStreamLength)
	}
	if _, err := s.At(0); err != nil {
		return nil, err
	}
	return s, nil
}

// Len returns the number of stimuli.
func (s *Stream) Len() int {
	return cmp.Or(s.plan.requestedCount, s.plan.availableCount) * s.stimuliPerScene
}

// At returns the stimulus with the given index.
func (s *Stream) At(index int) (*Stimulus, error) {
	sceneIndex := index / s.stimuliPerScene
	stimuli, err := s.scenes.Get(sceneIndex, func() ([]*Stimulus, error) { return s.makeStimuli(sceneIndex) })
	if err != nil {
		return nil, err
	}
	return stimuli[index%s.stimuliPerScene], nil
}

// Drops counts the scenes replaced so far, by cause. A scene that is made again counts again.
func (s *Stream) Drops() []Drop {
	s.dropsLock.Lock()
	defer s.dropsLock.Unlock()
	return slices.Clone(s.drops)
}

func (s *Stream) makeStimuli(sceneIndex int) ([]*Stimulus, error) {
	p := s.plan
	maxFailures := p.getMaxConsecutiveFailures(sceneIndex > 0)
	for attempt := range maxFailures {
		sourceIndex := sceneIndex
		if p.availableCount > 0 {
			sourceIndex = (sceneIndex + attempt) % p.availableCount
		}
		// Build never derives the index -2, so a stream and a set with one seed share no generated scene.
		result, err := p.makeStimuli(sourceIndex, StreamSeed(p.Seed).Derive(-2).Derive(sceneIndex).Derive(attempt), false)
		if err != nil {
			return nil, err
		}
		if len(result.Stimuli) == s.stimuliPerScene {
			for _, stimulus := range result.Stimuli {
				stimulus.Outline, stimulus.Item = sceneIndex+1, sceneIndex*result.ItemCount+stimulus.Item
			}
			return result.Stimuli, nil
		}
		s.dropsLock.Lock()
		s.drops = mergeDrops(s.drops, result.Drops)
		s.dropsLock.Unlock()
	}
	return nil, p.newUnsatisfiableError(p.formatSceneCount(maxFailures)+" in a row gave no stimuli", s.Drops())
}
