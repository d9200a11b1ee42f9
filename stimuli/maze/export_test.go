package maze

import (
	"xilab/stimuli/dots"
	"xilab/stimuli/geom"
)

// BuildLayout returns the layout of the maze with the given open squares.
func BuildLayout(corridors geom.Mask) (*dots.Layout, error) { return renderer{corridors}.BuildLayout() }
