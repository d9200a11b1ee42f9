package stats

import (
	"fmt"
	"slices"

	"xilab/internal/plural"
	"xilab/stats/formula"
)

// maxConditions is the maximum number of combinations of within-subject levels in an ANOVA.
const maxConditions = 500

// anovaLayout holds an ANOVA's data: the mean of each subject in each condition.
type anovaLayout struct {
	within      formula.Term // the within-subject factors; the first varies slowest in means
	levelCounts []int        // of each factor in within
	means       [][]float64  // indexed by condition, then subject
	between     []formula.Term
	x           *basis // the design of between, with a row for each subject
}

func newANOVALayout(rows frame, a ANOVA, s *Summary) (*anovaLayout, error) {
	y, err := rows.getNonConstantValues(rows.formula.Response)
	if err != nil {
		return nil, err
	}
	l, subject := &anovaLayout{}, rows.buildRowFactor()
	if a.Within != "" {
		subjectColumns := append(slices.Compact(slices.Sorted(slices.Values(a.Between))), a.Within)
		if subject, err = rows.buildFactor(subjectColumns...); err != nil {
			return nil, err
		}
	}
	conditionCount := 1
	for _, term := range rows.formula.Fixed.Terms { // main effects come first
		if len(term) == 1 {
			g, err := rows.crossVariables(term)
			if err != nil {
				return nil, err
			}
			isWithin, err := isWithinSubjects(term, g, subject)
			if err != nil {
				return nil, err
			}
			if isWithin {
				l.within, l.levelCounts = append(l.within, term[0]), append(l.levelCounts, len(g.levels))
				if conditionCount *= len(g.levels); conditionCount > maxConditions {
					return nil, fmt.Errorf("%s has %d conditions, and the limit is %d; use a regression for a continuous predictor",
						l.within, conditionCount, maxConditions)
				}
			}
		}
		if _, between := l.splitTerm(term); len(between) == len(term) {
			l.between = append(l.between, term)
		}
	}
	cells, err := rows.crossVariables(l.within)
	if err != nil {
		return nil, err
	}
	if len(cells.levels) < conditionCount {
		return nil, fmt.Errorf("only %d of the %d combinations of %s occur", len(cells.levels), conditionCount, l.within)
	}
	if l.means, err = computeCellMeans(y, cells, subject, s); err != nil {
		return nil, err
	}
	var completeSubjects []int
	if l.means, completeSubjects = selectCompleteKeys(l.means, subject, s); len(completeSubjects) < 2 {
		return nil, fmt.Errorf("%d of the %d levels of %s have every condition of %s, and an ANOVA needs two or more; a mixed model accepts incomplete data",
			len(completeSubjects), len(subject.levels), subject.name, l.within)
	}
	return l, l.buildBetweenDesign(rows, subject, completeSubjects)
}

// isWithinSubjects reports whether g, the factor of term, varies within a subject. It is an error if g varies within only a minority of
// the subjects: as a within-subject factor, it would exclude all the others.
func isWithinSubjects(term formula.Term, g, subject factor) (bool, error) {
	varying := listVaryingLevels(subject, g.codes)
	if len(varying) > 0 && 2*len(varying) < len(subject.levels) {
		return false, fmt.Errorf("%s varies within only %d of the %d levels of %s, such as %q. If an id stands for another subject at each level of %[1]s, "+
			"name that factor with between; otherwise correct those rows, or use a mixed model, which accepts incomplete data",
			term, len(varying), len(subject.levels), subject.name, varying[0])
	}
	return len(varying) > 0, nil
}

// buildBetweenDesign sets l.x from one row of each subject whose code is in subjectCodes. It overwrites subjectCodes.
func (l *anovaLayout) buildBetweenDesign(rows frame, subject factor, subjectCodes []int) error {
	rowByCode := make([]int, len(subject.levels))
	for row, code := range subject.codes {
		rowByCode[code] = row
	}
	for i, code := range subjectCodes {
		subjectCodes[i] = rowByCode[code]
	}
	builder := designBuilder{frame: frame{Table: rows.Select(subjectCodes)}, allFactors: true, centered: true}
	d, err := builder.buildDesign(formula.Effects{Intercept: true, Terms: l.between}, maxCoefficients)
	if err != nil {
		return err
	}
	if len(subjectCodes) <= len(d.columns) {
		return fmt.Errorf("%s cannot estimate %d means and an error variance; "+
			"an ANOVA treats every predictor as a factor, so use a regression for a continuous one",
			plural.FormatCount(len(subjectCodes), subject.name), len(d.columns))
	}
	if l.x, err = newBasis(d); err != nil {
		return fmt.Errorf("some combination of levels never occurs, or two factors are confounded: %w", err)
	}
	return nil
}

// splitTerm returns the within-subject and the between-subject factors of term.
func (l *anovaLayout) splitTerm(term formula.Term) (within, between formula.Term) {
	for _, v := range term {
		if slices.Contains(l.within, v) {
			within = append(within, v)
		} else {
			between = append(between, v)
		}
	}
	return within, between
}
