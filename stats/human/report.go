package human

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"xilab/internal/plural"
	"xilab/stats"
	"xilab/stats/internal/apa"
)

// A Report accounts for every row of a join's files. It is a [stats.Result].
type Report struct {
	stats.Summary
	Files          []string    `json:"files"`
	RowCount       int         `json:"n_rows"`
	Excluded       []Exclusion `json:"excluded"` // in the order applied; with KeptCount, they sum to RowCount
	MissingRTCount int         `json:"n_missing_rt"`
	KeptCount      int         `json:"n_kept"`
	MeanRT         float64     `json:"mean_rt"`
	// Unmatched are the keys of trials that no stimulus has.
	Unmatched []KeyCount `json:"unmatched_keys,omitzero"`
	// WithoutTrials are the keys of stimuli that are left with no trial.
	WithoutTrials []KeyCount `json:"stimuli_without_trials,omitzero"`
}

// An Exclusion counts the rows excluded for one reason.
type Exclusion struct {
	Reason string `json:"reason"`
	Count  int    `json:"n"`
}

// A KeyCount is a key and the number of rows that have it.
type KeyCount struct {
	Key   string `json:"key"`
	Count int    `json:"n"`
}

func sortKeyCounts(counts map[string]int) []KeyCount {
	out := []KeyCount{}
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		out = append(out, KeyCount{formatKey(key), counts[key]})
	}
	return out
}

func formatKey(key string) string { return strings.ReplaceAll(key, keySeparator, ", ") }

// formatKeyList quotes the first few keys. It truncates each, because a key may be a page of instructions.
func formatKeyList(counts []KeyCount) string {
	keys := make([]string, len(counts))
	for i, c := range counts {
		keys[i] = fmt.Sprintf("%.60q", c.Key)
	}
	return apa.FormatTruncatedList(keys)
}

// finalizeReport completes the report after the last exclusion.
func (d *Data) finalizeReport() {
	r, j := &d.report, d.spec
	rt, _ := d.trials.Floats(j.RT)
	r.KeptCount, r.MeanRT = len(rt), stat.Mean(rt, nil)
	grid := stats.TextTable{Title: "Human trials: " + apa.FormatTruncatedList(r.Files), Header: []string{"Step", "Excluded", "Remaining"}}
	grid.Rows = [][]string{{"read", "", fmt.Sprint(r.RowCount)}}
	remaining := r.RowCount
	var clauses []string
	for _, e := range r.Excluded {
		remaining -= e.Count
		grid.Rows = append(grid.Rows, []string{e.Reason, fmt.Sprint(e.Count), fmt.Sprint(remaining)})
		if e.Count > 0 {
			clauses = append(clauses, fmt.Sprintf("%d (%s)", e.Count, e.Reason))
		}
	}
	if len(r.Unmatched) > 0 {
		r.Notef("No stimulus matches %s of the trials: %s.", plural.FormatCount(len(r.Unmatched), "key"), formatKeyList(r.Unmatched))
	}
	if len(r.WithoutTrials) > 0 {
		r.Notef("No trial is left for %s of the stimuli: %s.", plural.FormatCount(len(r.WithoutTrials), "key"), formatKeyList(r.WithoutTrials))
	}
	r.Kind, r.DroppedCount, r.Tables = "join", r.RowCount-r.KeptCount, []stats.TextTable{grid}
	r.Sentence = fmt.Sprintf("Kept %d of %d rows from %s (mean %s = %s)",
		r.KeptCount, r.RowCount, plural.FormatCount(len(r.Files), "file"), j.RT, apa.FormatNumber(r.MeanRT))
	if len(clauses) > 0 {
		r.Sentence += ", leaving out " + strings.Join(clauses, ", ")
	}
	r.Sentence += "."
	r.Statistics = map[string]float64{"n": float64(r.KeptCount), "mean": r.MeanRT}
}
