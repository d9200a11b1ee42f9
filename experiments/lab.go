// Package experiments runs the experiments and training recipes that YAML files declare. docs/experiment-file.md describes the language.
//
// A run is a one-way pipeline: the file is checked, stimuli are built, models respond, and analyses, figures and the report read
// the resulting tables. Training stages and responses are cached under a hash of their inputs.
//
// The packages export, cluster, paper, compare and explore build further commands on this one.
package experiments

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"

	"xilab/experiments/internal/config"
	"xilab/experiments/internal/env"
	"xilab/model"
)

// A Lab runs experiments. Only its device affects a result.
type Lab struct {
	Cache   string       // the directory of cached results and downloaded models
	Log     io.Writer    // receives progress and messages; may be nil
	Threads int          // 0 means all cores
	Device  model.Device // the zero value is the CPU
}

// Env returns the lab's resources in the form that the steps of a run take.
func (l Lab) Env() env.Env {
	return env.Env{CacheDirectory: l.Cache, Log: l.Log, ThreadCount: l.Threads, Device: l.Device}
}

// GetDefaultCacheDirectory returns $XILAB_CACHE, or else xilab in the user's cache directory.
func GetDefaultCacheDirectory() (string, error) {
	if directory := os.Getenv("XILAB_CACHE"); directory != "" {
		return directory, nil
	}
	directory, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("%w; set XILAB_CACHE to a directory for the cache", err)
	}
	return filepath.Join(directory, "xilab"), nil
}

// GetDefaultDirectory returns the default output directory for a file. Every run has an experiment.yaml and every
// export an analysis.yaml, so for those the name includes that of the file's directory.
func GetDefaultDirectory(nameOrPath string) string {
	name := config.GetStem(nameOrPath)
	if path, err := filepath.Abs(nameOrPath); err == nil && slices.Contains([]string{config.ResolvedFile, config.AnalysisFile}, filepath.Base(path)) {
		name = filepath.Base(filepath.Dir(path)) + "-" + name
	}
	return filepath.Join("runs", name)
}

// Version returns the release of this build, or the commit that it was built from.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
