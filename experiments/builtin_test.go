package experiments

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"xilab/experiments/internal/config"
	"xilab/experiments/internal/training"
	"xilab/experiments/internal/yamlconfig"
	"xilab/internal/must"
)

func TestCommittedSchemasAreCurrent(t *testing.T) {
	for name, schema := range map[string][]byte{"experiment": GenerateExperimentSchema(), "recipe": GenerateRecipeSchema()} {
		committed := must.Get(os.ReadFile(filepath.Join("..", "yaml", name+".schema.json")))
		if !bytes.Equal(bytes.ReplaceAll(committed, []byte("\r"), nil), schema) {
			t.Errorf("yaml/%s.schema.json is out of date; run go generate ./experiments", name)
		}
	}
}

func TestBuiltInFilesAreValid(t *testing.T) {
	for _, name := range config.Experiments.ListNames() {
		_, err := Load(name, RunOptions{})
		if must.Get(config.Experiments.Read(name, yamlconfig.Position{})).Get("data") != nil { // other tests run these with data
			if err == nil || !strings.Contains(err.Error(), "add --data DIR") {
				t.Errorf("without its data, %s gave %v", name, err)
			}
		} else if err != nil {
			t.Error(err)
		}
	}
	for _, name := range config.Recipes.ListNames() {
		if _, err := training.NewRecipe(must.Get(config.Recipes.Read(name, yamlconfig.Position{})), config.Cell{}); err != nil &&
			!strings.Contains(err.Error(), "add --data DIR") {
			t.Error(err)
		}
	}
}

func TestDocumentedFilesAreValid(t *testing.T) {
	blocks := regexp.MustCompile("(?s)```yaml\r?\n(.*?)```").FindAllStringSubmatch(string(slices.Concat(must.Get(os.ReadFile("../docs/experiment-file.md")),
		must.Get(os.ReadFile("../docs/comparisons.md")))), -1)
	if len(blocks) == 0 {
		t.Fatal("the page has no examples")
	}
	for _, block := range blocks {
		var err error
		if root := must.Get(yamlconfig.Parse(strings.NewReader(block[1]), yamlconfig.Position{File: "example"})); root.Get("train") != nil {
			_, err = training.NewRecipe(root, config.Cell{})
		} else {
			_, err = Load(must.Write(t, "example.yaml", block[1]), RunOptions{})
		}
		if err != nil {
			t.Errorf("%v, in:\n%s", err, block[1])
		}
	}
}
