package experiments

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"xilab/experiments/internal/config"
	"xilab/experiments/internal/sliceutil"
	"xilab/internal/atomicfile"
	"xilab/internal/suggest"
	"xilab/yaml"
)

// A BuiltInFile is a YAML file that is embedded in the binary.
type BuiltInFile struct{ Name, About string }

// BuiltInFiles are the embedded files of each kind, sorted by name.
type BuiltInFiles struct{ Experiments, Recipes, Stimuli []BuiltInFile }

// ListBuiltInFiles returns the embedded experiments, recipes and stimulus sets.
func ListBuiltInFiles() (_ BuiltInFiles, err error) {
	listKind := func(kind config.Kind) []BuiltInFile {
		return sliceutil.Map(kind.ListNames(), func(name string) BuiltInFile {
			about, readErr := kind.ReadAbout(name)
			err = cmp.Or(err, readErr)
			return BuiltInFile{name, about}
		})
	}
	files := BuiltInFiles{listKind(config.Experiments), listKind(config.Recipes), listKind(config.Stimuli)}
	return files, err
}

// CreateFromTemplate copies the built-in experiment or recipe templateName to a new file, adding .yaml to filePath if necessary.
// An empty templateName means the built-in file with the stem of filePath, or else grouping-narrow.
// The first line names a schema for editors, which is written to the same directory unless it exists.
func CreateFromTemplate(filePath, templateName string) (createdPath string, isRecipe bool, _ error) {
	names := append(config.Experiments.ListNames(), config.Recipes.ListNames()...)
	if templateName == "" && slices.Contains(names, config.GetStem(filePath)) {
		templateName = config.GetStem(filePath)
	}
	templateName = cmp.Or(templateName, "grouping-narrow")
	kind, generateSchema := config.Experiments, GenerateExperimentSchema
	if isRecipe = slices.Contains(config.Recipes.ListNames(), templateName); isRecipe {
		kind, generateSchema = config.Recipes, GenerateRecipeSchema
	}
	text, err := yaml.Files.ReadFile(path.Join(kind.Directory, templateName+".yaml"))
	if err != nil {
		return "", false, suggest.NewUnknownError("experiment or recipe", templateName, names)
	}
	if info, err := os.Stat(filePath); filePath == "" || os.IsPathSeparator(filePath[len(filePath)-1]) || err == nil && info.IsDir() {
		return "", false, fmt.Errorf("%q is a directory; name the new file, as in mine.yaml", filePath)
	} else if !config.IsYAML(filePath) {
		filePath += ".yaml"
	}
	schemaName := kind.Noun + ".schema.json"
	if err := atomicfile.Create(filePath, append([]byte("# yaml-language-server: $schema="+schemaName+"\n"), text...)); errors.Is(err, fs.ErrExist) {
		return "", false, fmt.Errorf("%s exists, and is unchanged; choose another name", filePath)
	} else if err != nil {
		return "", false, err
	}
	if err := atomicfile.Create(filepath.Join(filepath.Dir(filePath), schemaName), generateSchema()); !errors.Is(err, fs.ErrExist) {
		return filePath, isRecipe, err
	}
	return filePath, isRecipe, nil
}
