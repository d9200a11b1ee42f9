package analysis

import (
	"xilab/stats"
	"xilab/stats/human"
)

// correlateMeans correlates predictors with the stimuli's means of a column of the participants' trials.
type correlateMeans struct {
	Formula  string   `json:"correlate_means"`               // the formula
	Within   []string `json:"within"`                        // the conditions, whose means are subtracted first
	Subject  string   `json:"subject"`                       // the column that identifies the participant
	Stimulus string   `json:"stimulus"`                      // the column that identifies the stimulus
	Method   string   `json:"method"`                        // of correlation
	Splits   int      `json:"splits" jsonschema:"minimum=1"` // the number of split-half repetitions
	Seed     uint64   `json:"seed"`                          // of the random numbers
	Options
}

func newCorrelateMeans() settings { return &correlateMeans{Splits: human.DefaultSplits, Seed: 1} }

func (c *correlateMeans) newAnalysis() stats.Analysis {
	return human.CorrelateMeans{Formula: c.Formula, Within: c.Within, Subject: c.Subject, Stimulus: c.Stimulus, Method: c.Method, Splits: c.Splits, Seed: c.Seed}
}

func (c *correlateMeans) describeMethod() []string {
	sentences := []string{"Correlations with the participants' mean for each stimulus were compared with a split-half noise ceiling."}
	if len(c.Within) > 0 {
		sentences = append(sentences, "For a correlation within conditions, and for its ceiling, each condition's mean was subtracted first.")
	}
	return sentences
}

func (*correlateMeans) listKeyStatistics() []string { return []string{"r", "p", "n", "ceiling"} }

// signatures tests the six signatures of perceptual decisions.
type signatures struct {
	Formula  string `json:"signatures"`                    // the formula
	Speeded  string `json:"speeded" jsonschema:"required"` // the level that stresses speed
	Harder   string `json:"harder" jsonschema:"required"`  // the more difficult level
	Subject  string `json:"subject"`                       // the column that identifies the participant
	Stimulus string `json:"stimulus"`                      // the column that identifies the stimulus
	Options
}

func newSignatures() settings { return &signatures{} }

func (s *signatures) newAnalysis() stats.Analysis {
	return human.Signatures{Formula: s.Formula, Speeded: s.Speeded, Harder: s.Harder, Subject: s.Subject, Stimulus: s.Stimulus}
}

func (*signatures) describeMethod() []string {
	return []string{"Each of the six signatures of Rafiei et al. (2024) counts as shown if its effects, averaged over conditions for each subject, " +
		"had the expected sign and p < .05 in a t-test over subjects."}
}

func (*signatures) listKeyStatistics() []string { return []string{"shown", "n"} }
