package stats

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"xilab/internal/rank"
	"xilab/internal/validate"
	"xilab/stats/internal/apa"
	"xilab/stats/table"
)

// Bounds on the number of bootstrap samples, and the default.
const (
	minSampleCount     = 100
	maxSampleCount     = 1_000_000
	DefaultSampleCount = 2000
)

// Bootstrap computes a percentile interval of a statistic by resampling whole clusters with replacement. Its result is a
// [*BootstrapResult].
type Bootstrap struct {
	Formula string
	// Cluster names the column, such as subject, whose levels are resampled. If it is
	// empty, each row is a cluster.
	Cluster string
	// Statistic is mean, for "y ~ 1"; difference, of the means of the two levels in
	// "y ~ factor"; or slope, pearson or spearman, for "y ~ x". The default is the
	// first of these that is valid for the formula and the type of its column.
	Statistic string
	Samples   int
	Seed      uint64
}

// BootstrapResult is the result of a [Bootstrap].
type BootstrapResult struct {
	Summary
	Statistic      string     `json:"statistic"`
	N              int        `json:"n"`
	ClusterCount   int        `json:"n_clusters"`
	SampleCount    int        `json:"samples"`
	UndefinedCount int        `json:"n_undefined"` // samples in which the statistic is undefined
	Seed           uint64     `json:"seed"`
	Estimate       float64    `json:"estimate"`
	SE             float64    `json:"se"`
	CI             [2]float64 `json:"ci"`
}

func (a Bootstrap) parse() (request, error) {
	err := cmp.Or(
		validate.OneOf("statistic", cmp.Or(a.Statistic, "mean"), slices.Sorted(maps.Keys(bootstrapStatistics))...),
		validate.Range("samples", cmp.Or(a.Samples, DefaultSampleCount), minSampleCount, maxSampleCount),
	)
	if err != nil {
		return request{}, err
	}
	minVariableCount, maxVariableCount := 0, 1
	if a.Statistic == "mean" {
		maxVariableCount = 0
	} else if a.Statistic != "" {
		minVariableCount = 1
	}
	f, err := parseSingleTerm(a.Formula, minVariableCount, maxVariableCount, `"y ~ 1" for a mean, and "y ~ x" for any other statistic`)
	return request{f, []string{a.Cluster}}, err
}

// Columns implements [Analysis].
func (a Bootstrap) Columns() ([]string, error) { return listColumns(a.parse()) }

// Run implements [Analysis].
func (a Bootstrap) Run(t *table.Table) (Result, error) {
	rows, summary, err := newFrame(a.parse, t)
	if err != nil {
		return nil, err
	}
	r := &BootstrapResult{Summary: summary, Statistic: a.Statistic, N: rows.Len(), SampleCount: cmp.Or(a.Samples, DefaultSampleCount), Seed: a.Seed}
	y, err := rows.getNonConstantValues(rows.formula.Response)
	if err != nil {
		return nil, err
	}
	x, err := r.resolvePredictor(rows)
	if err != nil {
		return nil, err
	}
	clusters := rows.buildRowFactor()
	if a.Cluster != "" {
		if clusters, err = rows.buildFactor(a.Cluster); err != nil {
			return nil, err
		}
	}
	statistic := newClusterStatistic(r.Statistic, x, y, clusters)
	r.ClusterCount = len(clusters.levels)
	r.Estimate = statistic(slices.Repeat([]float64{1}, r.ClusterCount))
	values := r.resample(statistic)
	if r.UndefinedCount = r.SampleCount - len(values); r.UndefinedCount > r.SampleCount/4 {
		return nil, fmt.Errorf("the %s is undefined in %d of %d samples; there are too few clusters", r.Statistic, r.UndefinedCount, r.SampleCount)
	} else if r.UndefinedCount > 0 {
		r.Notef("Excluded %d of %d samples, in which the %s was undefined.", r.UndefinedCount, r.SampleCount, r.Statistic)
	}
	slices.Sort(values)
	r.SE, r.CI = stat.StdDev(values, nil), [2]float64{rank.ComputeQuantile(values, 1-upperQuantile), rank.ComputeQuantile(values, upperQuantile)}
	r.formatSummary()
	return r, nil
}

// resolvePredictor sets r.Statistic to its default if it is empty, and returns the statistic's x for each row.
func (r *BootstrapResult) resolvePredictor(rows frame) ([]float64, error) {
	x := make([]float64, rows.Len())
	if len(rows.formula.Fixed.Terms) == 0 {
		r.Statistic = "mean"
		return x, nil
	}
	term := rows.formula.Fixed.Terms[0]
	if isFactor, err := rows.isFactor(term[0]); err != nil {
		return nil, err
	} else if isFactor {
		r.Statistic = cmp.Or(r.Statistic, "difference")
	}
	if r.Statistic = cmp.Or(r.Statistic, "slope"); r.Statistic != "difference" {
		return rows.getNonConstantValues(term[0])
	}
	group, err := rows.buildTwoLevelFactor(term)
	for row, code := range group.codes {
		x[row] = float64(code)
	}
	r.Levels = group.levels
	return x, err
}

// resample returns the value of statistic in each bootstrap sample in which it is defined.
func (r *BootstrapResult) resample(statistic func(drawCounts []float64) float64) (values []float64) {
	rng, drawCounts := rand.New(rand.NewPCG(r.Seed, 0)), make([]float64, r.ClusterCount)
	for range r.SampleCount {
		clear(drawCounts)
		for range drawCounts {
			drawCounts[rng.IntN(len(drawCounts))]++
		}
		if v := statistic(drawCounts); !math.IsNaN(v) {
			values = append(values, v)
		}
	}
	return values
}

func (r *BootstrapResult) formatSummary() {
	name, ci := r.Statistic, apa.FormatInterval(r.CI, apa.FormatNumber)
	if r.Levels != nil {
		name = r.Levels[0] + " − " + r.Levels[1]
	}
	method := fmt.Sprintf("%d bootstrap samples of %d clusters, seed %d", r.SampleCount, r.ClusterCount, r.Seed)
	r.Kind = "bootstrap"
	r.Tables = []TextTable{{fmt.Sprintf("Bootstrap: %s (%s)", r.Formula, method), []string{"Statistic", "Estimate", "SE", "95% CI"},
		[][]string{{name, apa.FormatNumber(r.Estimate), apa.FormatNumber(r.SE), ci}}}}
	r.Sentence = fmt.Sprintf("%s: %s = %s, SE = %s, 95%% CI %s (%s).", r.Formula, name, apa.FormatNumber(r.Estimate), apa.FormatNumber(r.SE), ci, method)
	r.Statistics = map[string]float64{"estimate": r.Estimate, "se": r.SE, "n": float64(r.N)}
}
