package main

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"xilab/model"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"xilab": main}) }

// TestScripts runs testdata/*.txtar. Each starts with an empty cache, an untrained
// model.safetensors, its first half in cut.safetensors, and ring.png, a square outline of 40 x 30 px.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: setUp})
}

func setUp(env *testscript.Env) error {
	env.Setenv("XILAB_CACHE", filepath.Join(env.WorkDir, "cache"))
	if err := writeModels(env.WorkDir); err != nil {
		return err
	}
	return writeRing(filepath.Join(env.WorkDir, "ring.png"))
}

func writeModels(dir string) error {
	m, err := model.New(model.Architecture{Cell: "hgru", Channels: 2, Kernel: 3, Steps: 4, Classes: 2},
		model.Input{Height: 24, Width: 24, Copies: 1, Dots: true}, model.InitPaper, 1)
	if err != nil {
		return err
	}
	path := filepath.Join(dir, "model.safetensors")
	if err := m.Save(path); err != nil {
		return err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "cut.safetensors"), data[:len(data)/2], 0o666)
}

func writeRing(path string) error {
	gray, ring := image.NewGray(image.Rect(0, 0, 40, 30)), image.Rect(5, 5, 25, 25)
	for y := ring.Min.Y; y < ring.Max.Y; y++ {
		for x := ring.Min.X; x < ring.Max.X; x++ {
			if !image.Pt(x, y).In(ring.Inset(1)) {
				gray.Set(x, y, color.White)
			}
		}
	}
	var file bytes.Buffer
	if err := png.Encode(&file, gray); err != nil {
		return err
	}
	return os.WriteFile(path, file.Bytes(), 0o666)
}
