// Package config reads the parts that experiment files and recipes share: factors, stimuli, column references and filters.
package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"xilab/experiments/internal/yamlconfig"
	"xilab/internal/suggest"
	"xilab/yaml"
)

// A Kind is a kind of YAML file.
type Kind struct{ Noun, Directory, UsageHint string }

// The kinds of file.
var (
	Experiments = Kind{"experiment", "experiments", "use it with xilab run"}
	Recipes     = Kind{"recipe", "models", "use it with xilab train, or with --model"}
	Stimuli     = Kind{"stimulus set", "stimuli", "name it under stimuli: in a file"}
)

// ListNames returns the names of the built-in files of this kind.
func (k Kind) ListNames() []string {
	files, _ := fs.Glob(yaml.Files, k.Directory+"/*.yaml") // the pattern is valid
	for i, file := range files {
		files[i] = GetStem(file)
	}
	return files
}

// ReadAbout returns the value of the key "about" in the built-in file name.
func (k Kind) ReadAbout(name string) (string, error) {
	root, err := k.Read(name, yamlconfig.Position{})
	if err != nil || root.Get("about") == nil {
		return "", err
	}
	return root.Get("about").Text, nil
}

// GetStem returns the base name of file without its extension.
func GetStem(file string) string { return strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)) }

// IsYAML reports whether file has a YAML extension.
func IsYAML(file string) bool {
	return slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(file)))
}

// Read parses the built-in file nameOrPath, or otherwise the file at that path, relative to the file of the position from.
func (k Kind) Read(nameOrPath string, from yamlconfig.Position) (*yamlconfig.Node, error) {
	var file fs.File
	var origin yamlconfig.Position
	var err error
	if slices.Contains(k.ListNames(), nameOrPath) {
		name := path.Join(k.Directory, nameOrPath+".yaml")
		origin.File = "yaml/" + name
		file, err = yaml.Files.Open(name)
	} else {
		origin.File = from.ResolvePath(nameOrPath)
		origin.Dir = filepath.Dir(origin.File)
		file, err = os.Open(origin.File)
	}
	if errors.Is(err, fs.ErrNotExist) && IsBareName(nameOrPath) {
		return nil, k.newUnknownNameError(nameOrPath)
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the %s: %w", k.Noun, err)
	}
	defer file.Close()
	return yamlconfig.Parse(file, origin)
}

// IsBareName reports whether text has neither a directory nor an extension.
func IsBareName(text string) bool { return !strings.ContainsAny(text, `./\`) }

// newUnknownNameError returns the error for a name that is not a built-in file of this kind.
func (k Kind) newUnknownNameError(name string) error {
	for _, other := range []Kind{Experiments, Recipes, Stimuli} {
		if slices.Contains(other.ListNames(), name) {
			return fmt.Errorf("%s is no %s, but a built-in %s; %s", name, k.Noun, other.Noun, other.UsageHint)
		}
	}
	return suggest.NewUnknownError(k.Noun, name, k.ListNames())
}

// ApplyOverrides applies assignments of the form KEY=VALUE.
func ApplyOverrides(root *yamlconfig.Node, assignments []string) error {
	for _, assignment := range assignments {
		if err := yamlconfig.ApplyOverride(root, assignment); err != nil {
			return err
		}
	}
	return nil
}

// Inline replaces n, which names a file, with the contents of that file.
func (k Kind) Inline(n *yamlconfig.Node) error {
	root, err := k.Read(n.Text, n.Position)
	if err != nil {
		return n.Wrap(err)
	}
	*n = *root
	return nil
}

// ReadWithOverrides reads nameOrPath, and applies dataDirectory (--data) and assignments (--set) to it.
func (k Kind) ReadWithOverrides(nameOrPath, dataDirectory string, assignments []string) (*yamlconfig.Node, error) {
	root, err := k.Read(nameOrPath, yamlconfig.Position{})
	if err != nil {
		return nil, err
	}
	if err := ResolveDataPaths(root, dataDirectory); err != nil {
		return nil, err
	}
	return root, ApplyOverrides(root, assignments)
}
