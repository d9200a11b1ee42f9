package main

import (
	"xilab/experiments"
	"xilab/internal/validate"
	"xilab/model"
)

// fileFlags are shared by the commands that run a YAML file.
type fileFlags struct {
	Out string   `placeholder:"DIR" help:"Output directory (default runs/NAME)."`
	Set []string `placeholder:"KEY=VALUE" sep:"none" help:"Override a value of the file; may be repeated."`
	deviceFlags
}

// stepsFlag is shared by the commands that compute ξ.
type stepsFlag struct {
	Steps stepCount `placeholder:"N" help:"Run the model for N time steps (default the number that it was trained with)."`
}

// prepareFlag is shared by the commands that read images.
type prepareFlag struct {
	NoPrepare bool `help:"Do not convert line drawings to white lines of the training width on a black square."`
}

// A stepCount is 0 if the flag was not given.
type stepCount int

// Validate is called by the parser if the flag was given.
func (n stepCount) Validate() error { return validate.Range("steps", int(n), 1, model.MaxSteps) }

// deviceFlags select where a model runs.
type deviceFlags struct {
	Device    string `enum:"auto,cpu,cuda" default:"auto" placeholder:"auto|cpu|cuda" help:"Where the model runs; auto selects a GPU if one is available."`
	Precision string `enum:"float32,tf32" default:"float32" placeholder:"float32|tf32" help:"On a GPU (default float32). tf32 is faster, but changes ξ."`
	Threads   uint   `placeholder:"N" help:"Threads for the model (default all cores). Results do not depend on it."`

	openedDevice *model.Device
}

// AfterApply opens the device. The parser calls it once for each struct that embeds the flags.
func (f *deviceFlags) AfterApply(lab experiments.Lab) (err error) {
	if f.openedDevice == nil {
		lab.Device, err = lab.Env().OpenDevice(f.Device, f.Precision == "tf32")
		f.openedDevice = &lab.Device
	}
	return err
}

// configureLab returns lab with the device and the thread count.
func (f deviceFlags) configureLab(lab experiments.Lab) experiments.Lab {
	lab.Device, lab.Threads = *f.openedDevice, int(f.Threads)
	return lab
}
