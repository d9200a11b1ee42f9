package planko

import (
	"xilab/stimuli"
	"xilab/stimuli/planko/internal/physics"
)

// SimulateFall simulates the fall on the board of scene again.
func SimulateFall(scene *stimuli.Scene) physics.Fall { return getBoard(scene).planks.SimulateFall() }
