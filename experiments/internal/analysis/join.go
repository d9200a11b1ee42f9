package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"xilab/experiments/internal/config"
	"xilab/experiments/internal/sliceutil"
	"xilab/experiments/internal/yamlconfig"
	"xilab/stats/human"
	"xilab/stats/table"
)

// The values of an analysis's "rows" that a join provides.
const (
	stimulusMeans = config.MeanRows
	singleTrials  = config.HumanRows
)

// JoinSettings is the value of "join": the files of human trials and the exclusion criteria.
type JoinSettings struct {
	File patterns `json:"file"` // paths or globs of the trials
	// Optional allows File to be empty. The analyses and figures that use reaction times are then skipped.
	Optional bool              `json:"optional"`
	Rename   map[string]string `json:"rename"`                           // new names for columns of the files
	By       []config.Column   `json:"by"`                               // the columns that identify a stimulus in both tables
	RT       string            `json:"rt"`                               // the column of reaction times; analyses use single trials
	Mean     string            `json:"mean"`                             // instead of rt: analyses use each stimulus's mean
	Average  []string          `json:"average"`                          // further columns whose mean each stimulus gets
	Unit     string            `json:"unit" jsonschema:"enum=ms,enum=s"` // of the reaction times in the files; ms by default
	Where    config.Filter     `json:"where"`                            // the rows to use
	Min      *float64          `json:"min"`                              // excludes faster trials, in ms
	Max      *float64          `json:"max"`                              // excludes slower trials, in ms
	Trim     *struct {
		SD float64  `json:"sd" jsonschema:"required"` // the limit, in standard deviations
		By []string `json:"by"`                       // the columns within which the mean and SD are computed
	} `json:"trim"` // excludes trials far from the mean

	// wide and wideFactor come from the analysis of a query whose reaction times are in several columns.
	wide       []string
	wideFactor string
}

// patterns are paths or globs, relative to the file that names them.
type patterns []string

// DecodeNode decodes a single pattern or a list.
func (p *patterns) DecodeNode(d *yamlconfig.Decoder, n *yamlconfig.Node) error {
	var items []*yamlconfig.Node
	if err := d.Decode("file", n, &items); err != nil {
		return err
	}
	for _, item := range items {
		path, err := d.DecodePath("file", item)
		if err != nil {
			return err
		}
		*p = append(*p, path)
	}
	return nil
}

// Validate is called by the decoder.
func (j *JoinSettings) Validate() error {
	if j.RT != "" && j.Mean != "" {
		return fmt.Errorf("mean (%s) and rt (%s) both name the column of reaction times; set only one", j.Mean, j.RT)
	}
	return nil
}

// GetRTColumn returns the name of the column of reaction times.
func (j *JoinSettings) GetRTColumn() string { return cmp.Or(j.RT, j.Mean, "rt") }

// HumanTrials holds the human trials of a join, after reading and screening.
type HumanTrials struct {
	*JoinSettings
	*human.Data
	node *yamlconfig.Node
}

// Read reads and screens the trials. It needs no stimuli, so it can fail before any computation starts.
func (j *JoinSettings) Read(node *yamlconfig.Node) (*HumanTrials, error) {
	data, err := human.Join{
		Files: j.File, Rename: j.Rename, By: config.GetColumnNames(j.By), RT: j.GetRTColumn(), Wide: j.wide, WideFactor: j.wideFactor,
		Average: j.Average, Unit: j.Unit, Min: j.Min, Max: j.Max, Trim: (*human.Trim)(j.Trim),
		Where: sliceutil.Map(j.Where, func(c yamlconfig.Located[table.Condition]) table.Condition { return c.Value }),
	}.Read()
	return &HumanTrials{j, data, node}, node.WrapWithPosition(err)
}

// ListMeanColumns returns the names of the columns that the join adds to a stimulus table with stimulusColumns.
func (h *HumanTrials) ListMeanColumns(stimulusColumns []string) []string {
	if h == nil {
		return nil
	}
	return append([]string{h.GetRTColumn(), human.TrialCountColumn}, h.addPrefixes(h.Average, stimulusColumns)...)
}

// ListTrialColumns returns the names that the participants' columns have after a join to a table with stimulusColumns.
func (h *HumanTrials) ListTrialColumns(stimulusColumns []string) []string {
	return h.addPrefixes(h.Names(), stimulusColumns)
}

// addPrefixes returns names, with the prefix that the join gives to those that are among stimulusColumns and are no keys.
func (h *HumanTrials) addPrefixes(names, stimulusColumns []string) []string {
	return sliceutil.Map(names, func(name string) string {
		if containsFold(stimulusColumns, name) && !containsFold(config.GetColumnNames(h.By), name) {
			return human.CollisionPrefix + name
		}
		return name
	})
}

// PrefersTrials reports whether used has the reaction time of a join that names it with rt, and not with mean.
func (h *HumanTrials) PrefersTrials(used []config.Column) bool {
	return h != nil && h.Mean == "" && slices.Contains(config.GetColumnNames(used), h.GetRTColumn())
}

// GetPosition returns the position of the formula of a.
func (a *Analysis) GetPosition() yamlconfig.Position { return a.formula.Position }

// SelectUnmatchedFactors returns factors, without those that are keys of the join if a uses the participants' data. Each trial has only one level
// of such a factor, so the levels can be pooled.
func (h *HumanTrials) SelectUnmatchedFactors(a *Analysis, factors config.Factors) config.Factors {
	return slices.DeleteFunc(slices.Clone(factors), func(f *config.Factor) bool {
		return h != nil && (a.usesHumanData || a.GetOptions().Rows == config.BothRows) && containsFold(config.GetColumnNames(h.By), f.Name)
	})
}

// ResolveInput selects the input table of a (single trials or stimulus means), and checks that it will have the columns of a.
// An analysis that uses only stimulusColumns has one row per stimulus, regardless of the human trials.
func (h *HumanTrials) ResolveInput(a *Analysis, stimulusColumns []string) error {
	if h == nil {
		return cmp.Or(a.checkNoRows(), config.CheckColumns(stimulusColumns, a.UsedColumns))
	}
	rows := a.GetOptions().Rows
	humanColumns := slices.DeleteFunc(slices.Clone(a.UsedColumns), func(c config.Column) bool { return slices.Contains(stimulusColumns, c.Value) })
	if config.IncludesSimulation(rows) {
		return a.node.Get("rows").Errorf("rows is %s, which only an experiment has; analyze its simulated_trials.csv instead", rows)
	}
	needsTrials := false
	switch a.settings.(type) {
	case *align, *correlateMeans, *signatures:
		needsTrials = true
	}
	a.usesSingleTrials = rows == singleTrials || rows == "" && len(humanColumns) > 0 && (needsTrials || h.Mean == "")
	a.usesHumanData = a.usesSingleTrials || len(humanColumns) > 0
	for _, c := range humanColumns {
		inTrials, inMeans := containsFold(h.ListTrialColumns(stimulusColumns), c.Value), containsFold(h.ListMeanColumns(stimulusColumns), c.Value)
		switch {
		case a.usesSingleTrials && inTrials || !a.usesSingleTrials && inMeans:
		case inTrials:
			return c.Position.Errorf("%s is a column of participants' single trials, but this analysis uses each stimulus's mean; "+
				"set rows to trials, or list %s in the join's average", c.Value, strings.TrimPrefix(c.Value, human.CollisionPrefix))
		case inMeans:
			return c.Position.Errorf("%s is a column of the stimuli's means, but this analysis uses single trials; set rows to means", c.Value)
		default:
			return config.CheckColumns(slices.Concat(stimulusColumns, h.Names()), []config.Column{c})
		}
	}
	return nil
}

// checkNoRows returns an error if a sets "rows". It is called when there is no join.
func (a *Analysis) checkNoRows() error {
	if n := a.node.Get("rows"); n != nil {
		return n.Errorf("rows selects between human trials and their means, so it requires a join")
	}
	return nil
}

// containsFold reports whether names contains name, ignoring case, as column lookup does.
func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// Match joins the trials to stimuli, and validates analyses against the result.
// pending names the model's columns, if inference has not run yet.
func (h *HumanTrials) Match(stimuli *table.Table, analyses []Analysis, pending ...string) (*human.Joined, error) {
	joined, err := h.Join(stimuli)
	if err != nil {
		return nil, h.node.WrapWithPosition(err)
	}
	for _, a := range analyses {
		if config.IncludesSimulation(a.GetOptions().Rows) {
			continue
		}
		if err := cmp.Or(a.GetOptions().Where.Check(a.SelectTable(joined).Without(pending...)), h.checkCountedOnce(&a, joined.Means)); err != nil {
			return nil, err
		}
	}
	return joined, nil
}

// checkCountedOnce returns an error if a would count a trial several times because it matches several rows of means.
func (h *HumanTrials) checkCountedOnce(a *Analysis, means *table.Table) error {
	if !a.usesHumanData {
		return nil
	}
	matched, _ := means.SelectComplete(h.GetRTColumn())
	matched, err := a.GetOptions().Where.RestrictTo(matched).Apply(matched)
	if err != nil {
		return err
	}
	by := config.GetColumnNames(h.By)
	each := slices.DeleteFunc(config.GetColumnNames(a.GetOptions().Each), func(name string) bool { return !matched.Has(name) })
	groups, _ := matched.GroupBy(slices.Concat(by, each)...)
	for _, g := range groups {
		if len(g.Rows) > 1 {
			return a.formula.Errorf("%d rows of the stimuli have %s = %s, so each of its trials would count %[1]d times; "+
				"join by columns that identify a stimulus, or separate those rows with each or where",
				len(g.Rows), strings.Join(by, ", "), strings.Join(g.Labels[:len(by)], ", "))
		}
	}
	return nil
}

// SelectTable returns the input table of a: single trials or stimulus means.
func (a *Analysis) SelectTable(joined *human.Joined) *table.Table {
	if a.usesSingleTrials {
		return joined.Trials
	}
	return joined.Means
}
