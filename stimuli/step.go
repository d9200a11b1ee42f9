package stimuli

import "math/rand/v2"

// Step holds the settings of an Edit or a DotSampler. As for a Source, its JSON encoding must include every setting.
type Step interface {
	// Validate checks the settings that do not depend on the task.
	Validate() error
	// ValidateTask returns an error if the step, with these settings, does not apply to the scenes of task.
	ValidateTask(task *Task) error
}

// Edit is a step that modifies a stimulus.
type Edit interface {
	Step
	// Describe returns a sentence without its period for the methods text of a report, such as "Gaussian noise was added".
	Describe() string
	// Apply modifies stimulus and stimulus.Scene, which are copies. Their slices and the scene's Renderer are
	// shared, and must be replaced instead of modified. Apply returns a RejectionError to drop the scene.
	Apply(stimulus *Stimulus, random *rand.Rand) error
}

// RejectionError is the cause for which an edit cannot be applied to a scene. The scene is dropped and counted.
type RejectionError string

func (e RejectionError) Error() string { return string(e) }

// DotSampler is a step that places a fixation and a cue. The conditions of a design are sampled together, so that they can be matched:
// ValidateConditions and Sample are called on the sampler of the first condition, and receive those of all conditions.
type DotSampler interface {
	Step
	GetProperties(task *Task) SamplerProperties
	// ValidateConditions checks that the conditions can be sampled together. Their Scene is nil.
	ValidateConditions(conditions []DotCondition) error
	// Sample returns the stimuli of one scene, with their Measures if withMeasures is true.
	Sample(conditions []DotCondition, seed StreamSeed, withMeasures bool) (SceneResult, error)
}

// SamplerProperties describe a DotSampler's output before it has run.
type SamplerProperties struct {
	ItemCount     int  // items for each scene; an estimate unless HasFixedCount is true
	HasFixedCount bool // a scene gives ItemCount stimuli in every condition, or is dropped
	IsSlow        bool // a scene takes so long that fewer are attempted before the design is rejected
	UsesGivenDots bool // the dots are those of Scene.Trials
}

// DotCondition is the state of a condition at its DotSampler.
type DotCondition struct {
	Condition
	Sampler DotSampler
	// Scene has had the edits that precede Sampler. Conditions with equal sources and edits have the same pointer.
	Scene *Scene
	// SharedIndex is the index of the first condition with the same Scene and an equal Sampler. The two must get the same dots.
	SharedIndex int
}

// SceneResult holds the stimuli of one scene, with items numbered from 1, and the items that could not be made.
type SceneResult struct {
	Stimuli   []*Stimulus
	ItemCount int
	Drops     []Drop

	omitted, adjustments map[string]int
}
