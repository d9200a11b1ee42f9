package sweep

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"xilab/experiments/internal/config"
	"xilab/experiments/internal/env"
	"xilab/experiments/internal/similarity"
	"xilab/experiments/internal/sliceutil"
	"xilab/experiments/internal/textfmt"
	"xilab/model/student"
	"xilab/stats/table"
)

const convergedColumn = "converged"

// StudentCounts counts a sweep's networks and their failures.
type StudentCounts struct {
	Trained     int `json:"trained"`
	Unconverged int `json:"unconverged"`
	Undefined   int `json:"undefined_scores"` // scores without a value, as for an inactive layer
}

// A Result holds the tables of a sweep.
type Result struct {
	Table    *table.Table // one row for each comparison
	Details  map[*config.DetailTable]*table.Table
	Counts   StudentCounts
	Warnings []string
}

// BuildFactorTable returns the columns of the main table that are known before training.
func (s *Sweep) BuildFactorTable() *table.Table {
	return config.JoinColumns(s.factors.BuildColumns(s.cells))
}

// ListColumns returns the names of the main table's other columns.
func (s *Sweep) ListColumns() []string { return config.JoinColumns(s.buildStudentColumns(nil)).Names() }

// Run trains the students that are not cached, and compares them.
func (s *Sweep) Run(ctx context.Context, env env.Env) (*Result, error) {
	env.Logf("Students: %d, in %d comparisons; they train on the CPU, in float64", len(s.students), len(s.comparisons))
	students, err := s.trainStudents(ctx, env, sliceutil.Indices(len(s.students)))
	if err != nil {
		return nil, err
	}
	trained := map[*studentConfig]*studentConfig{}
	for i, untrained := range s.students {
		trained[untrained] = students[i]
	}
	results := make([]*comparisonResult, len(s.comparisons))
	err = env.ForEach(ctx, "Comparisons", len(results), func(_ context.Context, i int) (err error) {
		c := *s.comparisons[i]
		c.model, c.reference, c.rival = trained[c.model], trained[c.reference], trained[c.rival]
		results[i], err = c.evaluate(s.kernels != nil)
		return c.model.position.Wrap(err)
	})
	if err != nil {
		return nil, err
	}
	r := &Result{Table: config.JoinColumns(s.BuildFactorTable().Columns(), s.buildStudentColumns(results))}
	r.Details = s.buildDetailTables(results, r.Table)
	r.Counts, r.Warnings = countFailures(students, results)
	return r, nil
}

// countFailures returns the counts of unconverged students and undefined scores, and a warning for each.
func countFailures(students []*studentConfig, results []*comparisonResult) (counts StudentCounts, warnings []string) {
	unconverged := slices.DeleteFunc(slices.Clone(students), func(l *studentConfig) bool { return l.getFinalProgress().Converged })
	undefined := slices.Concat(sliceutil.Map(results, func(o *comparisonResult) []error { return o.undefined })...)
	counts = StudentCounts{Trained: len(students), Unconverged: len(unconverged), Undefined: len(undefined)}
	if len(unconverged) > 0 {
		warnings = append(warnings, fmt.Sprintf("%s students did not converge. Their rows are kept, with %s false; "+
			"raise train.epochs, or exclude them with where: {%[2]s: true}.",
			textfmt.FormatFraction(len(unconverged), len(students)), convergedColumn))
	}
	if len(undefined) > 0 {
		warnings = append(warnings, fmt.Sprintf("%d scores are missing. In the first case, %v.", len(undefined), undefined[0]))
	}
	return counts, warnings
}

// buildStudentColumns returns the columns of the main table that follow the factors.
func (s *Sweep) buildStudentColumns(results []*comparisonResult) []*table.Column {
	numberColumn := func(name string, getValue func(*comparisonResult) float64) *table.Column {
		return table.Numbers(name, sliceutil.Map(results, getValue))
	}
	columns := []*table.Column{
		table.Ints("student", sliceutil.Map(sliceutil.Indices(len(results)), func(i int) int { return i + 1 })),
		table.Bools(convergedColumn, sliceutil.Map(results, func(o *comparisonResult) bool {
			return !slices.ContainsFunc(o.listStudents(), func(l *studentConfig) bool { return !l.getFinalProgress().Converged })
		})),
		table.Ints("epochs", sliceutil.Map(results, func(o *comparisonResult) int { return o.model.getFinalProgress().Epoch })),
		table.Ints("halvings", sliceutil.Map(results, func(o *comparisonResult) int { return o.model.getFinalProgress().HalvingCount })),
		numberColumn("train_error", func(o *comparisonResult) float64 { return o.model.getFinalProgress().Error }),
		numberColumn("test_error", func(o *comparisonResult) float64 {
			return valueOrNaN(o.model.result.TestErrors, len(o.model.result.TestErrors)-1)
		}),
		numberColumn("kernel_movement", func(o *comparisonResult) float64 { return o.kernelMovement }),
		numberColumn("theory_gap", func(o *comparisonResult) float64 { return o.theoryGap }),
	}
	for _, name := range s.measures {
		columns = append(columns, numberColumn(name, func(o *comparisonResult) float64 {
			return valueOrNaN(o.scores, slices.Index(similarity.GetMeasureNames(o.measures), name))
		}))
	}
	return columns
}

// valueOrNaN returns values[i], or NaN if i is −1.
func valueOrNaN(values []float64, i int) float64 {
	if i < 0 {
		return math.NaN()
	}
	return values[i]
}

func (s *Sweep) buildDetailTables(results []*comparisonResult, students *table.Table) map[*config.DetailTable]*table.Table {
	var scores, learning, kernels config.DetailBuilder
	for row, o := range results {
		for i, m := range o.measures {
			if o.rival == nil {
				scores.AddRow(row, []string{m.Name}, o.scores[i])
			} else {
				scores.AddRow(row, []string{m.Name}, o.scores[i], o.rivalScores[i], similarity.ComputeVerdicts(m, []float64{o.scores[i], o.rivalScores[i]})[0])
			}
		}
		epochs, training := o.model.listSampledEpochs(), sliceutil.Map(o.model.result.Curve, func(p student.Progress) float64 { return p.Error })
		for i, curve := range [][]float64{training, o.model.result.TestErrors, o.theoryErrors} {
			for k, e := range curve {
				learning.AddRow(row, []string{[...]string{"training", "test", "theory"}[i]}, float64(epochs[k]), e)
			}
		}
		for _, k := range o.kernels {
			n, _ := k.Dims()
			diagonal := mat.Trace(k.Matrix) / float64(n)
			for i := range n * n {
				kernels.AddRow(row, []string{k.network}, float64(i/n+1), float64(i%n+1), k.At(i/n, i%n)/diagonal)
			}
		}
	}
	tables := map[*config.DetailTable]*table.Table{s.scores: scores.Build(s.scores, students), s.learning: learning.Build(s.learning, students)}
	if s.kernels != nil {
		tables[s.kernels] = kernels.Build(s.kernels, students)
	}
	return tables
}

// DescribeMethods returns the methods of a report.
func (s *Sweep) DescribeMethods() string {
	return "Each student is a feed-forward network without biases, " +
		"trained by full-batch gradient descent on the squared error of its teacher's outputs. " +
		"A step that would raise the error is taken back and halved. " +
		"Errors are relative to the targets' sum of squares, and a student stops once it has converged, at train.until. " +
		"Representations are those of the last hidden layer, on the held-out stimuli if there are any. " +
		"Kernel movement is the norm of the change in their kernel over training, relative to its first norm. " +
		"The setting is that of Grant, Poggio, Cheung and Saxe, who give no sizes or rates; those in experiment.yaml are not theirs.\n\n" +
		similarity.DescribeMeasures(s.measures)
}
