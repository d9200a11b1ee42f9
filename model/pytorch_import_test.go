package model_test

import (
	"archive/zip"
	"io/fs"
	"os"
	"reflect"
	"testing"

	"xilab/internal/must"
	"xilab/model"
	"xilab/model/internal/nn"
)

const (
	authorsSample    = "testdata/authors/saved_models/sample.pth.tar"
	pytorchDirectory = "testdata/pytorch/saved_models/"
)

func TestLoadPyTorchExecutesNothing(t *testing.T) {
	m, expected := must.Get(model.Load(authorsSample)), loadFixture(t, "crbp").model
	for name, w := range expected.Weights {
		if nn.RoundInPlace(w.Data); !reflect.DeepEqual(m.Weights[name], w) {
			t.Errorf("%s differs from the saved tensor", name)
		}
	}
	if m.Architecture != expected.Architecture || m.Input != (model.Input{Height: 12, Width: 12, Copies: 3, Dots: true}) {
		t.Errorf("architecture is %+v and input is %+v", m.Architecture, m.Input)
	}
	if os.Remove("unpickled") == nil {
		t.Error("the pickled call to os.mkdir was executed")
	}
}

func TestLoadPyTorchErrors(t *testing.T) {
	data := must.Get(os.ReadFile(authorsSample))
	for path, expected := range map[string]string{
		must.Write(t, "empty.pth.tar", ""):                "truncated",
		must.Write(t, "half.pth.tar", data[:len(data)/2]): "truncated",
		must.Write(t, "alone.pth.tar", data):              "opts.json, one directory up",
		must.Write(t, "lightning.ckpt", data):             "opts.json, one directory up",
		pytorchDirectory + "empty-shape.pth.tar":          "tensor state_dict.conv0.weight has shape [2000000000 2000000000 0]",
		pytorchDirectory + "oversized-shape.pth.tar":      "tensor state_dict.conv0.weight has shape [100000 100000]",
		pytorchDirectory + "oversized-length.pth.tar":     "damaged",
	} {
		_, err := model.Load(path)
		must.Fail(t, err, path, expected)
	}
}

func TestLoadCompiledPyTorchModel(t *testing.T) {
	m, reference := must.Get(model.Load(pytorchDirectory+"compiled.pth.tar")), must.Get(model.Load(pytorchDirectory+"reference.pth.tar"))
	if m.Channels != 2 || m.Kernel != 5 || m.Steps != 4 || m.Input.Width != 48 || !reflect.DeepEqual(m, reference) {
		t.Errorf("model is %+v; expected %+v", m, reference)
	}
}

func TestDecodePyTorchVariants(t *testing.T) {
	variants := must.Get(zip.OpenReader("testdata/pytorch/variants.zip"))
	defer variants.Close()
	options := model.PyTorchOptions{Model: "hgru", Activation: "softplus", Steps: 4, Size: 48}
	decodeVariant := func(name string) (*model.Model, error) {
		return model.DecodePyTorch(must.Get(fs.ReadFile(variants, name)), options)
	}
	assertWeights := func(name string, expected *model.Model) {
		if m, err := decodeVariant(name); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if !reflect.DeepEqual(m.Weights, expected.Weights) {
			t.Errorf("%s: the weights differ", name)
		}
	}
	names := must.Get(fs.Glob(variants, "same/*"))
	if len(names) != 16 {
		t.Errorf("variants.zip has %d files in same/; expected 16", len(names))
	}
	for _, name := range names {
		assertWeights(name, must.Get(model.Load(pytorchDirectory+"reference.pth.tar")))
	}
	for _, precision := range []string{"float16", "bfloat16"} {
		assertWeights(precision+".pt", must.Get(decodeVariant(precision+"-widened.pt")))
	}
	for name, expected := range map[string]string{
		"two-networks.pt":   `2 networks, under ["student." "teacher."]`,
		"integers.pt":       "LongStorage",
		"other-network.pt":  "none of its 2 tensors is named conv0.weight",
		"missing-tensor.pt": "tensor fc.weight is missing",
	} {
		_, err := decodeVariant(name)
		must.Fail(t, err, expected)
	}
}
