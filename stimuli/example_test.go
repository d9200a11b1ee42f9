package stimuli_test

import (
	"context"
	"fmt"
	"log"

	"xilab/stimuli"
	"xilab/stimuli/dots"
	"xilab/stimuli/outline"
)

// Each outline gives a yes and a no at the same distance.
func Example() {
	design := stimuli.Design{Seed: 1}
	for _, same := range []bool{true, false} {
		design.Conditions = append(design.Conditions, stimuli.Condition{
			Source: &outline.Shapes{Count: 2},
			Steps: []stimuli.Step{&dots.Sampler{
				Where: map[string]stimuli.Constraint{"same": stimuli.Is(same), "distance": stimuli.Exactly(40)},
			}},
		})
	}
	set, err := stimuli.Build(context.Background(), design, nil)
	if err != nil {
		log.Fatal(err)
	}
	for _, s := range set.Stimuli {
		fmt.Printf("outline %d, label %d, distance %.0f\n", s.Outline, s.Label, s.Measures["distance"])
	}
	// Output:
	// outline 1, label 1, distance 40
	// outline 1, label 0, distance 40
	// outline 2, label 1, distance 40
	// outline 2, label 0, distance 40
}
