package stats

import (
	"slices"
	"strings"
	"testing"

	"xilab/internal/must"
	"xilab/stats/table"
)

func assertDesign(t *testing.T, r *ANOVAResult, subjectCount int, within, between []string, title string) {
	t.Helper()
	if r.SubjectCount != subjectCount || !slices.Equal(r.WithinFactors, within) || !slices.Equal(r.BetweenFactors, between) {
		t.Errorf("got n = %d, within %q, between %q; expected %d, %q, %q", r.SubjectCount, r.WithinFactors, r.BetweenFactors, subjectCount, within, between)
	}
	if !strings.Contains(Text(r), title) {
		t.Errorf("expected %q in\n%s", title, Text(r))
	}
}

// In this file, each of two groups numbers its subjects from 1 to 4.
func TestANOVAReportsDesignAndBetweenOverridesIt(t *testing.T) {
	data := must.Get(table.ReadFile("testdata/ids_reused.csv"))
	analysis := ANOVA{Formula: "rt ~ cond * group", Within: "subject"}
	r := must.Get(analysis.Run(data)).(*ANOVAResult)
	assertDesign(t, r, 4, []string{"cond", "group"}, nil, "Within-subject factors: cond, group. Between-subject factors: none.")
	must.Near(t, "F of cond", r.Effects[0].F, 369.53, 0.005)

	analysis.Between = []string{"group"}
	r = must.Get(analysis.Run(data)).(*ANOVAResult)
	assertDesign(t, r, 8, []string{"cond"}, []string{"group"}, "Within-subject factors: cond. Between-subject factors: group.")
	for i, expected := range []float64{69.07, 0.06, 0.03} {
		must.Near(t, "F of "+r.Effects[i].Effect, r.Effects[i].F, expected, 0.005)
		must.Near(t, "df2 of "+r.Effects[i].Effect, float64(r.Effects[i].DF2), 6, 0)
	}

	r = must.Get(ANOVA{Formula: "rt ~ cond * group"}.Run(data)).(*ANOVAResult)
	assertDesign(t, r, 64, nil, []string{"cond", "group"}, "Within-subject factors: none. Between-subject factors: cond, group.")
}

func TestBetweenIsEquivalentToUniqueSubjectIDs(t *testing.T) {
	data := parseRows("reused,unique,g,c,y 1,1,1,a,3 1,1,1,b,5 2,2,1,a,4 2,2,1,b,9 " +
		"1,3,2,a,1 1,3,2,b,2 2,4,2,a,6 2,4,2,b,5 3,5,2,a,2 3,5,2,b,7 4,6,2,a,8")
	if text := Text(must.Get(ANOVA{Formula: "y ~ g * c", Within: "reused"}.Run(data))); !strings.Contains(text, "name that factor with between") {
		t.Errorf("subjects were excluded without a mention of between in\n%s", text)
	}
	for _, text := range []string{"y ~ g * c", "y ~ c * factor(g)", "y ~ g"} {
		expected := must.Get(ANOVA{Formula: text, Within: "unique"}.Run(data)).(*ANOVAResult)
		for _, subject := range []string{"reused", "unique"} {
			actual := must.Get(ANOVA{Formula: text, Within: subject, Between: []string{"g", "g"}}.Run(data)).(*ANOVAResult)
			assertDesign(t, actual, expected.SubjectCount, expected.WithinFactors, expected.BetweenFactors, expected.APA())
		}
	}
}

func TestFactorThatVariesWithinFewSubjectsIsRejected(t *testing.T) {
	data := parseRows("id,g,y a,1,3 b,1,4 c,1,6 d,1,2 c,2,9 d,2,7 e,2,8 f,2,5")
	_, err := ANOVA{Formula: "y ~ g", Within: "id"}.Run(data)
	must.Fail(t, err, `g varies within only 2 of the 6 levels of id, such as "c"`)
	assertDesign(t, must.Get(ANOVA{Formula: "y ~ g", Within: "id", Between: []string{"g"}}.Run(data)).(*ANOVAResult), 8, nil, []string{"g"}, "F(1, 6)")
}
