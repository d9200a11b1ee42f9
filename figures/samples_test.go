package figures

import (
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/fogleman/gg"
)

func buildFactor(name string, rowCount int, label func(row int) string) Factor {
	f := Factor{Name: name, Values: make([]string, rowCount)}
	for row := range rowCount {
		f.Values[row] = label(row)
	}
	return f
}

func buildVariable(name string, rowCount int, value func(row int) float64) Variable {
	v := Variable{Name: name, Values: make([]float64, rowCount)}
	for row := range rowCount {
		v.Values[row] = value(row)
	}
	return v
}

func buildCyclicFactor(name string, rowCount int, labels ...string) Factor {
	return buildFactor(name, rowCount, func(row int) string { return labels[row%len(labels)] })
}

// drawSampleStimulus draws two ellipses and, unless distance is zero, two dots that far apart.
func drawSampleStimulus(distance float64) image.Image {
	c := gg.NewContext(150, 150)
	c.SetRGB(0, 0, 0)
	c.Clear()
	c.DrawEllipse(50, 75, 28, 65)
	c.DrawEllipse(115, 45, 22, 30)
	c.SetRGB(1, 1, 1)
	c.SetLineWidth(1.5)
	c.Stroke()
	if distance > 0 {
		c.DrawCircle(50, 75-distance/2, 3)
		c.DrawCircle(50, 75+distance/2, 3)
		c.SetRGB(0.9, 0.6, 0)
		c.Fill()
	}
	return c.Image()
}

// buildSampleCurve returns a curve that rises immediately and falls near fallStep.
func buildSampleCurve(fallStep float64) []float64 {
	return buildVariable("", 41, func(t int) float64 {
		return 0.85 * (1 - math.Exp(-float64(t))) / (1 + math.Exp(float64(t)-fallStep))
	}).Values
}

func buildSampleMap(title string, fixY float64) MapPanel {
	m := MapPanel{Title: title, Outline: drawSampleStimulus(0), Size: 150, Step: 5, FixationX: 50, FixationY: fixY}
	for i := range 900 {
		x, y := 2.5+5*float64(i%30), 2.5+5*float64(i/30)
		radius := math.Hypot((x-50)/28, (y-75)/65)
		value := 3 + math.Hypot(x-50, y-fixY)/4/max(1, radius*radius*radius)
		m.Cues = append(m.Cues, Cue{X: x, Y: y, Value: value, OnLine: math.Abs(radius-1) < 0.05})
	}
	return m
}

// buildActivityTrial returns a trial whose activity spreads from the center over the given number of steps.
func buildActivityTrial(label string, steps int) Trial {
	trial := Trial{Image: drawSampleStimulus(40), Label: label, Uncertainty: buildSampleCurve(float64(steps) / 2)[:steps], Xi: 2.5}
	for t := range steps {
		plane := ActivityMap{Width: 12, Height: 12}
		for i := range 144 {
			plane.Values = append(plane.Values, float32(max(0, float64(t+1)-math.Hypot(float64(i%12-4), float64(i/12-6)))))
		}
		trial.Activity = append(trial.Activity, plane)
	}
	return trial
}

// buildSampleTrajectories returns trajectories that diverge by level of color.
func buildSampleTrajectories(color Factor, steps int) Trajectories {
	t := Trajectories{Color: color, T: steps / 2}
	for _, label := range color.Values {
		var states [][]float64
		for step := range steps {
			s := math.Sqrt(float64(step))
			states = append(states, []float64{4 * s, s * s * float64(slices.Index(color.Values, label)) / 40, math.Sin(s)})
		}
		t.States, t.Uncertainty = append(t.States, states), append(t.Uncertainty, buildSampleCurve(9)[:steps])
	}
	return t
}

func buildSampleTraining(label string, seed uint64) TrainingRun {
	random, run := rand.New(rand.NewPCG(seed, 0)), TrainingRun{Label: label, Stages: make([][]TrainingStep, 2)}
	for i := range 600 {
		loss := math.Exp(-float64(i%300)/(60+5*float64(seed))) * (0.4 + 0.2*random.Float64())
		step := TrainingStep{loss, 1 - loss, math.NaN()}
		if i%150 == 149 {
			step.Validation = 0.97 - loss
		}
		run.Stages[i/300] = append(run.Stages[i/300], step)
	}
	return run
}

// buildSamples returns a typical figure of each kind, from synthetic data.
func buildSamples() map[string]Drawer {
	const rowCount = 264
	random := rand.New(rand.NewPCG(1, 2))
	distance := buildFactor("Dot distance (px)", rowCount, func(row int) string { return strconv.Itoa(14 + 14*(row%11)) })
	xi := buildVariable("ξ", rowCount, func(row int) float64 { return 3 + float64(row%11) + 0.6*float64(row%4) + 1.5*random.NormFloat64() })
	region, condition := buildCyclicFactor("Region", rowCount, "narrow", "wide"), buildCyclicFactor("Condition", rowCount, "A", "B", "C", "D")
	outline := buildFactor("outline", rowCount, func(row int) string { return strconv.Itoa(row / 12) })
	trials := Trials{Classes: []string{"different", "same"}}
	curves := Curves{Color: distance}
	gallery := Gallery{Rows: region}
	for i := range 6 {
		trial := Trial{
			Image: drawSampleStimulus(14 * float64(i+1)), Label: fmt.Sprint(14*(i+1), " px"),
			Uncertainty: buildSampleCurve(5 + 4*float64(i)), Xi: 3.1 + 3.4*float64(i),
		}
		for t := range trial.Uncertainty {
			trial.Choices = append(trial.Choices, min(1, t/(4+4*i)))
		}
		trials.Trials = append(trials.Trials, trial)
	}
	for row, v := range xi.Values {
		curves.Uncertainty = append(curves.Uncertainty, buildSampleCurve(2+1.5*v))
		gallery.Images = append(gallery.Images, trials.Trials[row%6].Image)
		gallery.Captions = append(gallery.Captions, fmt.Sprintf("ξ = %.1f", v))
	}
	crossed := gallery
	crossed.Rows, crossed.Columns = condition, buildCyclicFactor("Opening", rowCount, "0", "4", "8")
	brackets := []Bracket{{A: "A", B: "B", P: 0.2}, {A: "B", B: "C", P: 0.03}, {A: "A", B: "D", P: 0.0001}, {A: "B", B: "D", P: 0.004}}
	rt := buildVariable("Reaction time (ms)", rowCount, func(row int) float64 { return 400 + 20*xi.Values[row] + 70*random.NormFloat64() })
	seeds := Bars{
		X:     buildFactor("Network", 36, func(row int) string { return []string{"AlexNet", "VGG", "BPTT", "C-RBP", "ConvLSTM", "ViT"}[row/6] }),
		Color: buildCyclicFactor("Test", 36, "easy", "hard"), Units: buildCyclicFactor("seed", 36, "1", "1", "2", "2", "3", "3"),
		Reference: new(0.5), FailureLabel: "did not learn the easy task",
	}
	for row := range 36 {
		failed := row >= 30 || row/2 == 4
		seeds.Failed, seeds.Y.Values = append(seeds.Failed, failed), append(seeds.Y.Values, 0.5+0.05*random.Float64())
		if seeds.Y.Name = "Accuracy"; !failed {
			seeds.Y.Values[row] += 0.44 - 0.35*float64(row%2)
		}
	}
	heatmap := Heatmap{
		X: condition, Y: buildFactor("Truth", rowCount, func(row int) string { return fmt.Sprint("family ", row/4%4) }),
		Facet: buildCyclicFactor("run", rowCount, "1", "2", "3"),
		Value: buildVariable("Share", rowCount, func(int) float64 { return random.Float64() }),
	}
	return map[string]Drawer{
		"histogram":    Histogram{X: xi, Color: region},
		"seeds":        seeds,
		"heatmap":      heatmap,
		"trajectories": buildSampleTrajectories(buildCyclicFactor("Answer", 2, "no", "yes"), 41),
		"snapshots":    Snapshots{Trials: []Trial{buildActivityTrial("no", 9), buildActivityTrial("yes", 9)}, Steps: []int{1, 4, 8}},
		"training":     Training{Runs: []TrainingRun{buildSampleTraining("run = 1", 1), buildSampleTraining("run = 2", 2)}},
		"line":         Line{X: distance, Y: xi},
		"line-log": Line{
			Frame: Frame{Title: "Initial scale ρ"}, X: buildCyclicFactor("ρ", rowCount, "0.01", "0.03", "0.1", "0.3", "1"), Y: xi,
			Color: buildCyclicFactor("Units", rowCount, "8", "32", "128", "512"), LogX: true, LogY: true,
		},
		"trials":          trials,
		"curves":          curves,
		"points":          Points{X: xi, Y: rt, Facet: buildCyclicFactor("run", rowCount, "1", "2", "3"), NumberedRows: []int{0, 10}},
		"points-color":    Points{X: xi, Y: rt, Color: region},
		"box":             Box{X: region, Y: xi, Link: outline, Brackets: []Bracket{{A: "narrow", B: "wide", P: 0.003}}},
		"bars":            Bars{X: condition, Y: xi, Brackets: brackets},
		"gallery":         gallery,
		"gallery-crossed": crossed,
		"map":             Map{Panels: []MapPanel{buildSampleMap("", 30)}},
	}
}

// buildEdgeCaseSamples returns figures with long labels, 1 or 30 levels, missing values or many points.
func buildEdgeCaseSamples() map[string]Drawer {
	const rowCount, largeRowCount = 300, 100_000
	random := rand.New(rand.NewPCG(3, 4))
	longLabel := strings.Repeat("a rather long description of the condition ", 3)
	thirtyLevels := buildFactor(longLabel, rowCount, func(row int) string { return fmt.Sprint("level number ", row%30) })
	longLabels := buildCyclicFactor("Kind", rowCount, longLabel+"one", longLabel+"two", strings.Repeat("x", 200), "<b>&amp;\x00 猫 🙂")
	y := buildVariable(longLabel, rowCount, func(row int) float64 { return float64(row%30-10) + 3*random.NormFloat64() })
	y.Values[3], y.Values[4] = math.NaN(), math.Inf(1)
	x := buildVariable("x", largeRowCount, func(int) float64 { return random.NormFloat64() })
	gallery := Gallery{Rows: thirtyLevels}
	curves := Curves{Color: buildFactor("outline", rowCount, func(row int) string { return strconv.Itoa(row % 30) }), Facet: longLabels}
	for row := range rowCount {
		gallery.Images = append(gallery.Images, image.NewGray(image.Rect(0, 0, 9, 6)))
		curves.Uncertainty = append(curves.Uncertainty, buildSampleCurve(float64(5+row%30)))
	}
	incompleteMap := buildSampleMap(longLabel, 120)
	incompleteMap.Cues[100].Value = math.NaN()
	var trainings Training
	for i, label := range thirtyLevels.Values[:30] {
		trainings.Runs = append(trainings.Runs, buildSampleTraining(label, uint64(i)))
	}
	trainings.Runs[0].Stages[0][7].Loss = math.NaN()
	return map[string]Drawer{
		"thirty-heatmap": Heatmap{
			X: thirtyLevels, Y: buildFactor("y", rowCount, func(row int) string { return fmt.Sprint(longLabel, row*7/10%30) }), Value: y,
		},
		"one-cell":         Heatmap{X: buildCyclicFactor("x", 1, longLabel), Y: buildCyclicFactor("y", 1, "a"), Value: Variable{"v", []float64{2}}},
		"thirty-paths":     buildSampleTrajectories(Factor{Name: longLabel, Values: thirtyLevels.Values[:30]}, 20),
		"thirty-trainings": trainings,
		"wordy-snapshots": Snapshots{
			Trials: []Trial{buildActivityTrial(longLabel, 2), buildActivityTrial(longLabel, 2), buildActivityTrial("", 2)}, Steps: []int{1},
		},
		"one-level": Line{X: buildCyclicFactor("x", 1, "14"), Y: Variable{"y", []float64{2}}},
		"one-trial": Trials{Trials: []Trial{{Image: drawSampleStimulus(40), Uncertainty: buildSampleCurve(12), Xi: 9.5}}},
		"thirty-colors": Line{
			Frame: Frame{Title: longLabel}, X: buildCyclicFactor("x", rowCount, "1", "2", "3", "4", "5", "6", "7"), Y: y, Color: thirtyLevels,
		},
		"thirty-boxes":   Box{X: thirtyLevels, Y: y},
		"thirty-facets":  Points{X: Variable{"x", x.Values[:rowCount]}, Y: y, Facet: thirtyLevels},
		"thirty-gallery": gallery,
		"thirty-curves":  curves,
		"wordy-bars":     Bars{X: longLabels, Y: y, Color: buildCyclicFactor("Side", rowCount, "left", "right", longLabel)},
		"many-points":    Points{X: x, Y: buildVariable("y", largeRowCount, func(row int) float64 { return 1e-7 * (x.Values[row] + random.NormFloat64()) })},
		"three-maps":     Map{Panels: []MapPanel{buildSampleMap("Top", 30), buildSampleMap("Middle", 75), incompleteMap}},
	}
}
