package gist

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// readReference returns the output of testdata/reference.py, with NumPy 2.5.4 and scikit-learn 1.9.1.
func readReference(t *testing.T) (r struct {
	Gist                    []float64
	Features, Probabilities [][]float64
	Classes                 []int
}) {
	t.Helper()
	data, err := os.ReadFile("testdata/reference.json")
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestFeaturesAgainstNumPy(t *testing.T) {
	pixels := make([]float32, Side*Side)
	for i := range pixels {
		x, y := i%Side, i/Side
		pixels[i] = float32((x*x+3*x*y+7*y)%256) / 256
	}
	if actual, expected := ComputeFeatures(pixels), readReference(t).Gist; !floats.EqualApprox(actual, expected, 1e-8) {
		t.Errorf("got %v…, expected %v…", actual[:4], expected[:4])
	}
}

func TestGratingMaximizesMatchingFilter(t *testing.T) {
	pixels := make([]float32, Side*Side)
	for i := range pixels { // horizontal stripes, at the second scale's frequency
		pixels[i] = float32(0.5 + 0.1*math.Sin(2*math.Pi*0.3/1.85*float64(i/Side)))
	}
	if filter := floats.MaxIdx(ComputeFeatures(pixels)) / (blockCount * blockCount); filter != orientationCount+orientationCount/2 {
		t.Errorf("filter %d responds most", filter)
	}
}

func TestFitAgainstScikitLearn(t *testing.T) {
	r := readReference(t)
	var samples []Sample
	for i, class := range r.Classes {
		samples = append(samples, Sample{r.Features[i], class})
	}
	c, err := fitClassifier(samples, 3)
	if err != nil {
		t.Fatal(err)
	}
	for i, s := range samples {
		logits := c.computeLogits(s.Features)
		for k, expected := range r.Probabilities[i] {
			if actual := math.Exp(logits[k] - floats.LogSumExp(logits)); !(math.Abs(actual-expected) <= 1e-3) {
				t.Errorf("sample %d, class %d: p = %v, expected %v", i, k, actual, expected)
			}
		}
	}
}

// With more features than samples, a classifier fits its training set perfectly, so any leak between the folds would show.
func TestCrossValidationCannotLearnNoise(t *testing.T) {
	random, samples := rand.New(rand.NewPCG(1, 2)), make([]Sample, 200)
	for i := range samples {
		for range 300 {
			samples[i].Features = append(samples[i].Features, random.NormFloat64())
		}
		samples[i].Class = i % 2
	}
	isCorrect, err := CrossValidate(samples, 2, random)
	n := 0
	for _, r := range isCorrect {
		if r {
			n++
		}
	}
	if err != nil || n < 75 || n > 125 {
		t.Errorf("%d of 200 are correct, error %v", n, err)
	}
}
