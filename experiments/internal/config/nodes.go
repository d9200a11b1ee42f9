package config

import (
	"fmt"
	"slices"
	"strconv"

	"xilab/experiments/internal/yamlconfig"
)

// NewMapNode returns a map node from pairs, which alternates keys and values. A value that is not a node is formatted as a scalar.
func NewMapNode(position yamlconfig.Position, pairs ...any) *yamlconfig.Node {
	n := &yamlconfig.Node{Position: position, Kind: yamlconfig.Map}
	for pair := range slices.Chunk(pairs, 2) {
		value, ok := pair[1].(*yamlconfig.Node)
		if !ok {
			value = yamlconfig.NewScalar(position, fmt.Sprint(pair[1]))
		}
		n.Put(pair[0].(string), value)
	}
	return n
}

// NewListNode returns a list node.
func NewListNode(position yamlconfig.Position, nodes ...*yamlconfig.Node) *yamlconfig.Node {
	return &yamlconfig.Node{Position: position, Kind: yamlconfig.List, Items: nodes}
}

// NewFileSourceNode returns the item "name: {key: path}".
func NewFileSourceNode(position yamlconfig.Position, name, key, path string) *yamlconfig.Node {
	return NewMapNode(position, name, NewMapNode(position, key, path))
}

// NewFlagNode returns a scalar node for value, whose errors name flag as their position.
func NewFlagNode(flag string, value int) *yamlconfig.Node {
	return yamlconfig.NewScalar(yamlconfig.Position{File: flag}, strconv.Itoa(value))
}
