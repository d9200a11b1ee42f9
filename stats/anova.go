package stats

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"xilab/internal/validate"
	"xilab/stats/formula"
	"xilab/stats/internal/apa"
	"xilab/stats/table"
)

// ANOVA is an analysis of variance with type III sums of squares, as in afex. Every predictor is a factor, even if it is numeric. Its
// result is an [*ANOVAResult].
type ANOVA struct {
	Formula string
	// Within names the subject column, for repeated measures. A factor that varies within a subject is a within-subject factor,
	// and any other is between subjects. A subject's rows in one condition are averaged. A subject with a missing condition is excluded.
	Within string
	// Between names factors of Formula that are between subjects even though they vary within a value of Within, as when
	// each group numbers its subjects from 1. A subject is then a combination of Within and these factors.
	Between []string
}

// ANOVAResult is an analysis of variance table.
type ANOVAResult struct {
	Summary
	SubjectCount   int      `json:"n_subjects"` // the row count, without repeated measures
	WithinFactors  []string `json:"within_factors"`
	BetweenFactors []string `json:"between_factors"`
	Effects        []Effect `json:"effects"`
}

// Effect is a row of an [ANOVAResult]. If sphericity does not apply, Mauchly is nil and both ε are 1.
type Effect struct {
	Effect          string   `json:"effect"`
	SS              float64  `json:"ss"`
	DF1             int      `json:"df1"`
	SSError         float64  `json:"ss_error"`
	DF2             int      `json:"df2"`
	F               float64  `json:"f"`
	P               float64  `json:"p"`
	PartialEta2     float64  `json:"partial_eta2"`
	GeneralizedEta2 float64  `json:"generalized_eta2"`
	Mauchly         *Mauchly `json:"mauchly"`
	GGEpsilon       float64  `json:"gg_epsilon"` // Greenhouse-Geisser
	PGG             float64  `json:"p_gg"`
	HFEpsilon       Float    `json:"hf_epsilon"` // Huynh-Feldt; capped at 1 only for PHF
	PHF             Float    `json:"p_hf"`
}

func (a ANOVA) parse() (request, error) {
	f, err := formula.Parse(a.Formula)
	if err != nil {
		return request{}, err
	}
	if len(f.Random) > 0 || !f.Fixed.Intercept || len(f.Fixed.Terms) == 0 {
		return request{}, fmt.Errorf(`formula %q: an ANOVA takes factors, as in "y ~ a * b"; for repeated measures, name the subject column with within`, f)
	}
	if interaction, marginal := findMissingMarginalTerm(f.Fixed.Terms); interaction != nil {
		return request{}, fmt.Errorf("formula %q: the interaction %s requires the term %s; cross the factors with *", f, interaction, marginal)
	}
	for _, name := range a.Between {
		if err := validate.OneOf("between", name, f.Columns()[1:]...); err != nil {
			return request{}, fmt.Errorf("between must name factors of the formula %q: %w", f, err)
		}
	}
	return request{f, []string{a.Within}}, validateWithin(f, a.Within)
}

// findMissingMarginalTerm returns the first interaction in terms that has a lower-order term missing, and that term. Both are nil if there
// is none.
func findMissingMarginalTerm(terms []formula.Term) (interaction, marginal formula.Term) {
	for _, term := range terms {
		for i := range term {
			if rest := slices.Delete(slices.Clone(term), i, i+1); len(rest) > 0 && findTermIndex(terms, rest) < 0 {
				return term, rest
			}
		}
	}
	return nil, nil
}

func findTermIndex(terms []formula.Term, t formula.Term) int { return slices.IndexFunc(terms, t.Equal) }

// Columns implements [Analysis].
func (a ANOVA) Columns() ([]string, error) { return listColumns(a.parse()) }

// Run implements [Analysis].
func (a ANOVA) Run(t *table.Table) (Result, error) {
	rows, summary, err := newFrame(a.parse, t)
	if err != nil {
		return nil, err
	}
	r := &ANOVAResult{Summary: summary}
	l, err := newANOVALayout(rows, a, &r.Summary)
	if err == nil {
		r.Effects, err = l.testEffects(rows.formula.Fixed.Terms, &r.Summary)
	}
	if err != nil {
		return nil, err
	}
	if r.Kind, r.SubjectCount = "anova", len(l.means[0]); len(l.within) > 0 {
		r.Kind = "rm_anova"
	}
	r.setFactors(l)
	if r.IncompleteCount > 0 {
		r.Notef("If the values of %s restart in each level of a factor, name that factor with between.", a.Within)
	}
	r.formatSummary()
	return r, nil
}

// setFactors records which factors of l are within and between subjects.
func (r *ANOVAResult) setFactors(l *anovaLayout) {
	r.WithinFactors, r.BetweenFactors = []string{}, []string{}
	for _, v := range l.within {
		r.WithinFactors = append(r.WithinFactors, v.Column)
	}
	for _, term := range l.between {
		if len(term) == 1 {
			r.BetweenFactors = append(r.BetweenFactors, term[0].Column)
		}
	}
}

func (r *ANOVAResult) formatSummary() {
	within, between := cmp.Or(strings.Join(r.WithinFactors, ", "), "none"), cmp.Or(strings.Join(r.BetweenFactors, ", "), "none")
	textTable := TextTable{
		Title:  fmt.Sprintf("ANOVA: %s (n = %d). Within-subject factors: %s. Between-subject factors: %s.", r.Formula, r.SubjectCount, within, between),
		Header: []string{"Effect", "SS", "df1", "df2", "F", "p", "ηp²", "ηG²", "Mauchly's W", "p (W)", "GG ε", "p (GG)"},
	}
	var clauses []string
	corrected := false
	for _, e := range r.Effects {
		row := []string{e.Effect, apa.FormatNumber(e.SS), fmt.Sprint(e.DF1), fmt.Sprint(e.DF2), apa.FormatStatistic(e.F), apa.FormatP(e.P),
			apa.FormatFraction(e.PartialEta2), apa.FormatFraction(e.GeneralizedEta2), "", "", "", ""}
		if e.Mauchly != nil {
			row[8], row[9] = apa.FormatFraction(e.Mauchly.W), apa.FormatP(e.Mauchly.P)
		}
		clause := fmt.Sprintf("%s: F(%s, %s) = %s, %s, ηp² = %s", e.Effect,
			apa.FormatDF(e.GGEpsilon*float64(e.DF1)), apa.FormatDF(e.GGEpsilon*float64(e.DF2)), row[4], apa.FormatPClause(e.PGG), row[6])
		if e.Mauchly != nil || e.GGEpsilon < 1 {
			row[10], row[11], corrected = apa.FormatFraction(e.GGEpsilon), apa.FormatP(e.PGG), true
			clause += ", Greenhouse-Geisser ε = " + row[10]
		}
		textTable.Rows, clauses = append(textTable.Rows, row), append(clauses, clause)
	}
	if !corrected {
		textTable.Header = textTable.Header[:8]
		for i, row := range textTable.Rows {
			textTable.Rows[i] = row[:8]
		}
	}
	e := r.Effects[0]
	r.Tables, r.Sentence = []TextTable{textTable}, strings.Join(clauses, "; ")+"."
	r.Statistics = map[string]float64{
		"f": e.F, "df1": float64(e.DF1), "df2": float64(e.DF2), "p": e.P, "p_gg": e.PGG, "partial_eta2": e.PartialEta2, "n": float64(r.SubjectCount),
	}
}
