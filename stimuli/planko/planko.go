// Package planko implements the Planko task: into which of two baskets will a ball fall through a board of planks?
package planko

import (
	"cmp"
	"errors"
	"math/rand/v2"

	"xilab/internal/validate"
	"xilab/stimuli"
	"xilab/stimuli/geom"
	"xilab/stimuli/planko/internal/physics"
)

const (
	canvasSize    = 64 // as in the paper
	maxPlankCount = 20 // with more, few balls reach a basket
)

// Task is the task of Planko boards. The label is 0 for the left basket and 1 for the right.
var Task = &stimuli.Task{
	SceneNoun: "Planko board", Question: "Which basket will the ball fall into?", Answers: []string{"left basket", "right basket"},
	DefaultModel: "planko", Measures: measures, OutputFiles: []stimuli.OutputFile{{Name: BoardsFileName, Encode: encodeBoards, SourceName: "planko"}},
}

// Source generates or reads boards on which a ball is about to fall.
type Source struct {
	// Count is the number of boards, 200 by default, as in the paper's test. Their labels alternate.
	Count int `json:"count"`
	// File, if given, is a table in the format of boards.csv, to use instead of generated boards. Count is then all by default.
	File string `json:"file,omitempty" jsonschema:"format=path"`
	// PlankCount is the number of planks on a board, 10 by default.
	PlankCount int `json:"planks,omitempty"`
}

func (s *Source) getPlankCount() int { return cmp.Or(s.PlankCount, 10) }

// Task returns Task.
func (*Source) Task() *stimuli.Task { return Task }

// Describe implements stimuli.Source.
func (*Source) Describe() string { return "Planko boards, labeled by a simulation of the ball's fall" }

// Validate checks the ranges of the settings.
func (s *Source) Validate() error {
	if s.File != "" && s.PlankCount != 0 {
		return errors.New("planks does not apply to boards from a file")
	}
	return cmp.Or(stimuli.ValidateCount(s.Count), validate.Range("planks", s.getPlankCount(), 1, maxPlankCount))
}

// Open implements stimuli.Source.
func (s *Source) Open(stimuli.OpenOptions) (*stimuli.Dataset, error) {
	if s.File != "" {
		return s.openFile()
	}
	return &stimuli.Dataset{GetScene: s.generateScene, RequestedCount: cmp.Or(s.Count, 200), IsLabeled: true}, nil
}

func (s *Source) generateScene(index int, random *rand.Rand) (*stimuli.Scene, error) {
	requested := physics.Outcome(index % 2)
	for rejectedCount := 0; ; rejectedCount++ {
		planks := physics.SampleBoard(s.getPlankCount(), random)
		fall := planks.SimulateFall()
		if fall.Outcome == 1-requested { // the mirror image is an equally likely board, and almost always has the requested outcome
			planks = planks.Mirror()
			fall = planks.SimulateFall()
		}
		if fall.Outcome == requested && fall.HitPlankCount > 0 {
			scene := (&board{planks, fall}).newScene()
			if rejectedCount > 0 {
				scene.Omitted = map[string]int{"boards on which the ball hit no plank or reached no basket": rejectedCount}
			}
			return scene, nil
		}
	}
}

// board is the renderer of a Planko scene. It stores the simulated fall, which is chaotic, so that another processor might not reproduce it.
type board struct {
	planks physics.Board
	fall   physics.Fall
}

func getBoard(scene *stimuli.Scene) *board { return scene.Renderer.(*board) }

func (b *board) newScene() *stimuli.Scene {
	return &stimuli.Scene{Width: canvasSize, Height: canvasSize, Renderer: b, Trials: []stimuli.Trial{{Label: int(b.fall.Outcome), IsLabeled: true}}}
}

func (b *board) Render(width, height int) (geom.Plane, error) {
	return b.planks.Render(max(width, height, canvasSize)), nil
}

// Mirror implements edit.MirrorRenderer. It does not simulate the fall again, since the physics is symmetric.
func (b *board) Mirror() (stimuli.Renderer, int) {
	mirrored := &board{b.planks.Mirror(), b.fall}
	mirrored.fall.Outcome = 1 - b.fall.Outcome
	return mirrored, int(mirrored.fall.Outcome)
}
