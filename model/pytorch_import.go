package model

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"xilab/model/internal/nn"
	"xilab/model/internal/torchfile"
)

// PyTorchOptions holds the settings of a PyTorch checkpoint that its tensors do not determine.
// The keys are those of the opts.json that the authors' code writes for each run.
type PyTorchOptions struct {
	Model      string `json:"model"`
	Activation string `json:"activ"`
	Steps      int    `json:"timesteps"`
	Size       int    `json:"base_size"`
	Dataset    string `json:"dataset_str_train"`
}

// mazeSize is the side of the authors' mazes in pixels. Their maze loader ignores base_size, which is 150.
const mazeSize = 144

// firstWeightName is the tensor by which an hGRU is located within a checkpoint.
const firstWeightName = "conv0.weight"

var (
	// wrapperNames are the name components that torch.compile, DataParallel, FSDP, activation checkpointing and a pickled nn.Module insert.
	wrapperNames = []string{
		"_orig_mod", "module", "_fsdp_wrapped_module", "_checkpoint_wrapped_module", "__dict__", "_modules", "_parameters", "_buffers",
	}
	// conventionalPrefixes select the trained network, in order of preference, when a checkpoint also holds others such as a moving average.
	conventionalPrefixes = []string{"state_dict.", "state_dict.model.", "model_state_dict.", "model.", ""}
)

// decodePyTorchRun is DecodePyTorch with the options in the file at optionsPath.
func decodePyTorchRun(data []byte, optionsPath string) (*Model, error) {
	file, err := torchfile.Parse(data)
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(optionsPath)
	if err != nil {
		return nil, fmt.Errorf("timesteps is read from the run's opts.json, one directory up: %w", err)
	}
	var options PyTorchOptions
	if err := json.Unmarshal(text, &options); err != nil {
		return nil, fmt.Errorf("%s: %w", optionsPath, err)
	}
	return importPyTorch(file, options)
}

// DecodePyTorch returns the authors' hGRU from the contents of a PyTorch checkpoint. Nothing in data is executed.
func DecodePyTorch(data []byte, options PyTorchOptions) (*Model, error) {
	file, err := torchfile.Parse(data)
	if err != nil {
		return nil, err
	}
	return importPyTorch(file, options)
}

func importPyTorch(file *torchfile.File, options PyTorchOptions) (*Model, error) {
	if options.Model != "hgru" || options.Activation != "softplus" {
		return nil, fmt.Errorf("opts.json has model %q with activ %q; only hgru with softplus is supported", options.Model, options.Activation)
	}
	state, err := findStateDict(file)
	if err != nil {
		return nil, err
	}
	first, lateral, readout := state[firstWeightName], state["unit1.w_gate_inh"], state["fc.bias"]
	if lateral == nil || readout == nil || len(first.Shape) != 4 || len(lateral.Shape) != 4 || len(readout.Shape) != 1 {
		return nil, errors.New("the file is not an hGRU: expected conv0.weight and unit1.w_gate_inh with 4 axes, and fc.bias with 1")
	}
	if strings.HasPrefix(options.Dataset, "mazes") {
		options.Size = mazeSize
	}
	const colorCount = 3
	m := &Model{
		Architecture: Architecture{Cell: "hgru", Channels: first.Shape[0], Kernel: lateral.Shape[2], Steps: options.Steps, Classes: readout.Shape[0]},
		Input:        Input{Height: options.Size, Width: options.Size, Copies: min(first.Shape[1], colorCount), Dots: first.Shape[1] > colorCount},
		Provenance:   Provenance{Accuracy: file.Floats["acc"]},
	}
	if err := m.CheckInput(m.Input); err != nil {
		return nil, err
	}
	stored, weights := nn.StoredTensors{}, nn.New(m.GetNetworkConfig()).Weights
	for _, w := range weights {
		if tensor := state[w.Name]; tensor != nil {
			values, err := tensor.DecodeValues()
			if err != nil {
				return nil, fmt.Errorf("tensor %s: %w", w.Name, err)
			}
			nn.RoundInPlace(values)
			stored[w.Name] = nn.StoredTensor{Dimensions: tensor.Shape, Values: values}
		}
	}
	if m.Weights, err = stored.Select(weights, ""); err != nil {
		return nil, err
	}
	return m, nil
}

// findStateDict returns the tensors of the hGRU in file by their names in the authors' code, whatever keys and wrappers enclose it.
func findStateDict(file *torchfile.File) (map[string]*torchfile.Tensor, error) {
	unwrapped := map[string]*torchfile.Tensor{}
	var prefixes []string
	for fullName, tensor := range file.Tensors {
		components := slices.DeleteFunc(strings.Split(fullName, "."), func(c string) bool { return slices.Contains(wrapperNames, c) })
		name := strings.Join(components, ".")
		if previous := unwrapped[name]; previous != nil && previous != tensor {
			return nil, fmt.Errorf("the file has more than one tensor %s, under different wrappers", name)
		}
		unwrapped[name] = tensor
		if strings.HasSuffix("."+name, "."+firstWeightName) {
			prefixes = append(prefixes, strings.TrimSuffix(name, firstWeightName))
		}
	}
	if i := slices.IndexFunc(conventionalPrefixes, func(prefix string) bool { return slices.Contains(prefixes, prefix) }); i >= 0 {
		prefixes = conventionalPrefixes[i : i+1]
	}
	switch {
	case len(prefixes) == 0:
		return nil, fmt.Errorf("the file is not an hGRU: none of its %d tensors is named %s", len(file.Tensors), firstWeightName)
	case len(prefixes) > 1:
		slices.Sort(prefixes)
		return nil, fmt.Errorf("the file holds %d networks, under %q; save the one to load under the key state_dict", len(prefixes), prefixes)
	}
	state := map[string]*torchfile.Tensor{}
	for name, tensor := range unwrapped {
		if name, hasPrefix := strings.CutPrefix(name, prefixes[0]); hasPrefix {
			state[name] = tensor
		}
	}
	return state, nil
}
