package human

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"xilab/internal/must"
	"xilab/internal/sharedtest"
	"xilab/stats"
	"xilab/stats/table"
)

// simulateTrials has 20 participants see 400 stimuli, with rt = 800 + 40 xi + noise of SD 200.
// Distance correlates .6 with xi. Echo is distance with noise, and so adds nothing to it.
func simulateTrials() *table.Table {
	rng := rand.New(rand.NewPCG(1, 1))
	values := map[string][]float64{}
	for stimulus := range 400 {
		xi := rng.NormFloat64()
		distance := 0.6*xi + 0.8*rng.NormFloat64()
		echo, path := distance+0.3*rng.NormFloat64(), math.Inf(1)
		if stimulus%2 == 0 {
			path = rng.Float64()
		}
		for subject := range 20 {
			for name, v := range map[string]float64{
				"subject": float64(subject), "stimulus": float64(stimulus), "image": float64(stimulus / 100), "xi": xi, "distance": distance,
				"echo": echo, "path": path, "flat": 1, "rt": 800 + 40*xi + 5*(float64(subject)-9.5) + 200*rng.NormFloat64(),
			} {
				values[name] = append(values[name], v)
			}
		}
	}
	var columns []*table.Column
	for name, v := range values {
		columns = append(columns, table.Numbers(name, v))
	}
	return must.Get(table.New(columns...))
}

func TestAlignRecoversSimulatedParameters(t *testing.T) {
	r := must.Get(Align{Formula: "rt ~ xi + echo", Baselines: []string{"distance"}, Method: "pearson", Splits: 50}.Run(simulateTrials())).(*Alignment)
	noise := 200 / math.Sqrt(20) // in a stimulus's mean
	ceiling := 40 / math.Hypot(40, noise)
	xi, echo := r.Metrics[0], r.Metrics[1]
	// The tolerances are three standard errors.
	must.Near(t, "r", xi.R, ceiling, 0.085)
	must.Near(t, "ceiling", r.NoiseCeiling.Correlation, ceiling, 0.095)
	must.Near(t, "baseline's r", r.Baselines[0].R, 0.6*ceiling, 0.13)
	must.Near(t, "slope", xi.Calibration.Slope, 40, 6.7)
	must.Near(t, "held-out error", float64(xi.Calibration.RMSE), noise, 4.8)
	must.Near(t, "trial-level slope", xi.Increment.Estimate, 40, 8.4)
	if !(xi.Increment.LRT.P < 1e-10 && echo.P < 1e-5 && echo.Increment.LRT.P > 0.003) {
		t.Error(stats.Text(r))
	}
}

func TestAlignUsesFiniteValuesOfEachPredictor(t *testing.T) {
	a := Align{Formula: "rt ~ xi + flat", Baselines: []string{"path"}, Cluster: "image", Splits: 5}
	r := must.Get(a.Run(simulateTrials())).(*Alignment)
	xi := r.Metrics[0]
	if len(r.Metrics) != 1 || xi.N != 400 || r.Baselines[0].N != 200 || xi.Increment.Model.N != 4000 || xi.Calibration.FoldCount != 4 ||
		!strings.Contains(stats.Text(r), "flat: it is 1 for every stimulus") {
		t.Error(stats.Text(r))
	}
	if string(must.Get(json.Marshal(r))) != string(must.Get(json.Marshal(must.Get(a.Run(simulateTrials()))))) {
		t.Error("the same seed gave another result")
	}
}

// The data are those of Adeli et al. (2023), and the values are from R 4.5.3 with lme4 2.0.6.
func TestTwoDotStudy(t *testing.T) {
	dir := sharedtest.GetPublicPath(t, "two_dot_humans")
	data := must.Get(Join{Files: []string{filepath.Join(dir, "trials.csv")}, By: []string{"condition"}, RT: "rt_ms"}.Read())
	joined := must.Get(data.Join(must.Get(table.ReadFile(filepath.Join(dir, "conditions.csv")))))
	r := must.Get(Align{Formula: "log(rt_ms) ~ distance", Stimulus: "condition", Baselines: []string{"y1"}, Splits: 20}.Run(joined.Trials)).(*Alignment)
	must.Near(t, "r", r.Metrics[0].R, 0.1383779599, 1e-9)
	must.Near(t, "χ²", r.Metrics[0].Increment.LRT.Chi2, 5.0960133125, 1e-6)
}

func TestCrossValidationHoldsOut(t *testing.T) {
	// Each pair's line misses the other two points: by 2 and 2, then by 2 and 2 again.
	m := crossValidate([]float64{0, 1, 2, 3}, []float64{0, 1, 4, 5}, []int{0, 0, 1, 1})
	must.Near(t, "RMSE", float64(m.RMSE), 2, 1e-12)
	must.Near(t, "R²", float64(m.R2), 1-4/16.25, 1e-12)
}

func TestAlignErrors(t *testing.T) {
	data := simulateTrials()
	seconds := must.Get(data.Floats("rt"))
	for i := range seconds {
		seconds[i] /= 1000
	}
	data = data.Replace(table.Numbers("seconds", seconds))
	for expected, a := range map[string]Align{
		"looks like seconds":         {Formula: "seconds ~ xi"},
		"has more than one xi":       {Formula: "rt ~ xi", Stimulus: "image"},
		"for one participant":        {Formula: "rt ~ xi", Subject: "flat"},
		"a sum of metrics":           {Formula: "rt ~ xi * echo"},
		"xi is given two roles":      {Formula: "rt ~ xi", Baselines: []string{"xi"}},
		`did you mean "distance"?`:   {Formula: "rt ~ xi", Baselines: []string{"distanse"}},
		"it is 1 for every stimulus": {Formula: "rt ~ flat"},
	} {
		a.Splits = 1
		_, err := a.Run(data)
		must.Fail(t, err, expected)
	}
}

func Example() {
	correct := []table.Condition{table.Equal("correct", "true")}
	data, err := Join{Files: []string{"testdata/p*.csv"}, By: []string{"stimulus"}, RT: "rt", Where: correct}.Read()
	if err != nil {
		panic(err)
	}
	stimuli, _ := table.New(table.Strings("stimulus", []string{"a", "b", "c", "d", "e"}), table.Numbers("xi", []float64{3, 5, 8, 9, 14}))
	joined, err := data.Join(stimuli)
	if err != nil {
		panic(err)
	}
	result, err := Align{Formula: "rt ~ xi", Subject: FileColumn}.Run(joined.Trials)
	if err != nil {
		panic(err)
	}
	fmt.Println(joined.Report.APA())
	fmt.Printf("r = %.2f, ceiling %.2f\n", result.Headline()["r"], result.Headline()["ceiling"])
	// Output:
	// Kept 10 of 12 rows from 2 files (mean rt = 681.05), leaving out 1 (not correct = true), 1 (rt missing or not positive).
	// r = 0.90, ceiling 0.91
}
