package figures

import (
	"fmt"
	"slices"

	"xilab/figures/internal/canvas"
	"xilab/internal/suggest"
	"xilab/internal/validate"
)

// Bracket annotates the p value P of a test between levels A and B of X.
type Bracket struct {
	A, B  string
	P     float64
	Facet string // the facet level whose panel shows the bracket, if there are facets
}

const bracketHeight = 3.6

// bracketLayout stacks brackets in tiers above a panel, so that none intersect.
type bracketLayout struct {
	placed    []placedBracket
	tierCount int
}

type placedBracket struct {
	from, to, tier int
	p              float64
	facet          string
}

func layOutBrackets(list []Bracket, x factorLevels) (bracketLayout, error) {
	var b bracketLayout
	for _, bracket := range list {
		for _, label := range []string{bracket.A, bracket.B} {
			if !slices.Contains(x.labels, label) {
				return b, suggest.NewUnknownError("level of "+x.name, label, x.labels)
			}
		}
		if err := validate.Range("p", bracket.P, 0, 1); err != nil {
			return b, fmt.Errorf("bracket from %q to %q: %w", bracket.A, bracket.B, err)
		}
		i, j := slices.Index(x.labels, bracket.A), slices.Index(x.labels, bracket.B)
		b.placed = append(b.placed, placedBracket{from: min(i, j), to: max(i, j), p: bracket.P, facet: bracket.Facet})
	}
	slices.SortStableFunc(b.placed, func(p, q placedBracket) int { return (p.to - p.from) - (q.to - q.from) })
	for i := range b.placed {
		next := &b.placed[i]
		for slices.ContainsFunc(b.placed[:i], func(p placedBracket) bool {
			return p.facet == next.facet && p.tier == next.tier && p.from < next.to && next.from < p.to
		}) {
			next.tier++
		}
		b.tierCount = max(b.tierCount, next.tier+1)
	}
	return b, nil
}

func (b bracketLayout) computeTopPadding(float64) float64 {
	return float64(b.tierCount)*bracketHeight + float64(min(b.tierCount, 1))*gap
}

func (b bracketLayout) draw(p panel, facet string) {
	const inset, legLength = 0.4, 0.8
	for _, bracket := range b.placed {
		if bracket.facet != facet {
			continue
		}
		left, right := p.toCanvas(float64(bracket.from), 0).X+inset, p.toCanvas(float64(bracket.to), 0).X-inset
		y := p.Y - gap - legLength - float64(bracket.tier)*bracketHeight
		p.DrawLine(axisPaint, pt(left, y+legLength), pt(left, y), pt(right, y), pt(right, y+legLength))
		font, labelOffset := p.titleFont, 0.9 // asterisks are small and lie above the line's center
		if bracket.p >= 0.05 {
			font, labelOffset = p.smallFont, 1.4
		}
		p.DrawText(font, pt((left+right)/2, y-labelOffset), canvas.Middle, 0, formatSignificance(bracket.p))
	}
}

func formatSignificance(p float64) string {
	switch {
	case p < 0.001:
		return "***"
	case p < 0.01:
		return "**"
	case p < 0.05:
		return "*"
	}
	return "n.s."
}

func (b bracketLayout) formatCaption() string {
	if b.placed == nil {
		return ""
	}
	return "Brackets: *** p < .001, ** p < .01, * p < .05, n.s. otherwise."
}
