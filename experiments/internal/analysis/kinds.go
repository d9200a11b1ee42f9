package analysis

import (
	"xilab/stats"
	"xilab/stats/human"
)

// kinds maps the key that holds the formula of each kind of analysis to a constructor of its default settings.
var kinds = map[string]func() settings{
	"regress":   func() settings { return &regress{} },
	"ttest":     func() settings { return &ttest{} },
	"wilcoxon":  func() settings { return &wilcoxon{} },
	"anova":     func() settings { return &anova{} },
	"correlate": func() settings { return &correlate{} },
	"ks":        func() settings { return &ks{} },
	"bootstrap": func() settings { return &bootstrap{Samples: stats.DefaultSampleCount, Seed: 1} },
	"p_adjust":  func() settings { return &pAdjust{} },
	"power": func() settings {
		return &power{Alpha: stats.DefaultAlpha, Simulations: stats.DefaultSimulationCount, Seed: 1}
	},
	"correlate_means": newCorrelateMeans,
	"signatures":      newSignatures,
	"align": func() settings {
		return &align{Splits: human.DefaultSplits, Folds: human.DefaultFolds, Seed: 1}
	},
}

// contrasts are the keys that ttest and wilcoxon share.
type contrasts struct {
	Within string  `json:"within"` // the column that identifies a pair; without it, the groups are independent
	Mu     float64 `json:"mu"`     // the mean under the null hypothesis
	Adjust string  `json:"adjust"` // the correction for several tests
	Options
}

type ttest struct {
	Formula string `json:"ttest"` // the formula
	contrasts
}

func (t *ttest) newAnalysis() stats.Analysis {
	return stats.TTest{Formula: t.Formula, Within: t.Within, Mu: t.Mu, Adjust: t.Adjust}
}

func (*ttest) describeMethod() []string {
	return []string{"Means were compared by t-tests: paired where conditions share a unit, whose trials were averaged first, and otherwise Welch's. " +
		"For paired tests, Cohen's d is the mean difference over its SD."}
}

func (*ttest) listKeyStatistics() []string { return []string{"mean", "se", "t", "df", "p", "d", "n"} }

type wilcoxon struct {
	Formula string `json:"wilcoxon"` // the formula
	contrasts
}

func (w *wilcoxon) newAnalysis() stats.Analysis {
	return stats.Wilcoxon{Formula: w.Formula, Within: w.Within, Mu: w.Mu, Adjust: w.Adjust}
}

func (*wilcoxon) describeMethod() []string {
	return []string{"Conditions were compared by Wilcoxon's tests."}
}

func (*wilcoxon) listKeyStatistics() []string { return []string{"v", "w", "p", "r", "n"} }

type anova struct {
	Formula string   `json:"anova"`   // the formula
	Within  string   `json:"within"`  // the column that identifies the subject
	Between []string `json:"between"` // factors that vary between subjects
	Options
}

func (a *anova) newAnalysis() stats.Analysis {
	return stats.ANOVA{Formula: a.Formula, Within: a.Within, Between: a.Between}
}

func (*anova) describeMethod() []string {
	return []string{"Effects of the factors were tested by analysis of variance, with the Greenhouse–Geisser correction for repeated measures."}
}

func (*anova) listKeyStatistics() []string {
	return []string{"f", "df1", "df2", "p", "p_gg", "partial_eta2", "n"}
}

type correlate struct {
	Formula string `json:"correlate"` // the formula
	Method  string `json:"method"`    // of correlation
	Versus  string `json:"versus"`    // another column, whose correlation is compared by Williams' test
	Options
}

func (c *correlate) newAnalysis() stats.Analysis {
	return stats.Correlate{Formula: c.Formula, Method: c.Method, Versus: c.Versus}
}

func (c *correlate) describeMethod() []string {
	sentences := []string{"Associations are given as correlation coefficients."}
	if c.Versus != "" {
		sentences = append(sentences, "Correlations that share a variable were compared by Williams' test.")
	}
	return sentences
}

func (*correlate) listKeyStatistics() []string { return []string{"r", "r_versus", "t", "df", "p", "n"} }

type ks struct {
	Formula string `json:"ks"` // the formula
	Options
}

func (k *ks) newAnalysis() stats.Analysis { return stats.KS{Formula: k.Formula} }

func (*ks) describeMethod() []string {
	return []string{"Distributions were compared by the Kolmogorov–Smirnov test."}
}

func (*ks) listKeyStatistics() []string { return []string{"d", "p", "n"} }

type bootstrap struct {
	Formula   string `json:"bootstrap"`                        // the formula
	Cluster   string `json:"cluster"`                          // the column whose rows are not independent
	Statistic string `json:"statistic"`                        // the statistic to resample
	Samples   int    `json:"samples" jsonschema:"minimum=100"` // the number of resamples
	Seed      uint64 `json:"seed"`                             // of the random numbers
	Options
}

func (b *bootstrap) newAnalysis() stats.Analysis {
	return stats.Bootstrap{Formula: b.Formula, Cluster: b.Cluster, Statistic: b.Statistic, Samples: b.Samples, Seed: b.Seed}
}

func (*bootstrap) describeMethod() []string {
	return []string{"Bootstrap intervals came from seeded resampling."}
}

func (*bootstrap) listKeyStatistics() []string { return []string{"estimate", "se", "n"} }

type pAdjust struct {
	Column string `json:"p_adjust"` // a column of p-values
	Options
}

func (p *pAdjust) newAnalysis() stats.Analysis { return stats.Adjust{Column: p.Column} }

func (*pAdjust) describeMethod() []string {
	return []string{"P-values were adjusted by the methods of Bonferroni, of Holm, and of Benjamini and Hochberg."}
}

func (*pAdjust) listKeyStatistics() []string { return []string{"n"} }

// align measures how well a model's metrics predict human reaction times.
type align struct {
	Formula   string   `json:"align"`                         // the formula
	Subject   string   `json:"subject"`                       // the column that identifies the participant
	Stimulus  string   `json:"stimulus"`                      // the column that identifies the stimulus
	Baselines []string `json:"baselines"`                     // measures of the stimulus to compare with
	Cluster   string   `json:"cluster"`                       // the column whose rows are not independent
	Method    string   `json:"method"`                        // of correlation
	Splits    int      `json:"splits" jsonschema:"minimum=1"` // the number of split-half repetitions
	Folds     int      `json:"folds" jsonschema:"minimum=2"`  // the number of cross-validation folds
	Seed      uint64   `json:"seed"`                          // of the random numbers
	Options
}

func (a *align) newAnalysis() stats.Analysis {
	return human.Align{Formula: a.Formula, Subject: a.Subject, Stimulus: a.Stimulus, Baselines: a.Baselines,
		Cluster: a.Cluster, Method: a.Method, Splits: a.Splits, Folds: a.Folds, Seed: a.Seed}
}

func (*align) describeMethod() []string {
	return []string{"The correlation with participants' mean reaction times was compared with a split-half noise ceiling, " +
		"and with predictors that need no model."}
}

func (*align) listKeyStatistics() []string {
	return []string{"r", "p", "n", "ceiling", "b", "se", "chi2"}
}
