package training

import (
	"bytes"
	"cmp"
	"encoding/json"
	"hash/crc32"
	"math"
	"os"
	"path/filepath"
	"slices"

	"xilab/experiments/internal/env"
	"xilab/experiments/internal/progress"
	"xilab/model/train"
	"xilab/stats/table"
)

// linesPerStage is the number of progress lines in a stage, in addition to one at each validation.
const linesPerStage = 20

// trainingLog prints a stage's progress, and appends it to a file from which a resumed stage restores it.
type trainingLog struct {
	reports      []train.Report
	printedCount int // the number of reports when the last line was printed
	file         *os.File
	err          error // of the first write that failed
	bar          *progress.Bar
}

// logLine is a report with the checksum of its JSON encoding. A CRC of 0 means that there is no checksum.
type logLine struct {
	train.Report
	CRC uint32
}

func newLogLine(r train.Report) logLine {
	text, _ := json.Marshal(r) // record reports the same error when it encodes the line
	return logLine{r, crc32.ChecksumIEEE(text)}
}

func openTrainingLog(env env.Env, path, label string) (*trainingLog, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	log := &trainingLog{bar: env.NewProgressBar(label)}
	existing, _ := os.ReadFile(path) // the file does not exist until the stage has started once
	for line := range bytes.Lines(existing) {
		if l := (logLine{}); json.Unmarshal(line, &l) == nil && (l.CRC == 0 || l == newLogLine(l.Report)) { // a crash can truncate a line
			log.insert(l.Report)
		}
	}
	log.printedCount = len(log.reports)
	var err error
	log.file, err = os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o666)
	return log, err
}

// insert adds r, and drops the reports from r.Step on, which belong to steps lost in a crash.
func (t *trainingLog) insert(r train.Report) {
	n, _ := slices.BinarySearchFunc(t.reports, r.Step, func(e train.Report, step int) int { return e.Step - step })
	t.reports, t.printedCount = append(t.reports[:n], r), min(t.printedCount, n)
}

// record stores r in memory and in the file, and prints progress if a line is due.
func (t *trainingLog) record(r train.Report) {
	t.insert(r)
	line, encodeErr := json.Marshal(newLogLine(r))
	_, err := t.file.Write(append([]byte("\n"), line...))
	t.err = cmp.Or(t.err, encodeErr, err)

	if recent := t.reports[t.printedCount:]; r.ValidationAccuracy != nil || len(recent) >= max(r.TotalSteps/linesPerStage, 10) {
		var loss, accuracy float64
		for _, r := range recent {
			loss, accuracy = loss+r.Loss/float64(len(recent)), accuracy+r.Accuracy/float64(len(recent))
		}
		format, values := "  step %d of %d: loss %.3f, accuracy %.1f%%", []any{r.Step, r.TotalSteps, loss, 100 * accuracy}
		if r.ValidationAccuracy != nil {
			format, values = format+", validation %.1f%%", append(values, 100**r.ValidationAccuracy)
		}
		t.bar.Printf(format, values...)
		t.printedCount = len(t.reports)
	}
	t.bar.Set(r.Step, r.TotalSteps)
}

func (t *trainingLog) close() error {
	t.bar.Clear()
	return cmp.Or(t.err, t.file.Close())
}

// BuildLogTable returns a table with a row for each optimizer step of each stage in logs.
func BuildLogTable(logs [][]train.Report) *table.Table {
	var stage, step []int
	var loss, penalty, accuracy, validation []float64
	for i, log := range logs {
		for _, r := range log {
			stage, step = append(stage, i+1), append(step, r.Step)
			loss, penalty, accuracy = append(loss, r.Loss), append(penalty, r.Penalty), append(accuracy, r.Accuracy)
			validation = append(validation, *cmp.Or(r.ValidationAccuracy, new(math.NaN())))
		}
	}
	t, _ := table.New(table.Ints("stage", stage), table.Ints("step", step), table.Numbers("loss", loss), // cannot fail: the names are unique
		table.Numbers("penalty", penalty), table.Numbers("accuracy", accuracy), table.Numbers("validation", validation))
	return t
}
