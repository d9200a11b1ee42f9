package stimuli_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"xilab/stimuli"
	"xilab/stimuli/edit"
	"xilab/stimuli/geom"
)

// grating is the renderer of one scene.
type grating struct{ angle, phase float64 }

func (g grating) Render(width, height int) (geom.Plane, error) {
	plane, frequency := geom.NewPlane(width, height), geom.Polar(8*2*math.Pi, geom.ToRadians(g.angle))
	for i := range plane.Pix {
		position := geom.Pt(float64(i%width)/float64(width), float64(i/width)/float64(height))
		plane.Pix[i] = float32(0.5 + 0.5*math.Sin(position.Dot(frequency)+g.phase))
	}
	return plane, nil
}

var tiltTask = &stimuli.Task{
	SceneNoun: "grating", Question: "Which way is the grating tilted?", Answers: []string{"counterclockwise", "clockwise"},
	Measures: []stimuli.Measure{stimuli.SceneMeasure{
		Name: "tilt", Description: "angle from the vertical", Unit: "degrees",
		Compute: func(scene *stimuli.Scene) float64 { return scene.Renderer.(grating).angle },
	}},
}

// Gratings holds the settings of the source.
type Gratings struct {
	Count int     `json:"count"`
	Tilt  float64 `json:"tilt"`
}

func (g *Gratings) Validate() error   { return stimuli.ValidateRequiredCount(g.Count) }
func (*Gratings) Task() *stimuli.Task { return tiltTask }
func (*Gratings) Describe() string    { return "sinusoidal gratings" }

func (g *Gratings) Open(stimuli.OpenOptions) (*stimuli.Dataset, error) {
	getScene := func(index int, random *rand.Rand) (*stimuli.Scene, error) {
		label := index % 2
		renderer := grating{angle: g.Tilt * float64(2*label-1), phase: 2 * math.Pi * random.Float64()}
		return &stimuli.Scene{Width: 64, Height: 64, Renderer: renderer, Trials: []stimuli.Trial{{Label: label, IsLabeled: true}}}, nil
	}
	return &stimuli.Dataset{GetScene: getScene, RequestedCount: g.Count, IsLabeled: true}, nil
}

// A program can define its own task and source. To use the source in experiment files too, it calls builtin.RegisterSource.
func ExampleSource() {
	condition := stimuli.Condition{Source: &Gratings{Count: 2, Tilt: 5}, Steps: []stimuli.Step{&edit.Noise{SD: 0.1}}}
	set, err := stimuli.Build(context.Background(), stimuli.Design{Seed: 1, Conditions: []stimuli.Condition{condition}}, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(set.FormatSceneCount(set.AcceptedSceneCount), set.MeasureNames)
	for _, stimulus := range set.Stimuli {
		img, err := stimulus.RenderImage(128)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(stimulus.Measures["tilt"], set.Answers[stimulus.Label], img.Bounds().Size())
	}
	// Output:
	// 2 gratings [tilt]
	// -5 counterclockwise (128,128)
	// 5 clockwise (128,128)
}
