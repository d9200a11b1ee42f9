package model_test

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"xilab/internal/must"
	"xilab/metrics"
	"xilab/model"
	"xilab/model/internal/backprop"
	"xilab/model/internal/cpu"
	"xilab/model/internal/graph"
	"xilab/model/internal/inference"
	"xilab/model/internal/kernel"
	"xilab/model/internal/modeltest"
	"xilab/model/internal/nn"
)

// fixture is one of the files described in testdata/README.md.
type fixture struct {
	tensors          nn.StoredTensors
	model            *model.Model
	input            backprop.Input
	config           backprop.Config
	neumannTermCount int
}

func loadFixture(t *testing.T, name string) fixture {
	metadata, tensors, err := nn.DecodeSafetensors(must.Get(os.ReadFile("testdata/" + name + ".safetensors")))
	must.Succeed(t, err)
	parseNumber := func(key string) float64 { return must.Get(strconv.ParseFloat(metadata[key], 64)) }
	images, lateral := tensors["images"].Dimensions, tensors["weights.unit1.w_gate_inh"].Dimensions
	m := &model.Model{
		Architecture: modeltest.Recurrent("hgru", lateral[0], lateral[2], int(parseNumber("steps")), 2),
		Input:        model.Input{Height: images[2], Width: images[3], Copies: 3, Dots: true},
	}
	network, batchSize := m.GetNetworkConfig(), images[0]
	m.Weights = must.Get(tensors.Select(nn.New(network).Weights, "weights."))
	input := backprop.Input{
		Images:   &graph.Tensor{Shape: network.Input.BatchShape(batchSize), Data: tensors["images"].Values},
		Targets:  graph.Zeros(network.LogitShape(batchSize)),
		KLWeight: parseNumber("rho"),
	}
	for i, label := range tensors["labels"].Values {
		input.Targets.Data[2*i+int(label)] = 1
	}
	config := backprop.Config{
		BatchSize: batchSize, PenaltyWeight: parseNumber("gamma"), JacobianBound: 0.9, MaxNeumannTerms: 15,
		FreezeNorms: metadata["frozen_cell_norms"] == "true",
	}
	if metadata["rule"] == "bptt" {
		config.UnrollStepCount = m.Steps
	}
	return fixture{tensors, m, input, config, int(parseNumber("neumann_products"))}
}

// computeEvaluationValues adds to actual the values that the fixture has under eval.
func (f fixture) computeEvaluationValues(t *testing.T, b graph.Backend, actual map[string][]float64) {
	runner := inference.NewRunner(f.model.GetNetworkConfig(), f.model.Weights, b, 1)
	for i := range f.config.BatchSize {
		copy(runner.Batch.Data, f.input.Images.Data[i*len(runner.Batch.Data):])
		var uncertainty []float64
		must.Succeed(t, runner.Trace(t.Context(), func(step int, logits []float64, downloadState func() []float64) {
			if step == 1 {
				actual["eval.state1"] = append(actual["eval.state1"], downloadState()...)
			}
			actual["eval.logits"], uncertainty = append(actual["eval.logits"], logits...), append(uncertainty, metrics.Uncertainty(logits))
		}))
		actual["eval.uncertainty"] = append(actual["eval.uncertainty"], uncertainty...)
		actual["eval.xi"] = append(actual["eval.xi"], metrics.Xi(uncertainty))
	}
}

// computeTrainingValues adds to actual the values that the fixture has under train, grad and after.
func (f fixture) computeTrainingValues(t *testing.T, b graph.Backend, actual map[string][]float64) {
	computer := backprop.New(f.model.GetNetworkConfig(), b, f.config)
	must.Get(computer.ComputeFromHost(t.Context(), f.model.Weights, f.input)) // so that the next run reuses storage and cached values
	result := must.Get(computer.ComputeFromHost(t.Context(), f.model.Weights, f.input))
	if result.NeumannTermCount != f.neumannTermCount {
		t.Errorf("the series has %d terms; expected %d", result.NeumannTermCount, f.neumannTermCount)
	}
	actual["train.logits"], actual["train.loss"], actual["train.penalty"] = result.Logits.Data, []float64{result.Loss}, []float64{result.Penalty}
	for name, tensor := range f.model.Weights {
		actual["after."+name] = cmp.Or(result.Statistics[name], tensor).Data
	}
	for name, gradient := range result.HostGradients {
		actual["grad."+name] = gradient.Data
	}
}

// getErrorScale returns the norm of the expected values. The norm after conv6 makes the gradient
// of conv6.bias zero, so its scale is that of conv6Gradient, the gradient of conv6.weight.
func getErrorScale(name string, expected, conv6Gradient []float64) float64 {
	if strings.HasSuffix(name, "conv6.bias") {
		expected = conv6Gradient
	}
	return floats.Norm(expected, 2)
}

// assertMatches compares every value of the fixture with the result of b.
func (f fixture) assertMatches(t *testing.T, b graph.Backend, tolerance float64) {
	actual := map[string][]float64{}
	f.computeEvaluationValues(t, b, actual)
	f.computeTrainingValues(t, b, actual)
	maxError := 0.0
	for key, expected := range f.tensors {
		if !strings.Contains(key, ".") || strings.HasPrefix(key, "weights.") {
			continue
		}
		scale := getErrorScale(key, expected.Values, f.tensors["grad.conv6.weight"].Values)
		distance := floats.Distance(actual[key], expected.Values, 2)
		must.Near(t, "error of "+key, distance, 0, tolerance*scale)
		maxError = max(maxError, distance/max(scale, math.SmallestNonzeroFloat64))
	}
	t.Logf("largest relative error: %.2g", maxError)
}

func TestAuthorsFixtures(t *testing.T) {
	modeltest.SkipIfShort(t)
	for _, c := range []struct {
		name      string
		backend   graph.Backend
		tolerance float64
	}{
		{"interpreter", graph.Interpreter{}, 1e-9}, // gonum's digamma is accurate to about 1e-10
		{"cpu", cpu.New(cpu.Options{}), 1e-4},
		{"cpu incremental", cpu.New(cpu.Options{Incremental: true}), 1e-4},
		{"cpu plain", cpu.New(cpu.Options{Kernels: &kernel.Plain}), 1e-4},
	} {
		for _, name := range []string{"crbp", "crbp_early_stop", "crbp_frozen", "bptt"} {
			t.Run(fmt.Sprint(c.name, "/", name), func(t *testing.T) { loadFixture(t, name).assertMatches(t, c.backend, c.tolerance) })
		}
	}
}
