package inference

import (
	"image"
	"slices"

	"xilab/model/internal/dataset"
	"xilab/model/internal/graph"
)

// incrementalPlanner finds groups of consecutive stimuli that each differ from one reference stimulus only in a small region.
// It keeps the states of the latest group's reference.
type incrementalPlanner struct {
	runner       *Runner
	maxStepCount int // of a reference run
	reference    *referenceRun
}

// referenceRun holds the first states of a run, from which the runs of similar stimuli copy unaffected pixels.
type referenceRun struct {
	stimulus dataset.Planes
	states   [][]graph.Value // after steps 1, 2, …
}

// inputDiff states that a stimulus differs from that of reference only within changed. The zero value requests a full run.
type inputDiff struct {
	reference *referenceRun
	changed   image.Rectangle
}

const (
	// minSavedFraction is the fraction of a run that a stimulus must save to join a group.
	minSavedFraction = 0.05
	// referenceCost is the number of runs that a group must save to offset its reference run and the wait for its last member.
	referenceCost = 2
	// chunkOverhang is the mean width in pixels that the back end computes beyond a region.
	chunkOverhang = 40
)

// planNextGroup returns the diffs of a non-empty prefix of stimuli. Either all share one reference, or all request a full run.
func (p *incrementalPlanner) planNextGroup(stimuli []dataset.Planes) []inputDiff {
	if p.reference != nil {
		if group, _ := p.findGroup(p.reference, stimuli); len(group) > 0 {
			return group
		}
	}
	candidate := &referenceRun{stimulus: make(dataset.Planes, len(stimuli[0]))}
	for first := 0; first+3 <= len(stimuli); first++ {
		// A per-pixel majority of three stimuli keeps their common image and removes the dots that only one has.
		common, a, b, c := candidate.stimulus, stimuli[first], stimuli[first+1], stimuli[first+2]
		for i := range common {
			if common[i] = c[i]; a[i] == b[i] {
				common[i] = a[i]
			}
		}
		group, savedRunCount := p.findGroup(candidate, stimuli[first:])
		if savedRunCount <= referenceCost {
			continue
		}
		if first > 0 {
			return make([]inputDiff, first)
		}
		p.computeReferenceStates(candidate)
		return group
	}
	return make([]inputDiff, len(stimuli))
}

// computeReferenceStates frees the previous reference, runs reference.stimulus for maxStepCount steps, and stores each state.
func (p *incrementalPlanner) computeReferenceStates(reference *referenceRun) {
	p.freeReferenceStates()
	r := p.runner
	drive, initialState := r.start(r.uploadStimulus(reference.stimulus))
	for range p.maxStepCount {
		state := r.getStepProgram().Run(r.env)
		r.env.Bind(r.state, state)
		reference.states = append(reference.states, state)
	}
	r.backend.Free(append(drive, initialState...)...)
	p.reference = reference
}

func (p *incrementalPlanner) freeReferenceStates() {
	if p.reference != nil {
		p.runner.backend.Free(slices.Concat(p.reference.states...)...)
	}
}

func (p *incrementalPlanner) close() {
	p.freeReferenceStates()
	p.runner.backend.Close()
}

// findGroup returns the diffs of the leading stimuli that are similar to reference, and an estimate of the number of runs that they save.
func (p *incrementalPlanner) findGroup(reference *referenceRun, stimuli []dataset.Planes) (group []inputDiff, savedRunCount float64) {
	input, stepCount := p.runner.network.Input, p.runner.network.StepCount
	for _, stimulus := range stimuli {
		changed, savedFraction := findChangedRegion(reference.stimulus, stimulus, input), 0.0
		for _, region := range p.runner.computeAffectedRegions(changed, p.maxStepCount) {
			width := min(region.Dx()+chunkOverhang, input.Width)
			savedFraction += (1 - float64(width*region.Dy())/float64(input.Width*input.Height)) / float64(stepCount)
		}
		if savedFraction < minSavedFraction {
			break
		}
		group, savedRunCount = append(group, inputDiff{reference, changed}), savedRunCount+savedFraction
	}
	return group, savedRunCount
}

// computeAffectedRegions returns, for up to maxStepCount steps, the region in which that step's inputs can differ between two
// stimuli that differ within changed. It stops when the region is the whole image.
func (r *Runner) computeAffectedRegions(changed image.Rectangle, maxStepCount int) []image.Rectangle {
	var regions []image.Rectangle
	bounds := image.Rect(0, 0, r.network.Input.Width, r.network.Input.Height)
	region := r.frontEnd.(graph.IncrementalProgram).GetAffectedRegion(changed)
	for ; len(regions) < maxStepCount && region != bounds; region = r.getStepProgram().(graph.IncrementalProgram).GetAffectedRegion(region) {
		regions = append(regions, region)
	}
	return regions
}

// findChangedRegion returns the smallest rectangle outside which a and b are equal.
func findChangedRegion(a, b dataset.Planes, in dataset.Layout) image.Rectangle {
	var changed image.Rectangle
	for row := range 2 * in.Height {
		p, q := a[row*in.Width:][:in.Width], b[row*in.Width:][:in.Width]
		left, right := 0, in.Width
		for left < right && p[left] == q[left] {
			left++
		}
		for left < right && p[right-1] == q[right-1] {
			right--
		}
		changed = changed.Union(image.Rect(left, row%in.Height, right, row%in.Height+1))
	}
	return changed
}
