package analysis

import (
	"fmt"
	"strings"

	"xilab/stats"
)

// distribution holds the keys that regress and power share.
type distribution struct {
	Family string `json:"family"` // the distribution of the response
	Link   string `json:"link"`   // the link function
}

// regress is a linear or generalized linear model, with random effects if the formula has them.
type regress struct {
	Formula string `json:"regress"` // the formula
	distribution
	// fit by maximum likelihood, not REML
	ML bool `json:"ml"`
	// the unit of a slope, by predictor
	Per map[string]float64 `json:"per"`
	// a nested formula, for a likelihood-ratio test
	Versus string `json:"versus"`
	// the factors whose marginal means are estimated
	EMMeans string `json:"emmeans"`
	// values of numeric predictors for the marginal means
	At        map[string][]float64 `json:"at"`
	Contrasts string               `json:"contrasts" jsonschema:"enum=pairwise,enum=reference,enum=consecutive,enum=none"` // among the marginal means
	// a weight for each marginal mean, by contrast
	ContrastWeights map[string][]float64 `json:"contrast_weights"`
	// the correction for several tests
	Adjust string `json:"adjust"`
	Options
}

func (r *regress) newAnalysis() stats.Analysis {
	return stats.Regress{
		Formula: r.Formula, Family: r.Family, Link: r.Link, ML: r.ML, Per: r.Per, Versus: r.Versus,
		EMMeans: stats.EMMeans{Of: r.EMMeans, At: r.At, Contrasts: r.Contrasts, Weights: r.ContrastWeights, Adjust: r.Adjust},
	}
}

// describeMethod covers the Gaussian family. The data may decide the family, so the method of another depends on the result.
func (r *regress) describeMethod() []string {
	if strings.Contains(r.Formula, "|") {
		return append([]string{"Linear mixed models were specified as in lme4 and fitted by REML, unless marked ML. " +
			"Their fixed effects were tested with Satterthwaite's degrees of freedom."}, r.describeMarginalMeans()...)
	}
	return append([]string{"Regressions were fitted by least squares."}, r.describeMarginalMeans()...)
}

func (r *regress) describeGeneralized(fit *stats.Generalized) []string {
	format := "Generalized linear models (%s family, %s link) were fitted by maximum likelihood, and their coefficients were tested by Wald tests."
	if len(fit.Random) > 0 {
		format = "Generalized linear mixed models (%s family, %s link) were specified as in lme4 and fitted by maximum likelihood with Laplace's approximation. " +
			"Their fixed effects were tested by Wald z-tests."
	}
	sentences := []string{fmt.Sprintf(format, fit.Family, fit.Link)}
	if fit.Separation {
		sentences = append(sentences, "Coefficients that separation made infinite are not reported, and the others are their limits.")
	}
	return append(sentences, r.describeMarginalMeans()...)
}

func (r *regress) describeMarginalMeans() []string {
	if r.EMMeans == "" {
		return nil
	}
	return []string{"Estimated marginal means weighted the levels of the other factors equally, as in emmeans. " +
		"Their contrasts were tested on the scale of the linear predictor, with the adjustment for multiple tests that each result names."}
}

func (*regress) listKeyStatistics() []string {
	return []string{"b", "se", "z", "t", "df", "p", "ratio", "r2", "f", "chi2", "n"}
}

// power simulates studies from the fit of its formula.
type power struct {
	Formula string `json:"power"` // the formula
	distribution
	Within       string    `json:"within"`                             // the column of the pairs, to simulate a paired t-test
	Participants []int     `json:"participants"`                       // the counts to simulate
	Stimuli      []int     `json:"stimuli"`                            // the counts to simulate
	Subject      string    `json:"subject"`                            // the column that identifies the participant
	Stimulus     string    `json:"stimulus"`                           // the column that identifies the stimulus
	Term         string    `json:"term"`                               // the coefficient to test; by default the first after the intercept
	Effect       []float64 `json:"effect"`                             // values of that coefficient; by default the fitted one
	TrialSD      float64   `json:"trial_sd"`                           // adds trial noise to a model's predictions
	EffectSD     float64   `json:"effect_sd"`                          // the SD of the effect among participants
	Alpha        float64   `json:"alpha" jsonschema:"minimum=1e-9"`    // the significance level
	Simulations  int       `json:"simulations" jsonschema:"minimum=1"` // the number of simulated experiments
	Seed         uint64    `json:"seed"`                               // of the random numbers
	Options
}

func (p *power) newAnalysis() stats.Analysis {
	return stats.Power{
		Formula: p.Formula, Family: p.Family, Link: p.Link, Within: p.Within, Participants: p.Participants, Stimuli: p.Stimuli,
		Subject: p.Subject, Stimulus: p.Stimulus, Term: p.Term, Effects: p.Effect, TrialSD: p.TrialSD, EffectSD: p.EffectSD,
		Alpha: p.Alpha, Simulations: p.Simulations, Seed: p.Seed,
	}
}

func (p *power) describeMethod() []string {
	source := "the fitted model, with new random effects"
	if p.Within != "" {
		source = "a normal distribution of the paired differences"
	}
	sentences := []string{fmt.Sprintf("Power was the fraction of %d seeded simulations of each design in which the test was significant at α = %g. "+
		"Responses were drawn from %s, and a simulation that gave no test counted as not significant.", p.Simulations, p.Alpha, source)}
	if p.TrialSD > 0 {
		sentences = append(sentences, fmt.Sprintf("Each simulated participant saw each stimulus once, with SDs of %g for the noise of a trial "+
			"and %g for the effect between participants.", p.TrialSD, p.EffectSD))
	}
	return sentences
}

func (*power) listKeyStatistics() []string { return []string{"power", "b", "n"} }
