package experiments

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"xilab/experiments/internal/analysis"
	"xilab/experiments/internal/config"
	"xilab/experiments/internal/decision"
	"xilab/experiments/internal/env"
	"xilab/experiments/internal/plot"
	"xilab/experiments/internal/report"
	"xilab/experiments/internal/similarity"
	"xilab/experiments/internal/trials"
	"xilab/experiments/internal/yamlconfig"
	"xilab/figures/html"
	"xilab/stats/human"
	"xilab/stats/table"
	"xilab/stimuli"
)

// trialFile is the schema of an experiment whose rows are trials.
type trialFile struct {
	commonSettings
	Data string `json:"data"` // describes the contents of the directory that --data must name
	trials.Settings
	ModelSeeds *yamlconfig.Node `json:"model_seeds"` // a number, or all; seeds.Expand replaces it before decoding
	// ModelDigests has the SHA-256 of each bundled model that an earlier run used, by name. A run records it.
	ModelDigests map[string]string            `json:"model_digests"`
	Join         *analysis.JoinSettings       `json:"join"`     // matches participants' trials to the stimuli
	Columns      config.DerivedColumns        `json:"columns"`  // further columns, each an expression of the others
	Recovery     *similarity.RecoverySettings `json:"recovery"` // model recovery among the levels of a factor
}

// A TrialExperiment presents stimuli to models. Its main table has a row for each stimulus and model.
type TrialExperiment struct {
	Definition
	Trials *trials.Experiment
	// Stimuli, if not nil, is the result of an earlier Prepare, which is then not built again.
	Stimuli *stimuli.Set

	derivedColumns  config.DerivedColumns
	recordedDigests map[string]string
	humanTrials     *analysis.HumanTrials // nil without a join
	decision        *decision.Stage       // nil without the key "decision"
	recovery        *similarity.Recovery  // nil without the key "recovery"
}

// NewTrialExperiment decodes and checks root, a file to which the options have been applied.
func NewTrialExperiment(name string, root *yamlconfig.Node) (*TrialExperiment, error) {
	var file trialFile
	if err := new(yamlconfig.Decoder).Decode("the experiment", root, &file); err != nil {
		return nil, err
	}
	experiment, err := trials.NewExperiment(root, file.Settings, file.Factors, file.Seed)
	if err = cmp.Or(err, plot.AssignNames(file.Figures)); err != nil {
		return nil, err
	}
	file.dropAbsentJoin()
	e := &TrialExperiment{Definition: Definition{commonSettings: file.commonSettings, Name: name, Root: root}, Trials: experiment}
	e.recordedDigests, e.derivedColumns = file.ModelDigests, file.Columns
	referenced := append(config.GetColumnNames(slices.Concat(e.listColumnUses()...)), file.Columns.ListInputs()...)
	experiment.Design.SelectOnDemandMeasures(slices.AppendSeq(referenced, maps.Keys(e.Labels)))
	if file.Join != nil {
		if e.humanTrials, err = file.Join.Read(root.Get("join")); err != nil {
			return nil, err
		}
	}
	if file.Recovery != nil {
		if e.recovery, err = similarity.NewRecovery(*file.Recovery, root.Get("recovery"), experiment); err != nil {
			return nil, err
		}
		e.details = e.recovery.ListDetails()
	}
	if file.Decision != nil {
		if e.decision, err = decision.NewStage(experiment, e.getJoinKeys()); err != nil {
			return nil, err
		}
		if detail := e.decision.GetRecoveryTable(); detail != nil {
			e.details = append(e.details, detail)
		}
	}
	return e, e.checkColumns()
}

// getJoinKeys returns the columns that match the participants' trials to the stimuli, or nil without a join.
func (e *TrialExperiment) getJoinKeys() []string {
	if e.humanTrials == nil {
		return nil
	}
	return config.GetColumnNames(e.humanTrials.By)
}

// newParticipants returns nil if joined is nil.
func (e *TrialExperiment) newParticipants(joined *human.Joined) *decision.Participants {
	if joined == nil {
		return nil
	}
	return &decision.Participants{Joined: joined, Data: e.humanTrials.Data, RTColumn: e.humanTrials.GetRTColumn(), Keys: e.getJoinKeys()}
}

// listModelColumns returns the names of the columns that inference and the decision stage add to the main table.
func (e *TrialExperiment) listModelColumns() []string {
	_, summaryNames := e.decision.ListColumns()
	return append(e.Trials.ListModelColumns(), summaryNames...)
}

// dropAbsentJoin removes an optional join that has no file, and the analyses, figures and labels of its reaction times and averages.
func (f *trialFile) dropAbsentJoin() {
	if f.Join == nil || !f.Join.Optional || len(f.Join.File) > 0 {
		return
	}
	absent := []string{f.Join.GetRTColumn()}
	for _, name := range f.Join.Average {
		if absent = append(absent, human.CollisionPrefix+name); name != "correct" && name != "choice" { // which are then the model's
			absent = append(absent, name)
		}
	}
	isAbsent := func(rows string, used []config.Column) bool {
		return rows == config.HumanRows ||
			!config.IncludesSimulation(rows) && slices.ContainsFunc(used, func(c config.Column) bool { return slices.Contains(absent, c.Value) })
	}
	f.Analyses = slices.DeleteFunc(f.Analyses, func(a analysis.Analysis) bool { return isAbsent(a.GetOptions().Rows, a.UsedColumns) })
	f.Figures = slices.DeleteFunc(f.Figures, func(figure plot.Figure) bool { return isAbsent(figure.GetOptions().Rows, figure.ListUsedColumns()) })
	maps.DeleteFunc(f.Labels, func(name, _ string) bool { return slices.Contains(absent, name) })
	f.Join = nil
}

// checkColumns rejects a column name that the tables will not have, or would have twice.
func (e *TrialExperiment) checkColumns() error {
	info, modelNames := e.Trials.Design.Info, e.listModelColumns()
	if err := trials.CheckIndex(info.Index, modelNames); err != nil {
		return e.Trials.Stimuli.Wrap(err)
	}
	for _, name := range modelNames {
		if slices.Contains(info.MeasureNames, name) {
			return e.Trials.Stimuli.WrapWithPosition(fmt.Errorf("variable %q has the name of a column of the model's responses; rename it", name))
		}
	}
	names, err := e.prependFactors(slices.Concat(trials.BuildStimulusTable(&stimuli.Set{Info: info}, nil).Names(), modelNames))
	if err != nil {
		return err
	}
	stimulusNames := names[:len(names)-len(modelNames)]
	if e.humanTrials != nil {
		if err := config.CheckColumns(stimulusNames, e.humanTrials.By); err != nil {
			return err
		}
		if rt := e.humanTrials.GetRTColumn(); slices.Contains(modelNames, rt) {
			return e.Root.Get("join").Errorf("the reaction time is called %s, as is a column of the model's responses; rename it", rt)
		}
	}
	declaredCount := len(names)
	if names, err = e.derivedColumns.AppendNames(names); err != nil {
		return err
	}
	stimulusNames = slices.Concat(stimulusNames, names[declaredCount:])
	if err := e.decision.CheckColumns(stimulusNames, e.derivedColumns.ListInputs()); err != nil {
		return err
	}
	columns := e.listTableColumns(stimulusNames, names)
	for i := range e.Analyses {
		if a := &e.Analyses[i]; e.details.Find(a.UsedColumns) != nil {
			err = e.details.CheckColumns(names, a.UsedColumns)
		} else if err = e.resolveAnalysisRows(a, columns, names); err == nil {
			err = a.CheckNotPooled(e.humanTrials.SelectUnmatchedFactors(a, e.Trials.ModelOnlyFactors))
		}
		if err != nil {
			return err
		}
	}
	for _, f := range e.Figures {
		if err := e.resolveFigureRows(f, columns); err != nil {
			return err
		}
	}
	mainNames := slices.Concat(names, e.humanTrials.ListMeanColumns(names))
	return e.checkFigures(mainNames, slices.Concat(columns[config.HumanRows], columns[config.SimulatedRows], columns[config.BothRows]))
}

// Prepare returns the trials before inference, and runs the checks that need the stimuli. It trains no model, and opens them only if openModels is true.
func (e *TrialExperiment) Prepare(ctx context.Context, env env.Env, openModels bool) (_ *trials.Trials, err error) {
	models, set := e.Trials.ModelSpecs, e.Stimuli
	if openModels {
		if models, err = trials.OpenModels(ctx, env, e.Trials.Design, models...); err != nil {
			return nil, err
		}
	}
	if set == nil {
		if set, err = trials.PrepareStimuli(ctx, env, e.Trials.Design); err != nil {
			return nil, err
		}
	}
	pending, err := e.Trials.NewTrials(set, models)
	if err != nil {
		return nil, err
	}
	if pending.Table, err = e.derivedColumns.AddTo(pending.Table, e.Factors); err != nil {
		return nil, err
	}
	var joined *human.Joined // only for checks; the join that analyses read needs the model's columns
	if e.humanTrials != nil {
		absentNames := append(e.listModelColumns(), e.derivedColumns.ListAbsentNames(pending.Table)...)
		if joined, err = e.humanTrials.Match(pending.Table, e.Analyses, absentNames...); err != nil {
			return nil, err
		}
		env.Logf("Participants: %s", joined.Report.APA())
	}
	if e.decision != nil {
		if err := e.decision.Check(pending, e.newParticipants(joined)); err != nil {
			return nil, err
		}
	}
	if e.recovery != nil {
		if err := e.recovery.Check(pending); err != nil {
			return nil, err
		}
	}
	return pending, cmp.Or(e.CheckFilters(pending.Table), e.checkTimeCourses(pending))
}

// checkTimeCourses rejects an analysis or a figure that needs time steps, if a feed-forward model is among its rows.
func (e *TrialExperiment) checkTimeCourses(t *trials.Trials) error {
	var errs []error
	for _, a := range e.Analyses {
		if column, ok := trials.FindTimeCourseColumn(a.UsedColumns); ok {
			errs = append(errs, t.CheckRecurrent(a.GetOptions().Where, column.Position))
		}
	}
	return cmp.Or(append(errs, plot.CheckTimeCourses(e.Figures, t))...)
}

func (e *TrialExperiment) listFiles() (inputPaths, outputNames []string) {
	info := e.Trials.Design.Info
	inputPaths, outputNames = info.Files, []string{config.CurvesFile, config.EvidenceFile}
	for _, file := range info.Task.OutputFiles {
		outputNames = append(outputNames, file.Name)
	}
	if e.decision != nil {
		outputNames = append(outputNames, simulatedTrialsFile)
	}
	if e.humanTrials != nil {
		return slices.Concat(inputPaths, e.humanTrials.Paths()), append(outputNames, config.HumanTrialsFile)
	}
	return inputPaths, outputNames
}

func (e *TrialExperiment) buildTables(ctx context.Context, env env.Env) (*tables, error) {
	pending, err := e.Prepare(ctx, env, true)
	if err != nil {
		return nil, err
	}
	inputHashes, err := e.hashInputs() // before training, during which a file may be edited
	if err != nil {
		return nil, err
	}
	result, err := pending.Complete(ctx, env)
	if err != nil {
		return nil, err
	}
	if result.Table, err = e.derivedColumns.AddTo(result.Table, e.Factors); err != nil {
		return nil, err
	}
	t := &tables{
		results:    Results{Accuracy: result.Accuracy, Threshold: result.Threshold},
		main:       *plot.NewData(&result.Trials, e.Labels),
		provenance: newProvenance(result, env.Device, inputHashes),
	}
	t.modelFactors = e.Trials.ModelOnlyFactors.SelectReferenced(e.Trials.Model).GetNames()
	t.resolved, t.results.Warnings = e.recordDigests(result.Models)
	if t.files, err = encodeTrialFiles(result); err != nil {
		return nil, err
	}
	if t.details = map[*config.DetailTable]*table.Table{}; e.recovery != nil {
		var warnings []string
		if t.details, warnings, err = e.recovery.Run(ctx, env, result); err != nil {
			return nil, err
		}
		t.results.Warnings = append(t.results.Warnings, warnings...)
	}
	if err := e.addSingleTrials(ctx, env, result, t); err != nil {
		return nil, err
	}
	t.results.Trials = t.main.Table
	t.buildReport = func() (*html.Report, error) {
		page, err := (&report.TrialRun{
			Result: result, Data: &t.main, Analyses: e.Analyses, AnalysisResults: t.results.Analyses, Figures: e.Figures,
			HumanTrials: e.humanTrials, Join: t.results.Join, Recovery: e.recovery, Version: Version(),
		}).Describe()
		if err == nil && e.decision != nil {
			page.Analyses = append(page.Analyses, report.NewAnalysisSection(analysis.Result{Title: "Simulated trials", Result: t.results.Decision}))
			page.Methods += "\n\n" + e.decision.DescribeMethod()
		}
		return page, err
	}
	return t, nil
}

// simulatedTrialsFile has the trials of the decision stage.
const simulatedTrialsFile = "simulated_trials.csv"

// addSingleTrials runs the decision stage and the join, adds their tables to t, and adds their means to its main table.
func (e *TrialExperiment) addSingleTrials(ctx context.Context, env env.Env, result *trials.Result, t *tables) (err error) {
	var simulated *decision.Output
	if t.singleTrials = map[string]*table.Table{}; e.decision != nil {
		var joined *human.Joined
		if e.humanTrials != nil {
			if joined, err = e.humanTrials.Match(result.Table, nil); err != nil {
				return err
			}
		}
		if simulated, err = e.decision.Run(ctx, env, result, e.newParticipants(joined)); err != nil {
			return err
		}
		t.main.Table, t.results.Decision = config.JoinColumns(result.Table.Columns(), simulated.Summary), simulated.Report
		t.singleTrials[config.SimulatedRows], t.files[simulatedTrialsFile] = simulated.Trials, simulated.Trials.CSV()
		if t.results.Warnings = append(t.results.Warnings, simulated.Report.Warnings...); simulated.Recovery != nil {
			t.details[e.decision.GetRecoveryTable()] = simulated.Recovery
		}
	}
	if e.humanTrials != nil {
		if t.joined, err = e.humanTrials.Match(t.main.Table, e.Analyses); err != nil {
			return err
		}
		t.main.Table, t.results.Join, t.files[config.HumanTrialsFile] = t.joined.Means, t.joined.Report, t.joined.Trials.CSV()
		t.singleTrials[config.HumanRows] = t.joined.Trials
	}
	if slices.ContainsFunc(e.Analyses, func(a analysis.Analysis) bool { return a.GetOptions().Rows == config.BothRows }) ||
		slices.ContainsFunc(e.Figures, func(f plot.Figure) bool { return f.GetOptions().Rows == config.BothRows }) {
		t.singleTrials[config.BothRows], err = decision.Stack(result, simulated, e.newParticipants(t.joined))
	}
	return err
}

// encodeTrialFiles returns the arrays of the time courses, and the output files of the task.
func encodeTrialFiles(result *trials.Result) (map[string][]byte, error) {
	curves, curvesErr := result.EncodeCurves()
	evidence, evidenceErr := result.EncodeEvidence()
	files := config.EncodeTaskFiles(result.Set)
	files[config.CurvesFile], files[config.EvidenceFile] = curves, evidence
	return files, cmp.Or(curvesErr, evidenceErr)
}
