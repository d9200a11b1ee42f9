package analysis

import (
	"maps"
	"reflect"
	"slices"

	"xilab/experiments/internal/yamlconfig"
)

// AddSchemas registers the schemas of an Analysis and of a join's files with d.
func AddSchemas(d *yamlconfig.SchemaGenerator) {
	d.TypeSchemas[reflect.TypeFor[patterns]()] = d.Describe(new([]string))
	var schemas []*yamlconfig.Schema
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		settings := kinds[kind]()
		schema, statistics := d.Describe(settings), map[string]*yamlconfig.Schema{}
		for _, name := range settings.listKeyStatistics() {
			statistics[name] = yamlconfig.OfType("number")
		}
		schema.Properties["paper"], schema.Required, schema.Type = yamlconfig.Object(statistics), append(schema.Required, kind), []string{"object"}
		schemas = append(schemas, schema)
	}
	d.TypeSchemas[reflect.TypeFor[Analysis]()] = yamlconfig.AnyOf(schemas...)
}
