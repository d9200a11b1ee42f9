package compare

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"xilab/experiments"
	"xilab/experiments/internal/config"
	"xilab/experiments/internal/experimenttest"
	"xilab/internal/must"
	"xilab/model"
	"xilab/stats/table"
)

// writeArrayFile writes a NumPy array in format version 1, without using the library under test.
func writeArrayFile(t *testing.T, kind, fortran, shape string, values any) string {
	header := fmt.Sprintf("%-117s\n", fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': %s, }", kind, fortran, shape))
	file := bytes.NewBufferString("\x93NUMPY\x01\x00\x76\x00" + header)
	if err := binary.Write(file, binary.LittleEndian, values); err != nil {
		t.Fatal(err)
	}
	return must.Write(t, "array.npy", file.String())
}

func getScores(c *Result) map[string]float64 {
	scores := map[string]float64{}
	for _, s := range c.Scores {
		if s.Value != nil {
			scores[s.Measure] = *s.Value
		}
	}
	return scores
}

const fourConditions = "label,u1,u2\nA,0,1\nB,2,1\nC,5,7\nD,3,2\n"

func TestFilesAreMatchedByLabel(t *testing.T) {
	csv := func(text string) string { return must.Write(t, "table.csv", text) }
	plain, cabd := csv(fourConditions), csv("image\nC\nA\nB\nD\n")
	for name, c := range map[string]struct {
		first, second string
		Options
		expected map[string]float64
	}{
		"a table": {plain, csv("u1;u2;Stimulus\n5;7;C\n0;1;A\n2;1;B\n3;2;D\n"),
			Options{}, map[string]float64{"rsa": 1, "cka": 1, "matching": 1}},
		"pandas": {plain, csv(",0,1\nC,5,7\nA,0,1\nB,2,1\nD,3,2\n"),
			Options{}, map[string]float64{"rsa": 1}},
		"more labels": {plain, csv(",label,u1,u2,kind\n0,C,5,7,cat\n1,A,0,1,\n2,B,2,1,cat\n3,D,3,2,dog\n"),
			Options{}, map[string]float64{"rsa": 1}},
		"float32": {plain, writeArrayFile(t, "<f4", "False", "(4, 1, 2)", []float32{5, 7, 0, 1, 2, 1, 3, 2}),
			Options{LabelFiles: []string{cabd}}, map[string]float64{"rsa": 1}},
		"Fortran": {plain, writeArrayFile(t, "<i2", "True", "(4, 2)", []int16{5, 0, 2, 3, 7, 1, 1, 2}),
			Options{LabelFiles: []string{cabd}}, map[string]float64{"rsa": 1}},
		"outputs": {plain, csv("label,u2,u1\nB,1,2\nA,1,0\nC,7,5\nD,2,3\n"), Options{Content: "outputs"}, map[string]float64{"output_error": 0}},
		"RDMs": {csv(",A,B,C\nA,0,1,2\nB,1,0,5\nC,2,5,0\n"), csv(",B,C,A\nC,5,,2\nA,1,2,\nB,,5,1\n"),
			Options{Content: "rdm"}, map[string]float64{"rsa": 1}},
		// Agreement is 3/4 where chance gives 1/2.
		"behavior": {csv("id,rt,correct\n1,300,1\n2,500,1\n3,400,0\n4,700,0\n"),
			csv("id,xi,correct\n4,7,false\n3,4,true\n2,5,true\n1,3,true\n"), Options{},
			map[string]float64{"xi_correlation": 1, "error_consistency": 0.5}},
		"padded labels and thousands separators": {csv("id;rt\n001;900\n002;1.100\n003;1.000\n"), csv("id,xi\n3,4\n2,5\n1,3\n"), Options{},
			map[string]float64{"xi_correlation": 1}},
		"dotted labels": {csv("id,rt\n1.1,300\n1.10,500\n1.2,400\n"), csv("id,xi\n1.10,5\n1.2,4\n1.1,3\n"), Options{},
			map[string]float64{"xi_correlation": 1}},
	} {
		actual := getScores(must.Get(Run(t.Context(), newLab(t), c.first, c.second, c.Options)))
		for measure, expected := range c.expected {
			if value, ok := actual[measure]; !ok || !(math.Abs(value-expected) <= 1e-9) {
				t.Errorf("%s: %s is %v, expected %v", name, measure, value, expected)
			}
		}
	}
}

func TestCompareRejectsInvalidFiles(t *testing.T) {
	csv := func(from, to string) string {
		return must.Write(t, "bad.csv", strings.Replace(fourConditions, from, to, 1))
	}
	plain := csv("", "")
	labels := []string{plain}
	for _, c := range []struct {
		file     string
		labels   []string
		expected string
	}{
		{csv("5,7", "NaN,7"), nil, "bad.csv:4: u1 is missing or NaN"},
		{must.Write(t, "code.csv", "label,rt\nA,500\nB,-999\nC,600\nD,700\n"), nil, "code.csv:3: rt is missing"},
		{csv("5,7", "five,7"), nil, "bad.csv:4"},
		{must.Write(t, "header.csv", "label,u1,rt\n"), nil, "has no rows"},
		{csv("D,", "E,"), nil, `only the first has "D"; only the second has "E"`},
		{csv("D,", "A,"), nil, `bad.csv:5: label is "A", as at`},
		{must.Write(t, "bare.csv", "u1,u2\n1,2\n3,5\n"), nil, "no column labels the conditions"},
		{writeArrayFile(t, "<f8", "False", "(4,)", []float64{1, 2, 3, 4}), nil, "add --labels"},
		{writeArrayFile(t, "<f8", "False", "(4,)", []float64{1, 2, math.NaN(), 4}), labels, `unit 1 is NaN in condition "C"`},
		{writeArrayFile(t, "<f8", "False", "(4,)", []float64{1, 1, 1, 1}), labels, "every unit is constant"},
		{writeArrayFile(t, "<f8", "False", "(1, 4)", []float64{1, 2, 3, 4}), labels, "first axis must be the conditions"},
		{writeArrayFile(t, "<f8", "False", "(4, 2)", []float64{1, 2, 3, 4}), labels, "cut off"},
		{writeArrayFile(t, "<f8", "False", "(4, 1000000000)", []float64{1}), labels, "at most 100000000 values"},
		{writeArrayFile(t, "<f2", "False", "(4,)", []int16{1, 2, 3, 4}), labels, "astype"},
		{must.Write(t, "text.npy", fourConditions), labels, "not a NumPy array"},
		{"activity.npz", labels, "save the activity as .npy"},
		{"grouping", nil, "needs --stimuli"},
	} {
		if _, err := Run(t.Context(), newLab(t), plain, c.file, Options{LabelFiles: c.labels}); err == nil || !strings.Contains(err.Error(), c.expected) {
			t.Errorf("got %v, expected %q", err, c.expected)
		}
	}
	lab := newLab(t)
	must.Get(Run(t.Context(), lab, plain, must.Write(t, "dead.csv", "label,a,b\nA,1,0\nB,2,0\nC,4,0\nD,3,0\n"), Options{}))
	if log := experimenttest.TakeLog(lab.Log); !strings.Contains(log, "1 of 2 units are constant (the first is unit 2)") {
		t.Errorf("no note in %q", log)
	}
}

const twelvePairs = "factors: {answer: [true, false]}\nstimuli:\n  - shapes: {count: 6, canvas: 48}\n  - dots: {where: {same: $answer}}\n"

func TestModelsAreComparedOnTheSameStimuli(t *testing.T) {
	var paths []string
	for seed := range uint64(2) {
		m := must.Get(model.New(model.Architecture{Cell: "hgru", Channels: 2, Kernel: 3, Steps: 3, Classes: 2},
			model.Input{Height: 12, Width: 12, Copies: 1, Dots: true}, model.InitPaper, seed))
		paths = append(paths, filepath.Join(t.TempDir(), "m.safetensors"))
		if err := m.Save(paths[seed]); err != nil {
			t.Fatal(err)
		}
	}
	o := Options{Stimuli: must.Write(t, "e.yaml", twelvePairs)}
	same := getScores(must.Get(Run(t.Context(), newLab(t), paths[0], paths[0], o)))
	other := getScores(must.Get(Run(t.Context(), newLab(t), paths[0], paths[1], o)))
	for _, name := range []string{"rsa", "cka", "matching", "xi_correlation"} {
		if !(same[name] > 1-1e-9 && other[name] < 1-1e-4) {
			t.Errorf("%s is %v for one model, and %v for two", name, same[name], other[name])
		}
	}
}

func TestCompareFeedForwardModelByCorrectness(t *testing.T) {
	lab, o := newLab(t), Options{Stimuli: must.Write(t, "e.yaml", twelvePairs)}
	recipe := must.Write(t, "vit.yaml", `{vit: {width: 0.02, patch: 4}, train: {size: 8, count: 4, validation: 2, batch: 4,
		stimuli: {factors: {answer: [true, false]}, stimuli: [{shapes: {count: 8, canvas: 48}}, {dots: {where: {same: $answer}}}]}}}`)
	for expected, other := range map[string]string{
		"different conditions (12 and 2)": must.Write(t, "few.csv", "stimulus,correct\n1,1\n2,0\n"),
		"no measure applies":              must.Write(t, "units.csv", fourConditions),
	} {
		_, err := Run(t.Context(), lab, recipe, other, o)
		if err == nil || !strings.Contains(err.Error(), expected) || strings.Contains(experimenttest.TakeLog(lab.Log), "Stage") {
			t.Errorf("got %v, expected %q before any training", err, expected)
		}
	}
	// A run's own table holds the same answers.
	dir := t.TempDir()
	must.Get(lab.Run(t.Context(), o.Stimuli, experiments.RunOptions{Model: recipe, Out: dir}))
	answers := must.Get(table.ReadFile(filepath.Join(dir, config.TrialsFile)))
	answers = must.Get(table.New(must.Get(answers.Column("stimulus")), must.Get(answers.Column("correct"))))
	c := must.Get(Run(t.Context(), lab, recipe, must.Write(t, "answers.csv", string(answers.CSV())), o))
	if len(c.Scores) != 1 || getScores(c)["error_consistency"] != 1 {
		t.Errorf("got %+v", c.Scores)
	}
}

func TestOversizedArraysAreRejectedBeforeAllocation(t *testing.T) {
	for contents, expected := range map[string]string{
		experimenttest.FormatArrayHeader("100000, 100000"): "at most 100000000 values",
		experimenttest.FormatArrayHeader("10000, 10000"):   "cut off",
		"\x93NUMPY\x02\x00\xff\xff\xff\xff":                "header is damaged",
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := readArray(must.Write(t, "a.npy", contents))
		runtime.ReadMemStats(&after)
		if must.Fail(t, err, expected); after.TotalAlloc-before.TotalAlloc > 10e6 {
			t.Errorf("%q allocated %d bytes", contents, after.TotalAlloc-before.TotalAlloc)
		}
	}
}

func newLab(t *testing.T) experiments.Lab {
	return experiments.Lab{Cache: t.TempDir(), Log: &strings.Builder{}}
}
