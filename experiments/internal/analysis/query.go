package analysis

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"

	"xilab/experiments/internal/config"
	"xilab/experiments/internal/env"
	"xilab/experiments/internal/yamlconfig"
	"xilab/stats/human"
	"xilab/stats/table"
)

// A QueryResult is the result of RunQuery.
type QueryResult struct {
	Analyses []Result
	Trials   *table.Table  // the input table of the analysis
	Join     *human.Report // nil without a join
}

// RunQuery applies the keys "analysis" and "join" of root to the table stacked from files, which are paths or globs.
// If the join has no file, its exclusions apply to that table.
func RunQuery(ctx context.Context, env env.Env, files []string, root *yamlconfig.Node) (_ *QueryResult, err error) {
	var analyses []Analysis
	if n := root.Get("analysis"); n != nil {
		analyses = make([]Analysis, 1)
		if err := analyses[0].decodeSettings(n, root.Get("join")); err != nil {
			return nil, err
		}
	}
	r := &QueryResult{}
	if n := root.Get("join"); n != nil {
		r.Trials, r.Join, err = readJoined(env, files, n, analyses)
	} else if r.Trials, err = ReadTable(env, files); err == nil && analyses != nil {
		err = analyses[0].checkNoRows()
	}
	if err != nil {
		return nil, err
	}
	for _, a := range analyses {
		if r.Analyses, err = RunWithProgress(ctx, env, a, r.Trials); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// decodeSettings is DecodeNode for the command line: errors name the flag, and "stimulus" defaults to the key of join.
func (a *Analysis) decodeSettings(n, join *yamlconfig.Node) error {
	i := slices.IndexFunc(n.Entries, func(e yamlconfig.Entry) bool { return kinds[e.Key.Text] != nil })
	if i < 0 {
		return n.Entries[0].Value.Errorf("this is an option of an analysis, but no analysis was requested")
	}
	var keys map[string]any
	kind := n.Entries[i]
	text, _ := json.Marshal(kinds[kind.Key.Text]()) // plain structs always marshal
	if err := json.Unmarshal(text, &keys); err != nil {
		return err
	}
	for _, e := range n.Entries {
		if _, ok := keys[e.Key.Text]; !ok {
			return e.Value.Errorf("%s has no such option", kind.Key.Text)
		}
	}
	if _, ok := keys["stimulus"]; ok && n.Get("stimulus") == nil && join != nil && join.Get("by") != nil && join.Get("by").Kind == yamlconfig.Scalar {
		n.Put("stimulus", join.Get("by"))
	}
	a.isQuery = true
	return a.DecodeNode(&yamlconfig.Decoder{}, n)
}

// ReadTable reads one file, or stacks several files or globs, and logs the notes of the reader.
func ReadTable(env env.Env, files []string) (t *table.Table, err error) {
	var notes []string
	if info, statErr := os.Stat(files[0]); len(files) > 1 || statErr != nil || info.IsDir() {
		t, notes, err = human.Stack(files...)
	} else if t, err = table.ReadFile(files[0]); err == nil {
		notes = t.Notes()
	}
	for _, note := range notes {
		env.Logf("Note: %s", note)
	}
	return t, err
}

// readJoined applies the join at node n, and returns the input table of analyses, which has at most one element.
func readJoined(env env.Env, files []string, n *yamlconfig.Node, analyses []Analysis) (*table.Table, *human.Report, error) {
	var settings JoinSettings
	if err := new(yamlconfig.Decoder).Decode("join", n, &settings); err != nil {
		return nil, nil, err
	}
	screenOnly := settings.File == nil
	switch means := settings.Mean != "" || len(analyses) > 0 && analyses[0].GetOptions().Rows == stimulusMeans; {
	case screenOnly && (means || settings.By != nil):
		return nil, nil, errors.New("--by, --mean and --rows means need --join, which names the files of human trials")
	case screenOnly:
		settings.File = files
		if len(analyses) > 0 && analyses[0].wideColumns != nil && analyses[0].wideColumns[0] == settings.GetRTColumn() {
			a := &analyses[0]
			settings.wide, settings.wideFactor, a.isPivoted = config.GetColumnNames(a.GetOptions().Wide), a.wideColumns[1], true
		}
	case len(files) > 1:
		return nil, nil, errors.New("--join requires exactly one table of stimuli; quote a glob that matches the files of human trials")
	}
	humanTrials, err := settings.Read(n)
	if err != nil {
		return nil, nil, err
	}
	if screenOnly {
		joined, err := humanTrials.TrimWithoutJoin()
		if err != nil {
			return nil, nil, n.WrapWithPosition(err)
		}
		return joined.Trials, joined.Report, nil
	}
	stimuli, err := ReadTable(env, files)
	if err != nil {
		return nil, nil, err
	}
	a := &Analysis{usesSingleTrials: settings.Mean == ""}
	if len(analyses) > 0 {
		a = &analyses[0]
		usedSpellings := slices.DeleteFunc(config.GetColumnNames(a.UsedColumns), func(name string) bool { return !stimuli.Has(name) }) // may differ in case
		if err := humanTrials.ResolveInput(a, append(stimuli.Names(), usedSpellings...)); err != nil {
			return nil, nil, err
		}
	}
	joined, err := humanTrials.Match(stimuli, analyses)
	if err != nil {
		return nil, nil, err
	}
	return a.SelectTable(joined), joined.Report, nil
}
