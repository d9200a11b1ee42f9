package figures

import "testing"

func TestBarsExcludeFailedUnits(t *testing.T) {
	f := mustDraw(t, Bars{
		X: buildCyclicFactor("x", 6, "a", "a", "a", "a", "a", "b"), Units: buildCyclicFactor("seed", 6, "1", "1", "1", "2", "3", "1"),
		Y: Variable{"y", []float64{1, 2, 3, 4, 100, 7}}, Failed: []bool{false, false, false, false, true, true}, FailureLabel: "lost",
	})
	got := f.table.encodeCSV()
	if expected := "x,seed,counted,y,n,mean,sem\na,1,true,2,2,3,1\na,2,true,4,2,3,1\na,3,false,100,2,3,1\nb,1,false,7,0,,\n"; string(got) != expected {
		t.Errorf("got %q, expected %q", got, expected)
	}
}
