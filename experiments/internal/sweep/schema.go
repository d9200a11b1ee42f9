package sweep

import (
	"reflect"

	"xilab/experiments/internal/yamlconfig"
	"xilab/model/student"
)

// AddSchemas registers the schemas of the keys of Settings with d. It redefines the keys stimuli and model.
func AddSchemas(d *yamlconfig.SchemaGenerator) {
	d.TypeSchemas[reflect.TypeFor[student.Widths]()] = yamlconfig.AnyOf(yamlconfig.OfType("integer"), d.Describe(new([]int)))
	// No key is required, because a teacher or a student may inherit it.
	mlp := d.Describe(&student.Design{})
	mlp.Required = nil
	d.TypeSchemas[reflect.TypeFor[student.Design]()] = d.Define("mlp", mlp)
	d.NodeSchemas["teacher"] = d.Define("teacher", d.Describe(&teacherSettings{}))
	studentSchema := d.Describe(&studentSettings{})
	studentSchema.Required, studentSchema.Type = nil, []string{"object", "null"}
	d.NodeSchemas["model"] = d.Define("student", studentSchema)
	d.NodeSchemas["reference"], d.NodeSchemas["rival"] = d.NodeSchemas["model"], d.NodeSchemas["model"]
	d.NodeSchemas["stimuli"], d.NodeSchemas["compare"] = d.Describe(new([]inputSettings)), d.Describe(&compareSettings{})
}
