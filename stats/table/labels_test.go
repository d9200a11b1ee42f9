package table

import (
	"strings"
	"testing"

	"xilab/internal/must"
)

// stackIDs returns the column id, from one file for each space-separated list of cells.
func stackIDs(t *testing.T, files ...string) *Table {
	var tables []*Table
	for _, cells := range files {
		tables = append(tables, mustRead(t, "n\tid\n1\t"+strings.ReplaceAll(cells, " ", "\n1\t")+"\n"))
	}
	return must.Get(Stack("all", tables...))
}

func TestLevelsKeepTheirSpelling(t *testing.T) {
	for cells, expected := range map[string]string{
		"1.1 1.10 1.2 1.20 1.100":           "1.1 1.10 1.100 1.2 1.20",
		"1 01 001 2":                        "001 01 1 2",
		"1e1 10 1E1":                        "10 1E1 1e1",
		"010 009 100":                       "009 010 100",
		"1,1 1,10":                          "1.1 1.10",
		"9007199254740993 9007199254740992": "9007199254740992 9007199254740993",
		"3 3.0 3.00 [3] +3":                 "3",
		"0 -0.0 .5 0.5":                     "0 0.5",
		"1.1 1.1000000000000001":            "1.1",
		"TRUE true 1 False":                 "false true",
		"valid None NA nan":                 "None valid",
		"1 2 None":                          "1 2",
	} {
		if _, levels, err := stackIDs(t, cells).Codes("id"); err != nil || strings.Join(levels, " ") != expected {
			t.Errorf("%s has levels %q, expected %s; error %v", cells, levels, expected, err)
		}
	}
}

func TestSpellingsThatDifferBetweenFilesAreAmbiguous(t *testing.T) {
	tab := stackIDs(t, "0.5 0.25", "0.50 0.25")
	_, _, err := tab.Codes("id")
	must.Fail(t, err, `id is "0.5" at f.csv:2, but "0.50"`, "--levels")
	_, err = tab.Where(Equal("id", "0.5"))
	must.Fail(t, err, `["0.5" "0.50"] in different files`)
	for levels, expected := range map[string]string{"0.25 0.5": "0.5|0.25|0.5|0.25", "0.25 0.5 0.50": "0.5|0.25|0.50|0.25"} {
		if actual := joinLabels(t, must.Get(tab.WithLevels("id", strings.Fields(levels))), "id"); actual != expected {
			t.Errorf("levels %s gave %s, expected %s", levels, actual, expected)
		}
	}
	if _, levels, err := stackIDs(t, "1.1 1.10", "1.2", "1.20").Codes("id"); err != nil || len(levels) != 4 {
		t.Errorf("identifiers have levels %q; error %v", levels, err)
	}
}

func TestWhereAndLevelsDistinguishIdentifiers(t *testing.T) {
	tab := stackIDs(t, "1.1 1.10 1.2")
	if actual := joinLabels(t, must.Get(tab.Where(Equal("id", "1.10"))), "id"); actual != "1.10" {
		t.Errorf("id=1.10 selected %s", actual)
	}
	if actual := joinLabels(t, must.Get(stackIDs(t, "0.50 0.25").Where(Equal("id", "0.5"))), "id"); actual != "0.50" {
		t.Errorf("id=0.5 selected %s", actual)
	}
	_, err := tab.WithLevels("id", []string{"1.1", "1.2"})
	must.Fail(t, err, `id is "1.10", which is not among its declared levels`)
}

func TestNormalizeLabelsNeverMergesLevels(t *testing.T) {
	for cells, expected := range map[string]string{"007 0.50 007": "7 0.5 7", "1.1 1.10 02": "1.1 1.10 02", "a 01": "a 01"} {
		if actual := strings.Join(Parse("id", strings.Fields(cells)).NormalizeLabels(), " "); actual != expected {
			t.Errorf("%s gave %s, expected %s", cells, actual, expected)
		}
	}
}

func TestFactorFromUnmergedCellsIsAnError(t *testing.T) {
	_, err := mustRead(t, "id,rt\n1,500\n,510\n2,520\n,530\n").CheckMissingLevels("id")
	must.Fail(t, err, "2 of 4 rows have none", "merged cells")
}

func TestMissingMarkersThatMayBeLevels(t *testing.T) {
	for _, cells := range []string{"EU NA EU NA", "go null go null", "100 None 200 None", "a N/A b N/A"} {
		_, err := stackIDs(t, cells).CheckMissingLevels("id")
		must.Fail(t, err, `"`+strings.Fields(cells)[1]+`" in 2 of 4 rows`, "--levels")
	}
	for cells, hasNote := range map[string]bool{"a a b b NA": true, "a a nan b nan": false, "1 1 NA 2 NA": false} {
		if note := must.Get(stackIDs(t, cells).CheckMissingLevels("id")); strings.Contains(note, "--levels") != hasNote {
			t.Errorf("%s has the note %q", cells, note)
		}
	}
	for levels, expected := range map[string]string{"EU NA": "EU|NA|EU|NA", "EU": "EU||EU|"} {
		tab := must.Get(stackIDs(t, "EU NA EU NA").WithLevels("id", strings.Fields(levels)))
		if actual := joinLabels(t, tab, "id"); actual != expected || must.Get(tab.CheckMissingLevels("id")) != "" {
			t.Errorf("levels %s gave %s, expected %s", levels, actual, expected)
		}
	}
}
