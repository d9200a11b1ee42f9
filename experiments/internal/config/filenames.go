package config

// The names of the files in a run's output directory.
const (
	TrialsFile       = "trials.csv"
	HumanTrialsFile  = "human_trials.csv"
	CurvesFile       = "curves.npy"
	EvidenceFile     = "evidence.npy"
	ResultsFile      = "results.json"
	ReportFile       = "report.html"
	ResolvedFile     = "experiment.yaml"
	ManifestFile     = "run.json"
	FiguresDirectory = "figures"
)

// The names of files that a preview or an export writes.
const (
	StimuliFile  = "stimuli.csv"
	AnalysisFile = "analysis.yaml"
)
