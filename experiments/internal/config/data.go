package config

import (
	"cmp"
	"os"
	"slices"

	"xilab/experiments/internal/sliceutil"
	"xilab/experiments/internal/yamlconfig"
)

// ResolveDataPaths makes the paths in root, and in the recipes that it names, relative to dir if they have the key "data". It then removes
// that key, because the resolved file has absolute paths. dir is the value of --data, and must be set if and only if the key occurs.
func ResolveDataPaths(root *yamlconfig.Node, dir string) error {
	dataNode, position := rebaseDataPaths(root, root.Get("factors"), dir, 2*(MaxBaseDepth+1)), yamlconfig.Position{File: "--data"}
	switch info, err := os.Stat(dir); {
	case dataNode == nil && dir == "":
		return nil
	case dataNode == nil:
		return position.Errorf(`this file takes no data directory (got %s), because it has no key "data"`, dir)
	case dir == "":
		return dataNode.Errorf("this needs data; add --data DIR, where the directory has %s", dataNode.Text)
	case err != nil:
		return position.Wrap(err)
	case !info.IsDir():
		return position.Errorf("%s is a file; expected a directory that contains %s", dir, dataNode.Text)
	}
	return nil
}

// rebaseDataPaths implements ResolveDataPaths for n, and returns the value of the first "data" key, or nil. Each key or file that it
// follows decrements depth, because a file can name itself.
func rebaseDataPaths(n, factors *yamlconfig.Node, dir string, depth int) (dataNode *yamlconfig.Node) {
	if n == nil || depth < 0 {
		return nil
	}
	if name, ok := n.Variable(); ok && factors != nil && factors.Get(name) != nil {
		return rebaseLevelPaths(factors.Get(name), dir, depth)
	}
	if n.Kind == yamlconfig.Scalar && (IsYAML(n.Text) || slices.Contains(Recipes.ListNames(), n.Text)) {
		recipe, err := Recipes.Read(n.Text, n.Position)
		if err != nil {
			return nil // NewModel reports this error
		}
		if dataNode = rebaseDataPaths(recipe, nil, dir, depth-1); dataNode != nil {
			*n = *recipe
		}
		return dataNode
	}
	if dataNode = n.Get("data"); dataNode != nil {
		setBaseDirectory(dir, n.Get("stimuli"), n.Get("join"), n.Get("train"))
		*n = *n.Without("data")
	}
	return cmp.Or(dataNode, rebaseDataPaths(n.Get("model"), factors, dir, depth-1), rebaseDataPaths(n.Get("base"), factors, dir, depth-1))
}

// rebaseLevelPaths is rebaseDataPaths for a factor whose levels are recipes. A list of recipe names becomes a map, so that the names remain
// the labels.
func rebaseLevelPaths(levels *yamlconfig.Node, dir string, depth int) (dataNode *yamlconfig.Node) {
	mapNode, names := yamlconfig.Node{Position: levels.Position, Kind: yamlconfig.Map, Entries: levels.Entries}, levels.Items
	if levels.Kind == yamlconfig.Scalar {
		names = []*yamlconfig.Node{new(*levels)}
	}
	for _, name := range names {
		mapNode.Entries = append(mapNode.Entries, yamlconfig.Entry{Key: name, Value: new(*name)})
	}
	for _, level := range mapNode.Entries {
		dataNode = cmp.Or(dataNode, rebaseDataPaths(level.Value, nil, dir, depth))
	}
	if dataNode != nil {
		*levels = mapNode
	}
	return dataNode
}

// setBaseDirectory makes dir the base of the relative paths in nodes and their descendants.
func setBaseDirectory(dir string, nodes ...*yamlconfig.Node) {
	for _, n := range nodes {
		if n != nil {
			n.Dir = dir
			setBaseDirectory(dir, n.Items...)
			setBaseDirectory(dir, sliceutil.Map(n.Entries, func(e yamlconfig.Entry) *yamlconfig.Node { return e.Value })...)
		}
	}
}

// MaxBaseDepth is the maximum length of a chain of base recipes. It also terminates a cycle.
const MaxBaseDepth = 8
