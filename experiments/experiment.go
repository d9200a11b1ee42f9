package experiments

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"xilab/experiments/internal/analysis"
	"xilab/experiments/internal/config"
	"xilab/experiments/internal/env"
	"xilab/experiments/internal/plot"
	"xilab/experiments/internal/seeds"
	"xilab/experiments/internal/sliceutil"
	"xilab/experiments/internal/sweep"
	"xilab/experiments/internal/yamlconfig"
	"xilab/stats/table"
)

// An Experiment is a file that has passed every check that needs no computation: a *TrialExperiment or a *SweepExperiment.
type Experiment interface {
	// GetDefinition returns the parts that both kinds have.
	GetDefinition() *Definition

	// listFiles returns the paths that the experiment reads, and the names of the files in tables.files.
	listFiles() (inputPaths, outputNames []string)
	buildTables(context.Context, env.Env) (*tables, error)
}

// commonSettings are the keys of every experiment file.
type commonSettings struct {
	About    string              `json:"about"`    // the question, which heads the report
	Seed     uint64              `json:"seed"`     // of the stimuli
	Factors  config.Factors      `json:"factors"`  // the levels of each factor; the factors are crossed
	Analyses []analysis.Analysis `json:"analyses"` // the analyses, each a kind and its keys
	Figures  []plot.Figure       `json:"figures"`  // the figures, each a kind and its keys; the first opens the report
	Labels   map[string]string   `json:"labels"`   // display names, by column
	Theme    plot.Theme          `json:"theme"`    // the fonts, colors and column widths of the figures
}

func (s *commonSettings) SetDefaults() { s.Seed = 1 }

// A Definition holds an experiment's name and file, and the analyses and figures that read its tables.
type Definition struct {
	commonSettings
	Name string
	Root *yamlconfig.Node // the file, with options and defaults applied

	details config.DetailTables
}

// GetDefinition returns d.
func (d *Definition) GetDefinition() *Definition { return d }

// RunOptions override parts of an experiment, and set its output directory.
type RunOptions struct {
	Out      string   // the output directory; the default is runs/NAME
	Model    string   // replaces the file's model: a name, a recipe or a checkpoint
	Outlines string   // replaces the file's source: a COCO file or a directory of masks
	Data     string   // the data directory, for a file that has the key "data"
	Steps    int      // replaces the file's steps, unless it is 0
	Set      []string // overrides, KEY=VALUE, which are applied after the fields above

	NoPrepare bool // turns off the preparation of the source images
}

// Load reads an experiment, given by name or path, applies options, and checks the result.
func Load(nameOrPath string, options RunOptions) (Experiment, error) {
	root, err := config.Experiments.Read(nameOrPath, yamlconfig.Position{})
	if err != nil {
		return nil, err
	}
	return LoadNode(config.GetStem(nameOrPath), root, options)
}

// LoadNode is Load for a parsed file, which it modifies.
func LoadNode(name string, root *yamlconfig.Node, options RunOptions) (Experiment, error) {
	if root.Kind != yamlconfig.Map {
		return nil, root.Errorf("an experiment must be a map with keys such as factors, stimuli and model, not %s", root.Describe())
	}
	if root.Get("train") != nil {
		return nil, root.Errorf("this is a recipe, not an experiment; %s", config.Recipes.UsageHint)
	}
	if options.Steps != 0 {
		root.Put("steps", config.NewFlagNode("--steps", options.Steps))
	}
	if sweep.IsSweep(root) {
		return loadSweepExperiment(name, root, options)
	}
	if err := options.applyToTrials(root); err != nil {
		return nil, err
	}
	if err := seeds.Expand(root); err != nil {
		return nil, err
	}
	return NewTrialExperiment(name, root)
}

// RequireTrials returns the result of Load as a *TrialExperiment, or an error if it is a sweep.
func RequireTrials(e Experiment, loadErr error) (*TrialExperiment, error) {
	if loadErr != nil {
		return nil, loadErr
	}
	if trialExperiment, ok := e.(*TrialExperiment); ok {
		return trialExperiment, nil
	}
	return nil, fmt.Errorf("%s trains students on a teacher, and has no images; use it with xilab run", e.GetDefinition().Name)
}

// applyToTrials applies the options to root, the file of a trial experiment.
func (o RunOptions) applyToTrials(root *yamlconfig.Node) error {
	if o.Model != "" {
		if replaced := root.Get("model"); replaced != nil {
			if name, isFactor := replaced.Variable(); isFactor && !config.References(root.Without("model").Without("factors"), name) {
				return replaced.Errorf("--model would replace the models of the factor %s; change its levels with --set factors.%[1]s=...", name)
			}
		}
		root.Put("model", yamlconfig.NewScalar(yamlconfig.Position{File: "--model"}, o.Model))
	}
	if err := config.InlineStimuli(root); err != nil {
		return err
	}
	if err := config.ResolveDataPaths(root, o.Data); err != nil {
		return err
	}
	if err := config.ReplaceSource(root.Get("stimuli"), o.Outlines); err != nil {
		return err
	}
	if err := config.ApplyOverrides(root, o.Set); err != nil {
		return err
	}
	if err := config.InlineStimuli(root); err != nil || !o.NoPrepare { // an override may have named another set
		return err
	}
	return config.DisablePreparation(root.Get("stimuli"))
}

// listColumnUses returns the columns that each analysis and each figure uses.
func (d *Definition) listColumnUses() [][]config.Column {
	ofAnalyses := sliceutil.Map(d.Analyses, func(a analysis.Analysis) []config.Column { return a.UsedColumns })
	return append(ofAnalyses, sliceutil.Map(d.Figures, plot.Figure.ListUsedColumns)...)
}

// prependFactors returns the column names of the main table, given those that are not factors. It rejects a name that two columns have.
func (d *Definition) prependFactors(names []string) ([]string, error) {
	detailNames := d.details.ListOwnColumns()
	for _, f := range d.Factors {
		if slices.Contains(names, f.Name) || slices.Contains(detailNames, f.Name) {
			return nil, f.NewClashError()
		}
	}
	if i := slices.IndexFunc(names, func(name string) bool { return slices.Contains(detailNames, name) }); i >= 0 {
		return nil, d.Root.Errorf("the stimuli have a column %q, which the experiment also generates; rename it", names[i])
	}
	return append(d.Factors.GetNames(), names...), nil
}

// checkFigures rejects a figure or a label that names an unknown column, and a figure that needs trials but reads another table.
// mainNames are the columns of the main table. trialNames are those of the tables of single trials, and nil if the main table has no stimuli.
func (d *Definition) checkFigures(mainNames, trialNames []string) error {
	for _, f := range d.Figures {
		if rows, err := f.GetRequestedRows(); trialNames == nil && rows != "" || err != nil {
			return cmp.Or(err, f.GetPosition().Errorf("this figure reads the rows %q, which a sweep does not have", rows))
		} else if config.HasSingleTrials(rows) {
			continue // resolveFigureRows has checked it
		}
		if trialNames == nil || d.details.Find(f.ListUsedColumns()) != nil {
			if err := f.CheckNeedsNoTrials(); err != nil {
				return err
			}
		}
		if err := d.details.CheckColumns(mainNames, f.ListUsedColumns()); err != nil {
			return err
		}
	}
	var labeled []config.Column
	for _, name := range slices.Sorted(maps.Keys(d.Labels)) {
		labeled = append(labeled, config.Column{Value: name, Position: d.Root.Get("labels").Get(name).Position})
	}
	return config.CheckColumns(slices.Concat(mainNames, d.details.ListOwnColumns(), trialNames), labeled)
}

// CheckFilters applies each "where" to the columns that t has so far, to find errors before the expensive steps.
func (d *Definition) CheckFilters(t *table.Table) error {
	return cmp.Or(slices.Concat(
		sliceutil.Map(d.Analyses, func(a analysis.Analysis) error { return a.GetOptions().Where.Check(t) }),
		sliceutil.Map(d.Figures, func(f plot.Figure) error { return f.GetOptions().Where.Check(t) }))...)
}
