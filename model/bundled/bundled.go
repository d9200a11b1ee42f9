// Package bundled embeds the weights of the bundled models. Package pretrained opens them.
package bundled

import "embed"

// Files holds NAME.safetensors for each model.
//
//go:embed *.safetensors
var Files embed.FS
