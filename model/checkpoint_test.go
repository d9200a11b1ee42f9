package model_test

import (
	"bytes"
	"os"
	"reflect"
	"testing"

	"xilab/internal/must"
	"xilab/model"
	"xilab/model/internal/modeltest"
)

func TestCheckpointRoundTrip(t *testing.T) {
	m := modeltest.NewSmallModel()
	m.Provenance = model.Provenance{Recipe: "about: \"ξ\"\n", Seed: 1 << 63, Accuracy: 0.975, ValidationCount: 40, TrainingCount: 12}
	if actual := must.Get(model.Load(must.Write(t, "m", must.Get(m.Encode())))); !reflect.DeepEqual(actual, m) {
		t.Errorf("got %+v, expected %+v", actual, m)
	}
}

func TestLoadReportsDamage(t *testing.T) {
	original := must.Get(modeltest.NewSmallModel().Encode())
	replaceText := func(old, new string) []byte { return bytes.Replace(original, []byte(old), []byte(new), 1) }
	for cause, files := range map[string][][]byte{
		"truncated":                    {nil, original[:5], original[:100], original[:len(original)-1], []byte("some text, and no model at all")},
		"upgrade xilab":                {replaceText(`format\":1`, `format\":2`)},
		"no readable xilab header":     {must.Get(os.ReadFile("testdata/crbp.safetensors"))},
		`did you mean "hgru"`:          {replaceText("hgru", "hgrv")},
		"conv0.weight has shape [4 1":  {replaceText(`channels\":4`, `channels\":5`)},
		"steps is 0; it must be from ": {replaceText(`steps\":3`, `steps\":0`)},
		"not finite":                   {append(original[:len(original)-4:len(original)-4], 0, 0, 0xc0, 0x7f)},
	} {
		for _, data := range files {
			_, err := model.Load(must.Write(t, "bad.safetensors", data))
			must.Fail(t, err, "bad.safetensors", cause)
		}
	}
}

// The digests key users' caches and seed their stimuli. These are those of the first release.
func TestDigestIsStable(t *testing.T) {
	for expected, m := range map[string]*model.Model{
		"b59dea62f34802d9dde4bc11a179a3175ee88bbd18ca4f11e4f331f3f73e7e7c": must.Get(model.Load(authorsSample)),
		"08c4a7668dc07a76ebfe8c8d9a4fe8ee832539b140d85233dc2b284b4b871a98": {
			Architecture: modeltest.FeedForward("vit", model.Variant{Width: 0.25, Dropout: 0.1, Patch: 5}, 3), Input: modeltest.NewInput(10, 20, false),
		},
	} {
		if actual := m.Digest(); actual != expected {
			t.Errorf("%s has digest %s; expected %s", m.Describe(), actual, expected)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(must.Get(modeltest.NewSmallModel().Encode()))
	f.Fuzz(func(t *testing.T, data []byte) {
		if m, err := model.Decode(data); err == nil && m.Digest() != must.Get(model.Load(must.Write(t, "m", must.Get(m.Encode())))).Digest() {
			t.Error("the digest changed after encoding and loading")
		}
	})
}
