package paper

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"xilab/experiments"
	"xilab/experiments/internal/config"
	"xilab/experiments/internal/outputdir"
	"xilab/experiments/internal/plot"
	"xilab/experiments/internal/sliceutil"
	"xilab/figures"
	"xilab/figures/html"
)

// Names in the output directory, besides each figure's own files.
const (
	indexFile          = "index.html"
	paperRunsDirectory = "experiments"
)

func (f *paperFigure) getFileName() string { return "fig-" + strings.ToLower(f.Name) }

// getFigureDirectory returns the output directory with the manifest of f, which also stores the figure's index entry.
func (p *Plan) getFigureDirectory(f *paperFigure) outputdir.Directory {
	return outputdir.Directory{Path: p.outputDirectory, ManifestName: f.getFileName() + ".json"}
}

func (p *Plan) getIndexDirectory() outputdir.Directory {
	return outputdir.Directory{Path: p.outputDirectory, ManifestName: "index.json"}
}

func (p *Plan) writeFigure(f *paperFigure) error {
	entry, files := html.Entry{Name: f.getFileName()}, map[string][]byte{}
	if composite := p.layOutFigure(f); len(composite.Parts) > 0 {
		drawn, err := composite.Draw()
		if err != nil {
			return err
		}
		if files, err = drawn.Files(f.getFileName()); err != nil {
			return err
		}
		entry = html.NewEntry(drawn, f.getFileName(), slices.Sorted(maps.Keys(files)))
	}
	entry.Heading = f.About
	entry.Comparison = html.Table{Caption: "This run beside the paper", Header: []string{"Analysis", "Quantity", "This run", "Paper"}}
	for _, r := range p.file.listRuns(f) {
		if r.skipReasons != nil {
			entry.Gaps = sliceutil.Distinct(append(entry.Gaps, r.skipReasons...))
		} else {
			r.addToEntry(&entry)
		}
	}
	return p.env.WriteDirectory(p.getFigureDirectory(f), files, entry)
}

// layOutFigure returns the panels of f whose runs were not skipped. The others of a row take the width and the letter of a skipped panel,
// but a single panel has no letter.
func (p *Plan) layOutFigure(f *paperFigure) figures.Composite {
	single, double := p.theme.GetSingleColumnWidth(), p.theme.GetDoubleColumnWidth()
	composite := figures.Composite{Frame: figures.Frame{Width: single + (cmp.Or(f.Columns, 2)-1)*(double-single), Theme: p.theme.Theme}}
	var pendingLetter string
	for _, row := range f.Rows {
		var parts []figures.Part
		var totalWeight float64
		for _, panel := range row {
			if pendingLetter = cmp.Or(panel.Letter, pendingLetter); p.file.Runs[panel.Run].skipReasons != nil {
				continue
			}
			part := p.newPanelPart(panel)
			part.Letter, part.Width, part.SetsRowHeight = pendingLetter, cmp.Or(panel.Weight, 1), parts == nil
			parts, totalWeight, pendingLetter = append(parts, part), totalWeight+part.Width, ""
		}
		for _, part := range parts {
			part.Width *= composite.Width / totalWeight
			composite.Parts = append(composite.Parts, part)
		}
	}
	if len(composite.Parts) == 1 {
		composite.Parts[0].Letter = ""
	}
	return composite
}

// newPanelPart returns an experiment's figure as a panel.
func (p *Plan) newPanelPart(panel paperPanel) figures.Part {
	r := p.file.Runs[panel.Run]
	return figures.Part{Height: panel.Height, Draw: func(width, height float64) (*figures.Figure, error) {
		f, err := plot.FindFigure(r.results.Figures, panel.Figure)
		if err != nil {
			return nil, fmt.Errorf("experiment %s: %w", r.Experiment, err)
		}
		frame := f.GetFrame(f.Data.Theme)
		frame.Title, frame.Width, frame.Height, frame.MinimalLegend = cmp.Or(panel.Title, frame.Title), width, height, true
		return f.DrawInFrame(frame, f.Data)
	}}
}

// addToEntry adds to entry a link to the run's report, its warnings, and its comparison with the paper's values.
func (r *paperRun) addToEntry(entry *html.Entry) {
	text := r.name
	if e, ok := r.loaded.(*experiments.TrialExperiment); ok && len(e.Trials.ModelSpecs) == 1 {
		text += ", with model " + e.Trials.ModelSpecs[0].String()
	}
	entry.Sources = append(entry.Sources, html.Link{Text: text, Path: path.Join(paperRunsDirectory, r.name, config.ReportFile)})
	for _, a := range r.results.Accuracy {
		isCorrectExample := len(r.results.Analyses) == 0 && a.CorrectCount == a.TrialCount // too few trials to test, but no statistic rests on them
		if a.Warning != "" && !isCorrectExample {
			entry.Warnings = append(entry.Warnings, a.Warning)
		}
	}
	for _, f := range r.results.Analyses {
		title := f.Title
		for _, c := range f.ListComparisons() {
			entry.Comparison.Rows, title = append(entry.Comparison.Rows, []string{title, c.Quantity, c.Observed, c.Published}), ""
		}
	}
}

// writeIndex writes the index of every figure in the output directory.
func (p *Plan) writeIndex() error {
	index := html.Index{Title: "The papers' figures, by xilab", Introduction: p.file.About}
	for _, f := range p.file.Figures {
		var manifest struct{ Provenance html.Entry }
		text, _ := os.ReadFile(filepath.Join(p.outputDirectory, p.getFigureDirectory(f).ManifestName)) // absent if the figure was never drawn
		if json.Unmarshal(text, &manifest) == nil && manifest.Provenance.Name != "" {
			index.Entries = append(index.Entries, manifest.Provenance)
		}
	}
	page, err := index.HTML()
	if err != nil {
		return err
	}
	return p.env.WriteDirectory(p.getIndexDirectory(), map[string][]byte{indexFile: page}, map[string]string{"version": experiments.Version()})
}
