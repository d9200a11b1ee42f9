package table

import (
	"flag"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"xilab/internal/must"
)

var _ = flag.Set("rapid.seed", "1")

func mustRead(t testing.TB, text string) *Table {
	t.Helper()
	tab, err := Read(strings.NewReader(text), "f.csv")
	if err != nil {
		t.Fatal(err)
	}
	return tab
}

func joinLabels(t testing.TB, tab *Table, name string) string {
	t.Helper()
	c, err := tab.Column(name)
	if err != nil {
		t.Fatal(err)
	}
	out := make([]string, c.Len())
	for i := range out {
		out[i] = c.Label(i)
	}
	return strings.Join(out, "|")
}

func TestWriteCSVPreservesText(t *testing.T) {
	const text = "id,x,ok,note\n007,1.50,TRUE,\"a, b\"\n12345678901234567891,-2e3,false,NA\n12345678901234567892,,,'quoted'\n"
	tab := mustRead(t, text)
	if actual := string(tab.CSV()); actual != text {
		t.Errorf("got\n%s", actual)
	}
	if actual := joinLabels(t, tab, "id"); actual != "007|12345678901234567891|12345678901234567892" {
		t.Errorf("identifiers became %s", actual)
	}
}

func TestWriteCSVEscapesFormulas(t *testing.T) {
	tab, _ := New(Strings("=name", []string{"=1+1", "@x", "-3", "+a"}), Numbers("x", []float64{-1.5, -1e-9, math.NaN(), 1e6}))
	if actual, expected := string(tab.CSV()), "'=name,x\n'=1+1,-1.5\n'@x,-1e-09\n-3,\n'+a,1000000\n"; actual != expected {
		t.Errorf("got\n%sexpected\n%s", actual, expected)
	}
}

func TestCSVRoundTrip(t *testing.T) {
	cell := rapid.StringOfN(rapid.RuneFrom([]rune("'=+-@\",;\t\n 1aξ")), 0, 6, -1)
	rapid.Check(t, func(rt *rapid.T) {
		words := rapid.SliceOfN(cell, 1, 8).Draw(rt, "words")
		numbers := rapid.SliceOfN(rapid.Float64(), len(words), len(words)).Draw(rt, "numbers")
		tab, _ := New(Strings("word", words), Numbers("x", numbers))
		back, err := Read(strings.NewReader(string(tab.CSV())), "f.csv")
		if err != nil || back.Len() != len(words) {
			rt.Fatalf("%v in\n%s", err, tab.CSV())
		}
		for i := range words {
			if w, x := back.columns[0].Text(i), back.columns[1].Float(i); w != words[i] || x != numbers[i] {
				rt.Fatalf("row %d is %q, %v", i, w, x)
			}
		}
	})
}

func TestLevels(t *testing.T) {
	tab := mustRead(t, "cue,n\nright,10\nNone,9\nLeft,10.0\n")
	if actual := tab.columns[0].Levels(); !slices.Equal(actual, []string{"Left", "None", "right"}) {
		t.Errorf("text levels %v", actual)
	}
	if actual := tab.columns[1].Levels(); !slices.Equal(actual, []string{"9", "10"}) {
		t.Errorf("number levels %v", actual)
	}
	order := []string{"None", "right", "Left"}
	declared, err := tab.WithLevels("cue", order)
	if err != nil || !slices.Equal(declared.columns[0].Levels(), order) {
		t.Errorf("declared levels: %v", err)
	}
	_, err = tab.WithLevels("cue", []string{"right", "None", "left"})
	must.Fail(t, err, `f.csv:4: cue is "Left", which is not among its declared levels, ["right" "None" "left"]`)
	_, err = tab.WithLevels("n", []string{"9", "10", "11"})
	must.Fail(t, err, `unknown level of n "11"`)
}

func TestWhereKeepsOrigins(t *testing.T) {
	tab := mustRead(t, "ok,cond,rt\n1,easy,300\n\n0,hard,400\n1,hard,500\n1,hard,\n1,hard,900\n")
	limit := 500.0
	actual, err := tab.Where(Equal("ok", "true"), Equal("cond", "hard"), Condition{Column: "RT", Max: &limit})
	if err != nil || actual.Len() != 1 || actual.Origin(0) != "f.csv:5" {
		t.Errorf("got %v, %v", actual, err)
	}
	_, err = tab.Where(Equal("cond", "esy"))
	must.Fail(t, err, `did you mean "easy"?`)
	_, err = tab.Where(Equal("ok", "yes"))
	must.Fail(t, err, `unknown value of ok "yes"`)
}

func TestPredictorRejectsTextInNumericColumn(t *testing.T) {
	_, err := mustRead(t, "x,y\n1,1\n2,1\n#DIV/0!,1\n").Predictor("x")
	must.Fail(t, err, `f.csv:4: x is "#DIV/0!", which is not a number`)
	_, err = mustRead(t, "x,y\n1,1\n(2),1\n(3),1\n").Predictor("x")
	must.Fail(t, err, `f.csv:3: x is "(2)", which is not a plain number`)
}

func TestCodesRejectsNearDuplicateLevels(t *testing.T) {
	tab := mustRead(t, "cond,name\nhard,Zo\u00eb\neasy,Zoe\u0308\nHard,Zo\u00eb\n")
	if _, levels, err := tab.Codes("name"); err != nil || len(levels) != 1 {
		t.Errorf("one name, composed and not, gave %q, %v", levels, err)
	}
	_, _, err := tab.Codes("cond")
	must.Fail(t, err, `cond is "hard" at f.csv:2, but "Hard" at f.csv:4`)
	declared, _ := tab.WithLevels("cond", []string{"easy", "hard", "Hard"})
	if _, levels, err := declared.Codes("cond"); err != nil || len(levels) != 3 {
		t.Errorf("declared levels gave %q, %v", levels, err)
	}
}

func Example() {
	t, err := Read(strings.NewReader("Subject;RT\nb;0,61\na;0,52\nb;NA\n"), "rt.csv")
	if err != nil {
		panic(err)
	}
	rt, _ := t.Floats("rt")
	groups, _ := t.GroupBy("subject")
	fmt.Println(rt, groups, t.Origin(2))
	_ = t.Select(groups[0].Rows).Replace(Numbers("RT", []float64{520})).WriteCSV(os.Stdout)
	// Output:
	// [0.61 0.52 NaN] [{[a] [1]} {[b] [0 2]}] rt.csv:4
	// Subject,RT
	// a,520
}
