// Package stimuli builds the images of an experiment.
//
// A [Design] lists conditions. Each has a [Source] of scenes and ordered steps, which are [Edit] values and at most one [DotSampler].
// [Build] makes all conditions of one scene together and measures them. [NewStream] makes the same kind of items on demand, for training.
// [NewFrames] renders either at a model's input size, and [Stimulus.RenderImage] renders one stimulus for participants.
//
// This package implements no task. The subpackages outline, maze, planko and photographs each define a [Task] and its sources, dots places
// dots under constraints, edit changes gray levels, and builtin maps the names in experiment files to all of these.
//
// A scene lies on a canvas, of 150 units unless its source sets another size. Lengths are in those units, x increases to the right and y downward.
// Every random value derives from the seed, the scene index and the step, so no item depends on the count or on the number of threads.
package stimuli
