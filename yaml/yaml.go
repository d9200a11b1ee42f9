// Package yaml holds the built-in experiments, model recipes and training stimuli.
package yaml

import "embed"

// Files has a directory for each kind of file, in which NAME.yaml is the one called NAME.
//
//go:embed experiments models stimuli
var Files embed.FS
