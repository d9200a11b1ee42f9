package training

import (
	"cmp"
	"slices"
	"strings"

	"xilab/experiments/internal/config"
	"xilab/experiments/internal/yamlconfig"
)

// resolveBase returns the recipe n with its key "base" replaced by the inherited keys. It follows at most remainingDepth bases.
func resolveBase(d *yamlconfig.Decoder, n *yamlconfig.Node, remainingDepth int) (*yamlconfig.Node, error) {
	if n.Get("base") == nil {
		return n, nil
	}
	base, err := d.Resolve(n.Get("base"))
	switch {
	case err != nil:
	case remainingDepth == 0:
		err = base.Errorf("there are more than %d bases, one upon another; is a recipe its own base?", config.MaxBaseDepth)
	case base.Kind == yamlconfig.List || base.IsNull():
		err = base.Errorf("base must be a recipe, or its name or path, not %s", base.Describe())
	case base.Kind != yamlconfig.Map && strings.HasSuffix(base.Text, ModelSuffix):
		err = base.Errorf("base must be a recipe, and %s is a trained model. To train it further, name it under from", base.Text)
	case base.Kind != yamlconfig.Map:
		err = config.Recipes.Inline(base)
	}
	if err == nil {
		base, err = resolveBase(d, base, remainingDepth-1)
	}
	if err != nil {
		return nil, err
	}
	return Inherit(d, base, CloneMaps(n.Without("base")))
}

// CloneMaps copies the maps in n that Inherit merges. Decoding records defaults in them, which would otherwise override the base's keys at the
// next factor level.
func CloneMaps(n *yamlconfig.Node) *yamlconfig.Node {
	if n.Kind != yamlconfig.Map {
		return n
	}
	copied := *n
	copied.Entries = slices.Clone(n.Entries)
	for _, e := range n.Entries {
		if e.Key.Text != "stimuli" {
			copied.Put(e.Key.Text, CloneMaps(e.Value))
		}
	}
	return &copied
}

// exclusiveKeySets lists the sets of mutually exclusive keys of a recipe or a stage.
var exclusiveKeySets = [][]string{append([]string{"from"}, networkKeys...), {"from", "init"}, {"from", "init_scale"}, {"adam", "sgd"}, {"crbp", "rbp"}}

// findConflictingKey returns a key of n that is mutually exclusive with key, or "" if there is none.
func findConflictingKey(n *yamlconfig.Node, key string) string {
	for _, keys := range exclusiveKeySets {
		for _, other := range keys {
			if other != key && n.Get(other) != nil && slices.Contains(keys, key) {
				return other
			}
		}
	}
	return ""
}

// checkExclusiveKeys returns an error if n has two mutually exclusive keys.
func checkExclusiveKeys(n *yamlconfig.Node) error {
	for _, e := range slices.Backward(n.Entries) {
		if other := findConflictingKey(n, e.Key.Text); other != "" {
			return e.Key.Errorf("%s and %s are alternatives; keep one", other, e.Key.Text)
		}
	}
	return nil
}

// listStageNodes returns each stage's settings, with those that it inherits from train.
func listStageNodes(d *yamlconfig.Decoder, train *yamlconfig.Node) ([]*yamlconfig.Node, error) {
	train, err := d.Resolve(train)
	if err != nil {
		return nil, err
	}
	if train.Get("stages") == nil {
		return []*yamlconfig.Node{train}, nil
	}
	var stages []*yamlconfig.Node
	if err := d.Decode("stages", train.Get("stages"), &stages); err != nil {
		return nil, err
	}
	if len(stages) == 0 {
		return nil, train.Get("stages").Errorf("stages is empty")
	}
	for i := range stages {
		if stages[i], err = Inherit(d, train.Without("stages"), stages[i]); err != nil {
			return nil, err
		}
	}
	return stages, nil
}

// Inherit returns child with its missing keys taken from parent, recursively within maps such as adam. It skips a key of parent that
// conflicts with one of child.
func Inherit(d *yamlconfig.Decoder, parent, child *yamlconfig.Node) (*yamlconfig.Node, error) {
	parent, parentErr := d.Resolve(parent)
	child, err := d.Resolve(child)
	if err = cmp.Or(err, parentErr); err != nil || child.Kind != yamlconfig.Map {
		return child, err
	}
	merged := *child
	merged.Entries = slices.Clone(child.Entries)
	for _, e := range parent.Entries {
		switch childValue := child.Get(e.Key.Text); {
		case findConflictingKey(child, e.Key.Text) != "":
		case e.Key.Text == "bptt" && childValue == nil && (child.Get("crbp") != nil || child.Get("rbp") != nil): // bptt would take precedence
		case childValue == nil:
			merged.Entries = append(merged.Entries, e)
		case e.Key.Text != "stimuli":
			value, err := Inherit(d, e.Value, childValue)
			if err != nil {
				return nil, err
			}
			merged.Put(e.Key.Text, value)
		}
	}
	return &merged, nil
}
