package stimuli_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"xilab/internal/must"
	"xilab/stimuli"
	. "xilab/stimuli/internal/stimulitest"
)

func TestLabelsAgreeWithAFloodFill(t *testing.T) {
	for _, source := range []string{
		`shapes {"count": 150, "clutter": 8}`, `shapes {"count": 50, "twins": true}`, `shapes {"count": 50, "canvas": 48}`, `wedge {"count": 20}`,
		`maze {"count": 60}`, `maze {"count": 60, "size": 9, "algorithm": "wilson"}`,
	} {
		stream := must.Get(stimuli.NewStream(ParseDesign(t, source+";"+MatchedDots, "true", "false")))
		for i := range stream.Len() {
			s := must.Get(stream.At(i))
			pixels, dots := RenderPlanes(stream, i)
			if isConnected := IsConnected(pixels, s.Scene.Width, s.Dots, strings.HasPrefix(source, "maze")); isConnected != (s.Label == 1) || s.Label != 1-i%2 {
				t.Fatalf("%s: stimulus %d has label %d, and the fill says %v", source, i, s.Label, isConnected)
			}
			must.Near(t, "dot pixels", SumPixels(dots), 2*s.Dots[0].Side*s.Dots[0].Side, 0)
		}
	}
}

func TestDistancePredictsLabelsAtChance(t *testing.T) {
	for _, source := range []string{`shapes {"count": 500}`, `maze {"count": 500}`} {
		stream := must.Get(stimuli.NewStream(ParseDesign(t, source+";"+MatchedDots, "true", "false")))
		var distances [2][]float64
		for i := range stream.Len() {
			s := must.Get(stream.At(i))
			distances[s.Label] = append(distances[s.Label], s.Dots[0].Center().Sub(s.Dots[1].Center()).Len())
		}
		no, yes := distances[0], distances[1]
		for i := range yes {
			must.Near(t, "yes distance", yes[i], no[i], 1)
		}
		slices.Sort(no)
		slices.Sort(yes)
		for _, threshold := range yes {
			belowYes, _ := slices.BinarySearch(yes, threshold)
			belowNo, _ := slices.BinarySearch(no, threshold)
			must.Near(t, source+" accuracy of a threshold", 0.5+float64(belowYes-belowNo)/float64(stream.Len()), 0.5, 0.02)
		}
	}
}

func TestHoldoutSplitsByOutline(t *testing.T) {
	directory := t.TempDir()
	for i := range 10 {
		WriteFile(t, directory, fmt.Sprint(i, ".png"), NewGrayMask())
	}
	var names [2][]string
	for side := range names {
		d := ParseDesign(t, `masks {"folder": `+QuoteJSON(directory)+`, "count": 12};`+MatchedDots, "true", "false")
		d.Seed, d.Holdout, d.HeldOut = uint64(side), 0.2, side == 1
		stream := must.Get(stimuli.NewStream(d))
		for i := range stream.Len() {
			names[side] = append(names[side], must.Get(stream.At(i)).Scene.Name)
		}
		names[side] = slices.Compact(slices.Sorted(slices.Values(names[side])))
	}
	if len(names[0]) != 8 || len(names[1]) != 2 || slices.Contains(names[0], names[1][0]) || slices.Contains(names[0], names[1][1]) {
		t.Error(names)
	}
}

func BenchmarkTrainingStimuli(b *testing.B) {
	for _, c := range []struct {
		source string
		side   int
	}{{"shapes", 150}, {"maze", 144}} {
		b.Run(c.source, func(b *testing.B) {
			frames := stimuli.NewFrames(must.Get(stimuli.NewStream(ParseDesign(b, c.source+` {"count": 10000000};`+MatchedDots, "true", "false"))), c.side,
				c.side)
			pixels, dots := make([]float32, c.side*c.side), make([]float32, c.side*c.side)
			for i := 0; b.Loop(); i++ {
				must.Get(frames.Fill(i, pixels, dots))
			}
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "stimuli/s")
		})
	}
}
