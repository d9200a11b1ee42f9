// Package seeds runs an experiment on networks trained from several seeds, and combines their results.
package seeds

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"xilab/experiments/internal/analysis"
	"xilab/experiments/internal/config"
	"xilab/experiments/internal/training"
	"xilab/experiments/internal/yamlconfig"
	"xilab/model/pretrained"
	"xilab/stats"
)

const (
	// Key is the key of an experiment file that gives the number of seeds, or "all" of a bundled model's.
	Key = "model_seeds"
	// Factor is the name of the factor, and the column, that Expand adds.
	Factor = "model_seed"

	maxSeedCount = 100
)

// Expand replaces Key in root by a factor that selects the model. It repeats each analysis for each seed, unless its formula has the
// factor, and separates the seeds in each figure.
func Expand(root *yamlconfig.Node) error {
	request := root.Get(Key)
	if request == nil {
		return nil
	}
	*root = *root.Without(Key)
	levels, model, err := buildLevels(request, root.Get("model"))
	if err != nil {
		return err
	}
	factors := root.Get("factors")
	switch {
	case factors == nil || factors.IsNull():
		factors = config.NewMapNode(request.Position)
	case factors.Get(Factor) != nil:
		return request.Errorf("%s adds the factor %s, which the file already declares", Key, Factor)
	}
	factors.Put(Factor, levels)
	root.Put("factors", factors)
	root.Put("model", model)
	name := yamlconfig.NewScalar(request.Position, Factor)
	for _, a := range listItems(root.Get("analyses")) {
		if a.Kind == yamlconfig.Map && !mentionsFactor(a) {
			a.Put("each", &yamlconfig.Node{Position: name.Position, Kind: yamlconfig.List, Items: append(listItems(a.Get("each")), name)})
		}
	}
	for _, figure := range listItems(root.Get("figures")) {
		if len(figure.Entries) == 1 && !mentionsFactor(figure) {
			separateInFigure(&figure.Entries[0], name)
		}
	}
	return nil
}

// listItems returns the items of a list, or a single value as its only item.
func listItems(n *yamlconfig.Node) []*yamlconfig.Node {
	switch {
	case n == nil || n.IsNull():
		return nil
	case n.Kind == yamlconfig.List:
		return slices.Clone(n.Items)
	}
	return []*yamlconfig.Node{n}
}

func mentionsFactor(n *yamlconfig.Node) bool {
	return strings.Contains(n.Text, Factor) || slices.ContainsFunc(n.Items, mentionsFactor) ||
		slices.ContainsFunc(n.Entries, func(e yamlconfig.Entry) bool { return e.Key.Text == Factor || mentionsFactor(e.Value) })
}

// buildLevels returns the levels of the factor, and the value of the key "model" that refers to them.
func buildLevels(request, model *yamlconfig.Node) (levels, reference *yamlconfig.Node, err error) {
	if model == nil {
		return nil, nil, request.Errorf("%s needs the key model", Key)
	}
	entry, isPretrained := pretrained.Find(model.Text)
	count, err := strconv.Atoi(request.Text)
	if request.Text == "all" && isPretrained {
		count, err = entry.SeedCount, nil
	}
	_, isFactor := model.Variable()
	switch {
	case isPretrained && entry.SeedCount < 2, !isPretrained && !isFactor && !training.IsRecipe(model):
		return nil, nil, request.Errorf("%s needs a bundled model with several seeds, or a recipe such as {base: planko}, but %s is a single network",
			Key, model.Describe())
	case err != nil || count < 1 || count > maxSeedCount:
		return nil, nil, request.Errorf("%s is %s; it must be a number from 1 to %d or, for a bundled model, all", Key, request.Describe(), maxSeedCount)
	case isPretrained && count > entry.SeedCount:
		return nil, nil, request.Errorf("%s is %d, but %d seeds of %s are bundled; to train more, write model: {base: %[4]s}",
			Key, count, entry.SeedCount, entry.Name)
	}
	levels, reference = config.NewMapNode(request.Position), &yamlconfig.Node{Position: request.Position, Text: "$" + Factor}
	for seed := 1; seed <= count; seed++ {
		value := config.NewFlagNode(request.File, seed)
		if isPretrained {
			value = yamlconfig.NewScalar(request.Position, entry.GetSeedName(seed))
		}
		levels.Put(strconv.Itoa(seed), value)
	}
	if isPretrained {
		return levels, reference, nil
	}
	recipe := config.NewMapNode(model.Position)
	recipe.Put("base", model)
	recipe.Put("seed", reference)
	return levels, recipe, nil
}

// separateInFigure gives each seed its own color or panel if the figure has one to spare, and otherwise draws only the first seed.
func separateInFigure(figure *yamlconfig.Entry, name *yamlconfig.Node) {
	settings := config.NewMapNode(figure.Key.Position)
	if settings.Entries = slices.Clone(figure.Value.Entries); figure.Value.Kind != yamlconfig.Map && !figure.Value.IsNull() {
		return // decoding reports it
	}
	figure.Value = settings
	for _, key := range map[string][]string{"line": {"color", "facet"}, "points": {"facet"}}[figure.Key.Text] {
		if settings.Get(key) == nil {
			settings.Put(key, name)
			return
		}
	}
	where := config.NewMapNode(name.Position)
	if declared := settings.Get("where"); declared != nil {
		where.Entries = slices.Clone(declared.Entries)
	}
	where.Put(Factor, config.NewFlagNode(name.File, 1))
	settings.Put("where", where)
}

// PrependSummaries takes the results of one analysis. If it was repeated for each seed, it puts a result over the seeds first, for each
// combination of the other columns of "each".
func PrependSummaries(results []analysis.Result) []analysis.Result {
	var summaries []analysis.Result
	groups, order := map[string][]analysis.Result{}, []string{}
	for _, r := range results {
		if seed, found := r.Each[Factor]; found {
			title := strings.NewReplacer(fmt.Sprintf(", where %s = %s", Factor, seed), "", fmt.Sprintf(", %s = %s", Factor, seed), "").Replace(r.Title)
			if groups[title] == nil {
				order = append(order, title)
			}
			groups[title] = append(groups[title], r)
		}
	}
	for _, title := range order {
		var labels []string
		var replicates []stats.Result
		for _, r := range groups[title] {
			labels, replicates = append(labels, r.Each[Factor]), append(replicates, r.Result)
		}
		if combined := stats.CombineReplicates(Factor, labels, replicates); combined != nil {
			summary := groups[title][0]
			summary.Result, summary.Title, summary.Each = combined, title+", over all seeds", maps.Clone(summary.Each)
			delete(summary.Each, Factor)
			summaries = append(summaries, summary)
		}
	}
	return append(summaries, results...)
}
