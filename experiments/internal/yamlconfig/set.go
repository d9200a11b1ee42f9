package yamlconfig

import (
	"fmt"
	"strconv"
	"strings"

	"xilab/internal/suggest"
)

// ApplyOverride applies an assignment such as "stimuli.shapes.count=100" to the tree under root. The value is YAML. Within a list, a key component
// is either a 0-based index or a key that exactly one item has. Missing map keys are added, so a misspelled key is reported when the tree
// is decoded.
func ApplyOverride(root *Node, assignment string) error {
	position := Position{File: "--set " + assignment}
	key, text, ok := strings.Cut(assignment, "=")
	path := strings.Split(strings.TrimSpace(key), ".")
	if !ok || key == "" || len(path) > MaxDepth {
		return position.Errorf("expected KEY=VALUE, such as stimuli.shapes.count=100")
	}
	value, err := (&converter{origin: position}).parse(strings.NewReader(text))
	if err != nil {
		return err
	}
	return position.Wrap(root.set(path, value))
}

func (n *Node) set(path []string, value *Node) error {
	if len(path) == 0 {
		*n = *value
		return nil
	}
	if n.IsNull() {
		n.Kind, n.Text = Map, ""
	}
	switch n.Kind {
	case Map:
		if n.Get(path[0]) == nil {
			n.Put(path[0], &Node{Position: value.Position})
		}
		return n.Get(path[0]).set(path[1:], value)
	case List:
		if i, err := strconv.Atoi(path[0]); err == nil {
			if i < 0 || i >= len(n.Items) {
				return fmt.Errorf("there is no item %d: the list at %s has %d, counted from 0", i, n.Position, len(n.Items))
			}
			return n.Items[i].set(path[1:], value)
		}
		item, err := n.findItemWithKey(path[0])
		if err != nil {
			return err
		}
		return item.set(path, value)
	}
	return fmt.Errorf("%s at %s is a single value, with no %q inside", n.Describe(), n.Position, path[0])
}

func (n *Node) findItemWithKey(key string) (*Node, error) {
	var matches []*Node
	var keys []string
	for _, item := range n.Items {
		if item.Get(key) != nil {
			matches = append(matches, item)
		}
		for _, e := range item.Entries {
			keys = append(keys, e.Key.Text)
		}
	}
	switch len(matches) {
	case 0:
		return nil, suggest.NewUnknownError("item", key, keys)
	case 1:
		return matches[0], nil
	}
	return nil, fmt.Errorf("%d items of the list at %s have %q; put the item's index, from 0, before it", len(matches), n.Position, key)
}
