package export

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"xilab/experiments/internal/protocol"
	"xilab/experiments/internal/sliceutil"
	"xilab/stimuli"
)

// buildStudy describes the exported stimuli as a counterbalanced protocol.Study.
func (x *exporter) buildStudy() (s *protocol.Study, err error) {
	classes := x.getResponseClasses()
	s = &protocol.Study{Title: x.definition.Name, Question: x.Set.Question, ScreenWidth: x.options.ScreenPixels}
	s.Answers = sliceutil.Map(classes, func(class int) string { return x.Set.Answers[class] })
	if s.JoinKeys, err = x.findJoinKeys(); err != nil {
		return nil, err
	}
	// Without matches names case-insensitively, so an index file's spelling is preserved.
	s.Labels = x.rows.Without(x.rows.Without(append(x.Design.Factors.GetNames(), s.JoinKeys...)...).Names()...)

	firstFoil := len(x.exported) - len(x.foilReferences)
	for i, stimulus := range x.exported {
		t, reference := x.newTrial(stimulus), stimulus
		if t.ImagePath = formatImagePath(i); i >= firstFoil {
			t.IsFoil, reference = true, x.foilReferences[i-firstFoil]
		}
		if t.Item, t.Condition, t.Answer = reference.Item, reference.ConditionIndex, -1; x.Set.IsLabeled {
			t.Answer = slices.Index(classes, stimulus.Label)
		}
		s.Trials = append(s.Trials, t)
	}
	x.addSummary("Images: %d, %s", len(s.Trials), x.options.formatSize(x.imageWidth))
	return s, x.assignGroups(s)
}

// assignGroups assigns the trials of s to participant groups.
func (x *exporter) assignGroups(s *protocol.Study) (err error) {
	lists := protocol.AssignLists(s.Trials, min(len(x.Design.Conditions), protocol.MaxListCount))
	blocks := cmp.Or(x.options.BlockCount, len(lists))
	if blocks < 1 || blocks > len(lists) {
		return fmt.Errorf("--blocks is %d; it must be from 1 to %d, the number of lists that these conditions make", blocks, len(lists))
	}
	if s.Groups, err = protocol.NewGroups(lists, blocks, len(s.Answers), x.definition.Seed); err != nil {
		return err
	}
	trialCounts := sliceutil.Map(s.Groups, func(g protocol.Group) int { return len(slices.Concat(g.Blocks...)) })
	trials := fmt.Sprint(slices.Min(trialCounts))
	if slices.Max(trialCounts) > slices.Min(trialCounts) {
		trials += fmt.Sprint(" to ", slices.Max(trialCounts))
	}
	x.addSummary("Groups: %d, each with %s trials from %d of %d lists", len(s.Groups), trials, blocks, len(lists))
	return nil
}

// newTrial returns a trial with the image size and the fixation point: the first dot, or else the image center.
func (x *exporter) newTrial(s *stimuli.Stimulus) protocol.Trial {
	t, scale := protocol.Trial{Width: x.imageWidth, Height: s.Scene.GetImageHeight(x.imageWidth)}, float64(x.imageWidth)/float64(s.Scene.Width)
	if len(s.Dots) > 0 {
		d := s.Dots[0]
		t.Fixation = [2]int{int(math.Round((d.X+d.Side/2)*scale - float64(t.Width)/2)), int(math.Round(float64(t.Height)/2 - (d.Y+d.Side/2)*scale))}
	}
	return t
}

// getResponseClasses returns the classes that participants choose from: those that occur in the set, or all if only one occurs.
func (x *exporter) getResponseClasses() []int {
	occurs, classNames := map[int]bool{}, x.Set.Answers
	for _, s := range x.Set.Stimuli {
		occurs[s.Label] = true
	}
	return slices.DeleteFunc(sliceutil.Indices(len(classNames)), func(class int) bool { return classNames[class] == "" || len(occurs) > 1 && !occurs[class] })
}
