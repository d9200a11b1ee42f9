package stats

import (
	"testing"

	"xilab/internal/must"
)

func TestPairedTTestMatchesRowsByKey(t *testing.T) {
	data := parseRows("k,c,y 3,b,300 1,a,101 4,a,404 2,b,200 5,a,9 1,b,100 3,a,303 4,b,400 2,a,201 2,a,203")
	r := must.Get(TTest{Formula: "y ~ c", Within: "k"}.Run(data)).(*MeanTest)
	must.Near(t, "t", r.T, 3.873, 5e-4)
	must.Near(t, "p", r.P, 0.0305, 5e-5)
	must.Near(t, "d", r.D, 1.936, 5e-4)
	if r.DF != 3 || r.IncompleteCount != 1 || len(r.Notes()) != 2 {
		t.Errorf("df %v, %d incomplete, notes %q", r.DF, r.IncompleteCount, r.Notes())
	}
}
