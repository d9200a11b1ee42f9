package compare

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"xilab/experiments/internal/analysis"
	"xilab/experiments/internal/env"
	"xilab/experiments/internal/sliceutil"
	"xilab/metrics"
	"xilab/stats/human"
	"xilab/stats/table"
)

// labelNames are the default names of the label column, in order of precedence. The last is an unnamed first column.
var labelNames = []string{"label", "stimulus", "condition", "id", "name", "file", "column1"}

// A labeledTable is a user's table, with a row for each condition.
type labeledTable struct {
	*table.Table // without the label and behavior columns
	labels       []string
	behavior     metrics.System
}

func readLabeledTable(env env.Env, path string, o Options) (*labeledTable, error) {
	by := o.LabelColumn
	t, err := analysis.ReadTable(env, []string{path})
	if err != nil {
		return nil, err
	}
	if t.Len() == 0 {
		return nil, fmt.Errorf("%s has no rows", path)
	}
	if i := slices.IndexFunc(labelNames, t.Has); by == "" && i >= 0 {
		by = labelNames[i]
	} else if first := t.Columns()[0]; by == "" && (first.Kind() == table.Text || len(t.Columns()) == 1) {
		by = first.Name()
	} else if by == "" {
		return nil, fmt.Errorf("%s: no column labels the conditions; call one %q, or name it with --by", path, labelNames[0])
	}
	column, err := t.Column(by)
	if err != nil {
		return nil, err
	}
	read, rows := &labeledTable{Table: t.Without(column.Name()), labels: column.NormalizeLabels()}, map[string]int{}
	for row, label := range read.labels {
		if previousRow, isDuplicate := rows[label]; label == "" {
			return nil, fmt.Errorf("%s: %s is missing", t.Origin(row), column.Name())
		} else if isDuplicate {
			return nil, fmt.Errorf("%s: %s is %q, as at %s; average repeats first, or name another column with --by",
				t.Origin(row), column.Name(), label, t.Origin(previousRow))
		}
		rows[label] = row
	}
	screen := human.Screen{Column: "rt", Role: human.Response, Unit: o.Unit}
	if o.RTColumn != "" && t.Has(o.RTColumn) {
		screen.Column, screen.Role = o.RTColumn, human.ReactionTime
	}
	if t.Has("xi") && t.Has("rt") && screen.Role == human.Response {
		env.Logf("Note: %s has both xi and rt; xi is compared, unless --rt names the other.", path)
	} else if read.Has(screen.Column) && !strings.EqualFold(o.RawColumn, screen.Column) {
		var notes []string
		if read.Table, notes, err = screen.Apply(read.Table); err != nil {
			return nil, err
		}
		for _, note := range notes {
			env.Logf("Note: %s", note)
		}
	}
	if read.behavior.Xi, err = read.extractColumn(path, o.RTColumn, "xi", "rt"); err == nil {
		read.behavior.Correct, err = read.extractColumn(path, "correct")
	}
	return read, err
}

// extractColumn removes the named columns that exist, and returns the values of the first.
func (t *labeledTable) extractColumn(path string, names ...string) (responses *metrics.Responses, _ error) {
	for _, name := range names {
		c, columnErr := t.Column(name)
		if name == "" || columnErr != nil {
			continue
		}
		if responses == nil {
			values, err := t.toMatrix([]string{c.Name()}, false)
			if err != nil {
				return nil, err
			}
			if responses, err = metrics.NewResponses(t.labels, values); err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
		}
		t.Table = t.Without(c.Name())
	}
	return responses, nil
}

// toMatrix returns the named columns as a matrix. A missing value is an error, except on the diagonal if square is set.
func (t *labeledTable) toMatrix(names []string, square bool) (*mat.Dense, error) {
	values := mat.NewDense(len(t.labels), len(names), nil)
	for j, name := range names {
		column, err := t.Floats(name)
		if err != nil {
			return nil, err
		}
		for i, v := range column {
			if math.IsNaN(v) && (!square || i != j) {
				return nil, fmt.Errorf("%s: %s is missing or NaN; fill it in, or remove that column or condition", t.Origin(i), name)
			}
		}
		values.SetCol(j, column)
	}
	return values, nil
}

// isDescriptiveColumn reports whether c is a label column or free text. A column in which any cell starts like a number counts as numeric.
func isDescriptiveColumn(c *table.Column) bool {
	return slices.Contains(labelNames, strings.ToLower(c.Name())) ||
		c.Kind() == table.Text && !slices.ContainsFunc(c.NormalizeLabels(), numericPrefix.MatchString)
}

var numericPrefix = regexp.MustCompile(`^[-+(]?[.,]?\d`)

// readTableSystem reads a table whose columns, other than labels and behavior, are units, outputs, or the conditions of an RDM.
func readTableSystem(env env.Env, path string, o Options) (metrics.System, error) {
	t, err := readLabeledTable(env, path, o)
	if err != nil {
		return metrics.System{}, err
	}
	content := cmp.Or(o.Content, contentAuto)
	var names, skipped []string
	for _, c := range t.Columns() {
		isCovariate := (content == contentAuto || content == contentActivity) && isTrialColumn(c.Name()) && !slices.Contains(t.labels, c.Name())
		if isDescriptiveColumn(c) || isCovariate {
			skipped = append(skipped, c.Name())
		} else {
			names = append(names, c.Name())
		}
	}
	if skipped != nil {
		env.Logf("Note: %s: these columns describe the conditions, and are not compared: %s.", path, strings.Join(skipped, ", "))
	}
	isTrialTable := t.behavior.Xi != nil || t.behavior.Correct != nil || t.Has("cue_x")
	ordered, headedByLabels := t.orderByLabels(names)
	if content == contentAuto && isTrialTable && !headedByLabels {
		if content, err = detectTrialTableContent(names); err != nil {
			return metrics.System{}, fmt.Errorf("%s: %w", path, err)
		} else if content == contentBehavior && len(names) > 0 {
			env.Logf("Note: %s is read as a table of behavior; to compare %s as units, add --as activity.", path, strings.Join(names, ", "))
		}
	}
	if len(names) == 0 || content == contentBehavior {
		return t.behavior, nil
	}
	if (content == contentAuto || content == contentRDM) && len(names) == len(t.labels) {
		square, err := t.toMatrix(ordered, true)
		if err != nil {
			return metrics.System{}, err
		}
		detected, err := detectMatrixContent(square)
		if content == contentAuto && err != nil {
			return metrics.System{}, fmt.Errorf("%s: %w", path, err)
		} else if detected == contentRDM || content == contentRDM && headedByLabels {
			return newSystem(env, path, t, square, contentRDM)
		}
	}
	switch content {
	case contentRDM:
		return metrics.System{}, fmt.Errorf("%s: an RDM's %d columns must have the labels of its %d rows as their names", path, len(names), len(t.labels))
	case contentOutputs: // outputs are matched by name
		slices.SortFunc(names, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	default:
		content = contentActivity
	}
	values, err := t.toMatrix(names, false)
	if err != nil {
		return metrics.System{}, err
	}
	return newSystem(env, path, t, values, content)
}

// orderByLabels returns names in the order of the row labels, if they are a permutation of them, and otherwise unchanged.
func (t *labeledTable) orderByLabels(names []string) (ordered []string, ok bool) {
	if len(names) != len(t.labels) {
		return names, false
	}
	headings := table.Parse("", names).NormalizeLabels()
	if !slices.Equal(slices.Sorted(slices.Values(headings)), slices.Sorted(slices.Values(t.labels))) {
		return names, false
	}
	return sliceutil.Map(t.labels, func(label string) string { return names[slices.Index(headings, label)] }), true
}

// readArraySystem reads the array at path, and the table at labelPath, if it is not empty, which labels the conditions.
func readArraySystem(env env.Env, path, labelPath string, o Options) (metrics.System, error) {
	array, err := readArray(path)
	if err != nil {
		return metrics.System{}, fmt.Errorf("%s: %w", path, err)
	}
	t := &labeledTable{}
	if labelPath != "" {
		if t, err = readLabeledTable(env, labelPath, o); err != nil {
			return metrics.System{}, err
		}
	}
	values, content := mat.Matrix(array), cmp.Or(o.Content, contentAuto)
	rowCount, columnCount := array.Dims()
	if size := countCondensedConditions(rowCount * columnCount); size > 0 && min(rowCount, columnCount) == 1 {
		if content == contentAuto && labelPath == "" {
			return metrics.System{}, fmt.Errorf("%s has %d values; add --as rdm if it is the condensed RDM of %d conditions, "+
				"or --as activity if it is one unit", path, rowCount*columnCount, size)
		} else if content == contentRDM || content == contentAuto && len(t.labels) == size && size != rowCount {
			values, content, rowCount = expandCondensedRDM(array.RawMatrix().Data, size), contentRDM, size
		}
	}
	if labelPath == "" {
		t.labels = sliceutil.Map(sliceutil.Indices(rowCount), func(i int) string { return strconv.Itoa(i + 1) })
	} else if len(t.labels) != rowCount {
		return metrics.System{}, fmt.Errorf("%s has a header and %d labels, but %s has %d rows (and %d columns); the table's first line must "+
			"name its columns, and the array's first axis must be the conditions", labelPath, len(t.labels), path, rowCount, columnCount)
	}
	if content == contentAuto {
		if content, err = detectMatrixContent(values); err != nil {
			return metrics.System{}, fmt.Errorf("%s: %w", path, err)
		}
	}
	return newSystem(env, path, t, values, content)
}

// newSystem returns the behavior of t together with values, which hold the given content, and logs how path was read.
func newSystem(env env.Env, path string, t *labeledTable, values mat.Matrix, content string) (s metrics.System, err error) {
	_, columnCount := values.Dims()
	description := fmt.Sprintf("%d columns of %s", columnCount, content)
	switch s = t.behavior; content {
	case contentBehavior:
		return s, nil
	case contentRDM:
		s.RDM, err = metrics.NewRDM(t.labels, values)
		description = "an RDM"
	case contentOutputs:
		s.Outputs, err = metrics.NewResponses(t.labels, values)
	default:
		s.Activity, err = metrics.NewResponses(t.labels, values)
	}
	if err != nil {
		return s, fmt.Errorf("%s: %w", path, err)
	}
	env.Logf("%s: %d conditions; %s", path, len(t.labels), description)
	return s, nil
}

func hasExtension(path string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(path)))
}

func isArrayFile(path string) bool { return hasExtension(path, ".npy") }

func isTableFile(path string) bool {
	return hasExtension(path, ".csv", ".tsv", ".txt", ".xlsx", ".json")
}
