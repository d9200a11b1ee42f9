package trials

import (
	"slices"
	"testing"

	"xilab/experiments/internal/config"
	"xilab/experiments/internal/experimenttest"
	"xilab/experiments/internal/sliceutil"
	"xilab/internal/must"
	"xilab/stimuli"
	"xilab/stimuli/dots"
)

func TestCatchTrialsAvoidBackgroundAndLines(t *testing.T) {
	for _, source := range []string{"shapes: {count: 4, objects: 1}", "shapes: {count: 1, objects: 1}", "shapes: {count: 4, objects: 2}"} {
		design := loadDesign("stimuli: [" + source + ", dots: {where: {same: true, cue_edge: {min: 3}, fix_edge: {min: 3}}}]")
		references := must.Get(config.BuildStimuli(t.Context(), experimenttest.NewEnv(t), design)).Stimuli
		catchStimuli := must.Get(BuildCatchStimuli(t.Context(), design, sliceutil.Map(references, func(s *stimuli.Stimulus) *Row { return &Row{Stimulus: s} })))
		if len(catchStimuli) != catchTrialCount {
			t.Errorf("%s gives %d catch trials", source, len(catchStimuli))
		}
		for _, s := range catchStimuli {
			layout, lines := must.Get(dots.BuildLayout(s.Scene)), must.Get(s.Scene.Render(s.Scene.Width, s.Scene.Height))
			fixation, _ := layout.FindCell(s.Dots[0].Center())
			cue, _ := layout.FindCell(s.Dots[1].Center())
			nearCue := lines.Pix[int(s.Dots[1].Y)*lines.Width+max(int(s.Dots[1].X)-1, 0):][:3]
			if a, b := layout.Objects[fixation], layout.Objects[cue]; s.Label != 0 || a == 0 || b == 0 || a == b || slices.Max(nearCue) > 0.5 {
				t.Fatalf("%s gives the label %d, with dots on the objects %d and %d, and the levels %v at the cue", source, s.Label, a, b, nearCue)
			}
		}
	}
}
