// Package sweep trains students on a teacher, and compares them for each combination of levels.
package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"xilab/experiments/internal/config"
	"xilab/experiments/internal/similarity"
	"xilab/experiments/internal/training"
	"xilab/experiments/internal/yamlconfig"
	"xilab/metrics"
)

// Settings are the keys of an experiment with a teacher. Each combination of levels is one table row, which compares a student (the
// model) with a reference. See docs/comparisons.md.
type Settings struct {
	Stimuli   *yamlconfig.Node `json:"stimuli" jsonschema:"required"`
	Teacher   *yamlconfig.Node `json:"teacher" jsonschema:"required"`
	Model     *yamlconfig.Node `json:"model" jsonschema:"required"`
	Reference *yamlconfig.Node `json:"reference"` // a student that replaces the teacher as the reference; inherits from the model
	Rival     *yamlconfig.Node `json:"rival"`     // a second candidate; it inherits from the model
	Compare   *yamlconfig.Node `json:"compare"`
}

type compareSettings struct {
	Noise    float64                  `json:"noise" jsonschema:"minimum=0,maximum=1000"` // on the reference, relative to its signal
	Measures []similarity.MeasureName `json:"measures"`                                  // by default, all that apply
}

// A Sweep is a teacher-student experiment.
type Sweep struct {
	factors     config.Factors
	cells       []config.Cell
	comparisons []*comparison    // by cell
	students    []*studentConfig // distinct; comparisons share equal students
	measures    []string         // the union over all comparisons

	scores, learning, kernels *config.DetailTable // kernels is nil unless it is used
}

// A comparison is a row of a sweep.
type comparison struct {
	teacher                 teacherSettings
	model, reference, rival *studentConfig // the last two may be nil
	noise                   float64
	measures                []metrics.Measure
}

func (c *comparison) listStudents() []*studentConfig {
	return slices.DeleteFunc([]*studentConfig{c.model, c.reference, c.rival}, func(l *studentConfig) bool { return l == nil })
}

// IsSweep reports whether a file has a teacher, or a model that needs one.
func IsSweep(root *yamlconfig.Node) bool {
	return root.Get("teacher") != nil || root.Get("model") != nil && root.Get("model").Get("mlp") != nil
}

// New decodes a comparison for each combination of factors. seed is that of the stimuli.
func New(settings Settings, factors config.Factors, seed uint64) (*Sweep, error) {
	s := &Sweep{factors: factors, cells: factors.Cross()}
	for _, c := range s.cells {
		row, err := settings.decodeComparison(c.NewDecoder(nil), seed)
		if err != nil {
			return nil, err
		}
		s.comparisons = append(s.comparisons, row)
	}
	if err := s.deduplicateStudents(); err != nil {
		return nil, settings.Model.Wrap(err)
	}
	shared := append(factors.GetNames(), "student", convergedColumn)
	s.scores = &config.DetailTable{FileName: "scores.csv", SharedColumns: shared, OwnColumns: []string{"measure", "score"}}
	if settings.Rival != nil {
		s.scores.OwnColumns = append(s.scores.OwnColumns, "rival_score", "verdict")
	}
	s.learning = &config.DetailTable{FileName: "learning.csv", SharedColumns: shared, OwnColumns: []string{"curve", "epoch", "error"}}
	s.kernels = &config.DetailTable{FileName: "kernels.csv", SharedColumns: shared, OwnColumns: []string{"network", "stimulus_a", "stimulus_b", "kernel"}}
	nodes := []*yamlconfig.Node{settings.Stimuli, settings.Teacher, settings.Model, settings.Reference, settings.Rival, settings.Compare}
	return s, factors.CheckUsed(slices.DeleteFunc(nodes, func(n *yamlconfig.Node) bool { return n == nil })...)
}

// decodeComparison decodes the row for the factor levels of d.
func (f *Settings) decodeComparison(d *yamlconfig.Decoder, seed uint64) (*comparison, error) {
	var inputs []inputSettings
	if err := d.Decode("stimuli", f.Stimuli, &inputs); err != nil {
		return nil, err
	} else if len(inputs) != 1 {
		return nil, f.Stimuli.Errorf("with a teacher, stimuli must be a list of one source: gaussian, items or corners")
	}
	c := &comparison{}
	if err := d.Decode("teacher", f.Teacher, &c.teacher); err != nil {
		return nil, err
	}
	for _, role := range []struct {
		name   string
		node   *yamlconfig.Node
		target **studentConfig
	}{{"model", f.Model, &c.model}, {"reference", f.Reference, &c.reference}, {"rival", f.Rival, &c.rival}} {
		if role.node == nil {
			continue
		}
		l := &studentConfig{Role: role.name, Inputs: inputs[0], InputSeed: seed, position: role.node.Position}
		if err := f.decodeStudent(d, role.node, l); err != nil {
			return nil, err
		}
		*role.target = l
	}
	var settings compareSettings
	if f.Compare != nil {
		if err := d.Decode("compare", f.Compare, &settings); err != nil {
			return nil, err
		}
	}
	var err error
	c.noise = settings.Noise
	c.measures, err = similarity.SelectMeasures(settings.Measures, c.getCommonComponents())
	return c, cmp.Or(cmp.Or(f.Compare, f.Model).Wrap(err), f.Teacher.Wrap(c.teacher.checkInputs(inputs[0])))
}

// decodeStudent decodes a student into l. Missing keys are inherited from the model, and missing keys of its teacher from the file's
// teacher.
func (f *Settings) decodeStudent(d *yamlconfig.Decoder, n *yamlconfig.Node, l *studentConfig) (err error) {
	if n.IsNull() && n != f.Model {
		n = f.Model
	} else if n != f.Model {
		if n, err = training.Inherit(d, f.Model, training.CloneMaps(n)); err != nil {
			return err
		}
	}
	if err := d.Decode(l.Role, n, &l.studentSettings); err != nil {
		return err
	}
	teacher := f.Teacher
	if l.OwnTeacher != nil {
		if teacher, err = training.Inherit(d, f.Teacher, training.CloneMaps(l.OwnTeacher)); err != nil {
			return err
		}
	}
	if err := d.Decode("teacher", teacher, &l.Teacher); err != nil {
		return err
	}
	l.OwnTeacher = nil
	return cmp.Or(teacher.Wrap(l.Teacher.checkInputs(l.Inputs)), n.Wrap(l.checkDimensions()))
}

// getCommonComponents returns a System with an empty value for each component that all of the row's networks have.
func (c *comparison) getCommonComponents() (parts metrics.System) {
	present, teacher := &metrics.Responses{}, c.teacher
	if c.reference != nil {
		teacher = c.reference.Teacher
	}
	if c.reference != nil || teacher.MLP != nil {
		parts.Activity = present
	}
	inputs := c.model.Inputs
	if slices.ContainsFunc(c.listStudents(), func(l *studentConfig) bool { return l.Teacher.countOutputs(inputs) != teacher.countOutputs(inputs) }) {
		return parts
	}
	if parts.Outputs = present; inputs.countNovelDimensions() > 0 {
		parts.NovelOutputs = present
	}
	return parts
}

// maxWeightCount limits the total weight count of a sweep's students, which are held in memory: 2 GB.
const maxWeightCount = 250_000_000

// deduplicateStudents deduplicates equal students across the comparisons, and collects the measure names.
func (s *Sweep) deduplicateStudents() error {
	byKey, weightCount := map[string]*studentConfig{}, 0
	for _, c := range s.comparisons {
		for _, l := range []**studentConfig{&c.model, &c.reference, &c.rival} {
			if *l == nil {
				continue
			}
			key := (*l).cacheKey().Hash
			if byKey[key] == nil {
				byKey[key], s.students, weightCount = *l, append(s.students, *l), weightCount+(*l).countWeights()
			}
			*l = byKey[key]
		}
		for _, m := range c.measures {
			if !slices.Contains(s.measures, m.Name) {
				s.measures = append(s.measures, m.Name)
			}
		}
	}
	if weightCount > maxWeightCount {
		return fmt.Errorf("the %d students have %d weights in all; the limit is %d", len(s.students), weightCount, maxWeightCount)
	} else if len(s.measures) == 0 {
		return errors.New("no measure applies, as the teacher is a task, and has other outputs than the student's")
	}
	return nil
}

// ListDetails returns the detail tables that the sweep can build.
func (s *Sweep) ListDetails() config.DetailTables {
	return config.DetailTables{s.scores, s.learning, s.kernels}
}

// SelectDetails returns the detail tables that Run will build. It disables kernels.csv, which is large, unless that is among used.
func (s *Sweep) SelectDetails(used config.DetailTables) (config.DetailTables, error) {
	if !slices.Contains(used, s.kernels) {
		s.kernels = nil
		return config.DetailTables{s.scores, s.learning}, nil
	}
	const maxRowCount = 1_000_000
	rowCount := 0
	for _, c := range s.comparisons {
		from, to := c.model.getComparedRange()
		rowCount += (len(c.listStudents()) + 1) * (to - from) * (to - from)
	}
	if rowCount > maxRowCount {
		return nil, fmt.Errorf("%s would have about %d rows, and the limit is %d; show kernels for fewer stimuli or students",
			s.kernels.FileName, rowCount, maxRowCount)
	}
	return s.ListDetails(), nil
}
