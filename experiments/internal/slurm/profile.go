// Package slurm turns trees of tasks into job arrays with dependencies, and runs Slurm's commands. It does no scheduling, and is
// independent of what a task computes.
package slurm

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"xilab/experiments/internal/yamlconfig"
	"xilab/internal/validate"
)

// A Step is a kind of task, which may have its own resources.
type Step string

// The steps, in execution order.
const (
	Training  Step = "training"
	Responses Step = "responses"
	Final     Step = "final"
)

// Resources are the resources that one task requests. An empty field means the cluster's default.
type Resources struct {
	Partition string   `json:"partition"`
	CPUs      int      `json:"cpus" jsonschema:"minimum=1,maximum=4096"`
	Memory    string   `json:"memory"`  // in sbatch's format, such as 16G
	Time      string   `json:"time"`    // in sbatch's format, such as 4:00:00
	Options   []string `json:"options"` // additional sbatch options
}

// reservedOptions are the sbatch options that a submission sets or relies on.
var reservedOptions = []string{
	"--array", "--dependency", "--output", "--error", "--signal", "--hold", "--no-requeue", "--wrap", "--wait", "--clusters", "--test-only",
}

// Validate is called by the decoder.
func (r *Resources) Validate() error {
	for _, option := range r.Options {
		switch name, _, _ := strings.Cut(option, "="); {
		case !strings.HasPrefix(name, "--") || strings.Contains(name, " "):
			return fmt.Errorf("the option %q must have the form --name or --name=value", option)
		case slices.Contains(reservedOptions, name):
			return fmt.Errorf("the option %s conflicts with those that xilab sets", name)
		}
	}
	return nil
}

// A Profile describes a cluster, and how to divide work for it. docs/clusters.md lists its keys.
type Profile struct {
	Resources
	// GPUs is 0, 1 or TYPE:1. It applies to all steps, because results are cached per GPU model.
	GPUs  string   `json:"gpus"`
	Setup []string `json:"setup"` // lines of bash, run before each task

	Training  Resources `json:"training"`
	Responses Resources `json:"responses"`
	Final     Resources `json:"final"`

	StimuliPerTask     int `json:"slice" jsonschema:"minimum=1"`                 // stimuli per task
	StudentsPerTask    int `json:"students" jsonschema:"minimum=1"`              // a sweep's students per task
	ArraySize          int `json:"array_size" jsonschema:"minimum=1"`            // maximum tasks per array
	MaxConcurrentTasks int `json:"at_once" jsonschema:"minimum=1"`               // maximum concurrent tasks per array
	SignalSeconds      int `json:"warning" jsonschema:"minimum=1,maximum=65535"` // seconds before the time limit at which to stop
	MaxRequeues        int `json:"requeues" jsonschema:"minimum=0"`              // maximum requeues per task
}

// SetDefaults is called by the decoder. Slurm's default MaxArraySize allows 1,001 tasks.
func (p *Profile) SetDefaults() {
	p.CPUs, p.GPUs = 1, "0"
	p.StimuliPerTask, p.StudentsPerTask, p.ArraySize, p.SignalSeconds, p.MaxRequeues = 5000, 100, 1000, 120, 20
}

var singleGPUPattern = regexp.MustCompile(`^([\w.-]+:)?1$`)

// Validate is called by the decoder.
func (p *Profile) Validate() error {
	if p.HasGPU() && !singleGPUPattern.MatchString(p.GPUs) {
		return validate.Errorf("gpus", p.GPUs, "; a task uses at most one GPU, so write 0, 1, or a type and 1, as in a100:1")
	}
	return p.Resources.Validate()
}

// HasGPU reports whether tasks request a GPU.
func (p *Profile) HasGPU() bool { return p.GPUs != "0" }

// ReadProfile reads a YAML file. With no path, it returns the defaults.
func ReadProfile(path string) (*Profile, error) {
	p := &Profile{}
	if path == "" {
		p.SetDefaults()
		return p, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the profile: %w", err)
	}
	defer file.Close()
	root, err := yamlconfig.Parse(file, yamlconfig.Position{File: path})
	if err != nil {
		return nil, err
	}
	return p, new(yamlconfig.Decoder).Decode("the profile", root, p)
}

// GetResources returns the resources of step s, with the profile's values as defaults.
func (p *Profile) GetResources(s Step) Resources {
	step := map[Step]Resources{Training: p.Training, Responses: p.Responses, Final: p.Final}[s]
	return Resources{
		Partition: cmp.Or(step.Partition, p.Partition), CPUs: cmp.Or(step.CPUs, p.CPUs), Memory: cmp.Or(step.Memory, p.Memory),
		Time: cmp.Or(step.Time, p.Time), Options: slices.Concat(p.Options, step.Options),
	}
}
