package metrics

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"xilab/internal/suggest"
)

// System holds the observations of a network or a brain. Any field may be nil.
type System struct {
	Activity     *Responses
	RDM          *RDM // if nil, it is computed from Activity
	Outputs      *Responses
	NovelOutputs *Responses // for stimuli that vary along dimensions that were constant in training
	Correct      *Responses // 1 or 0
	Xi           *Responses // or reaction times
}

// Labels returns the condition labels of the first non-nil field of s, in ascending order.
func (s System) Labels() []string {
	if s.RDM != nil {
		return slices.Clone(s.RDM.labels)
	} else if part := cmp.Or(s.Activity, s.Outputs, s.NovelOutputs, s.Correct, s.Xi); part != nil {
		return part.Labels()
	}
	return nil
}

// AddNoise returns a copy of s with measurement noise of the given level (see [Responses.AddNoise]) in every field but Correct.
func (s System) AddNoise(level float64, random *rand.Rand) System {
	correct := s.Correct
	s = s.mapResponses(func(r *Responses) *Responses { return r.AddNoise(level, random) })
	s.Correct = correct
	return s
}

// Select returns s restricted to the conditions with the given labels.
func (s System) Select(labels []string) System {
	return s.mapResponses(func(r *Responses) *Responses { return r.Select(labels) })
}

func (s System) mapResponses(transform func(*Responses) *Responses) System {
	if s.RDM != nil {
		panic("metrics: cannot transform a System with a precomputed RDM")
	}
	for _, part := range []**Responses{&s.Activity, &s.Outputs, &s.NovelOutputs, &s.Correct, &s.Xi} {
		if *part != nil {
			*part = transform(*part)
		}
	}
	return s
}

// Measure quantifies the similarity of two systems.
type Measure struct {
	Name, Description string
	IsDistance        bool // smaller values mean greater similarity

	// Applies reports whether a system has the field that the measure needs.
	Applies func(System) bool
	// Compare panics unless the measure applies to both. Its error wraps [ErrUndefined] if their conditions match but the value is undefined.
	Compare func(reference, candidate System) (float64, error)
}

// ToSimilarity negates value if m is a distance, so that a larger result always means greater similarity.
func (m Measure) ToSimilarity(value float64) float64 {
	if m.IsDistance {
		return -value
	}
	return value
}

// ListMeasures returns every measure.
func ListMeasures() []Measure {
	activity := func(s System) *Responses { return s.Activity }
	outputs := func(s System) *Responses { return s.Outputs }
	novelOutputs := func(s System) *Responses { return s.NovelOutputs }
	correct := func(s System) *Responses { return s.Correct }
	xi := func(s System) *Responses { return s.Xi }
	return []Measure{
		newRDMMeasure("rsa", "Pearson correlation of RDMs", Pearson),
		newRDMMeasure("rsa_spearman", "Spearman correlation of RDMs", Spearman),
		newRDMMeasure("rsa_cosine", "cosine of RDMs", Cosine),
		newResponseMeasure("cka", "linear centered kernel alignment", false, activity, CKA),
		newResponseMeasure("procrustes", "distance after the optimal rotation", true, activity, Procrustes),
		newResponseMeasure("probe", "cross-validated R² of the first, predicted from the second", false, activity, Probe),
		newResponseMeasure("matching", "mean |r| of units paired one to one", false, activity, Match),
		newResponseMeasure("output_error", "squared error of outputs, over the first's variance", true, outputs, OutputError),
		newResponseMeasure("novel_error", "output error on new stimulus dimensions", true, novelOutputs, OutputError),
		newResponseMeasure("error_consistency", "Cohen's κ of correct and incorrect responses", false, correct, ErrorConsistency),
		newResponseMeasure("xi_correlation", "Pearson correlation of ξ or reaction times", false, xi, XiCorrelation),
	}
}

// FindMeasure returns the measure with the given name.
func FindMeasure(name string) (Measure, error) {
	var names []string
	for _, m := range ListMeasures() {
		if names = append(names, m.Name); m.Name == name {
			return m, nil
		}
	}
	return Measure{}, suggest.NewUnknownError("measure", name, names)
}

// ListApplicableMeasures returns the measures that apply to all of systems.
func ListApplicableMeasures(systems ...System) []Measure {
	return slices.DeleteFunc(ListMeasures(), func(m Measure) bool {
		return slices.ContainsFunc(systems, func(s System) bool { return !m.Applies(s) })
	})
}

func newResponseMeasure(name, description string, isDistance bool, getField func(System) *Responses, compare func(a, b *Responses) (float64, error)) Measure {
	return Measure{
		Name: name, Description: description, IsDistance: isDistance,
		Applies: func(s System) bool { return getField(s) != nil },
		Compare: func(a, b System) (float64, error) { return compare(getField(a), getField(b)) },
	}
}

func newRDMMeasure(name, description string, method Method) Measure {
	getRDM := func(s System) *RDM {
		if s.RDM != nil {
			return s.RDM
		}
		return s.Activity.RDM()
	}
	return Measure{
		Name: name, Description: description,
		Applies: func(s System) bool { return s.RDM != nil || s.Activity != nil },
		Compare: func(a, b System) (float64, error) { return RSA(getRDM(a), getRDM(b), method) },
	}
}
