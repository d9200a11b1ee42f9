package human

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"xilab/stats/internal/apa"
	"xilab/stats/table"
)

// A Role is what an analysis knows about a numeric column.
type Role int

// The roles, in increasing order of the evidence that a column holds reaction times.
const (
	Covariate    Role = iota // a predictor or a filter
	Response                 // the dependent variable
	ReactionTime             // declared as a reaction time
)

// A Screen corrects how a numeric column was recorded. Every analysis and every [Join] applies it. In a column of reaction times:
//   - a list of key presses is its first element;
//   - a thousands separator is removed;
//   - a value that is not positive, or is a code such as 9999, is missing;
//   - a mixture of seconds and milliseconds is an error.
//
// Role, the column's name or its values identify reaction times. In any other column, only an isolated code such as -999 is missing.
type Screen struct {
	Column string
	Role   Role
	// Unit is "ms" or "s" if it was declared.
	Unit string
	// HasBounds is set if a minimum or a maximum will exclude extreme values, so that a few of them are no error.
	HasBounds bool
}

var (
	// rtNamePattern matches rt, RT_ms, "Reaction time (s)", key_resp.rt and the like, but not rt_difference or log_rt.
	rtNamePattern = regexp.MustCompile(`(?i)^(.*\.)?(rt|(reaction|response)[\W_]?time)([\W_]*(ms|msec|s|sec)\W?)?$`)
	// rtWordPattern matches a name that mentions reaction times, such as mean_rt, probeRT or latency, but may be derived from them.
	rtWordPattern = regexp.MustCompile(`(?i:(^|[^a-z])rts?($|[^a-z])|latenc|(reaction|response)[\W_]?time)|[a-z]RT`)
)

// Apply returns t with the column screened, and a note for each kind of change. Cells that are not numbers are unchanged.
func (s Screen) Apply(t *table.Table) (_ *table.Table, notes []string, err error) {
	c, err := t.Column(s.Column)
	if err != nil {
		return nil, nil, err
	}
	if c.Kind() == table.Bool || s.Role != ReactionTime && !c.IsParsed() {
		return t, nil, nil
	}
	sc := &screening{Screen: s, table: t, column: c, changes: map[int]float64{}, isNamed: s.Role == ReactionTime || rtNamePattern.MatchString(c.Name())}
	firstPresses := sc.parseValues()
	sc.removeThousandsSeparators()
	isRT, err := sc.isReactionTime()
	if err != nil {
		return nil, nil, err
	}
	if isRT {
		sc.applyChanges(firstPresses, "is a list of several key presses", "the first was used")
		sc.maskWords()
	}
	sc.maskCodes(isRT)
	if err := sc.checkUnits(isRT); err != nil {
		return nil, nil, err
	}
	if len(sc.changes) > 0 {
		t = t.Replace(c.WithValues(sc.changes))
	}
	return t, sc.notes, nil
}

// A screening is the state of [Screen.Apply].
type screening struct {
	Screen
	table   *table.Table
	column  *table.Column
	isNamed bool            // the role or the name is that of a reaction time
	values  []float64       // NaN where a cell is missing or is not a number
	sorted  []float64       // a cache for selectValues
	changes map[int]float64 // the values that differ from the column's, by row
	notes   []string
}

// parseValues sets values, with the first element for each list, and returns those elements by row.
func (s *screening) parseValues() map[int]float64 {
	firstElements := map[int]float64{}
	for row := range s.column.Len() {
		v := s.column.Float(row)
		if math.IsNaN(v) {
			if elements := table.SplitList(s.column.Text(row)); len(elements) > 1 {
				if v = table.Parse("", elements[:1]).Float(0); !math.IsNaN(v) {
					firstElements[row] = v
				}
			}
		}
		s.values = append(s.values, v)
	}
	return firstElements
}

// applyChanges sets the given values by row, and adds a note that quotes the first cell.
func (s *screening) applyChanges(changes map[int]float64, finding, action string) {
	if len(changes) == 0 {
		return
	}
	for row, v := range changes {
		s.values[row], s.changes[row] = v, v
	}
	s.sorted = nil
	row := slices.Min(slices.Collect(maps.Keys(changes)))
	s.notes = append(s.notes, fmt.Sprintf("%s %s in %d of %d rows, such as %q at %s; %s.",
		s.column.Name(), finding, len(changes), len(s.values), s.column.Text(row), s.table.CellOrigin(s.column, row), action))
}

var (
	// groupedPattern matches a number with unambiguous thousands separators: 1 011, 1'011, 1,011.5 or 1.011,5.
	groupedPattern = regexp.MustCompile(`^([1-9]\d{0,2})(?:['’\p{Zs}](\d{3})(?:[.,](\d+))?|,(\d{3})\.(\d+)|\.(\d{3}),(\d+))$`)
	// threeDecimalsPattern matches a number with three digits after its only mark.
	threeDecimalsPattern = regexp.MustCompile(`^(\d+)[.,](\d{3})$`)
)

// removeThousandsSeparators parses grouped digits in a column of milliseconds. 1.011 beside 980 is 1011 ms whether its
// point is a thousands separator or its unit is seconds, unless cells such as 0.980 or 534.125 show that it is a decimal mark.
func (s *screening) removeThousandsSeparators() {
	grouped, ambiguous, hasDecimals := map[int]float64{}, map[int]float64{}, false
	var plain []float64
	parse := func(text string) float64 { return table.Parse("", []string{text}).Float(0) }
	for row, v := range s.values {
		cell := strings.TrimSpace(s.column.Text(row))
		if mark := len(cell) - 4; mark > 0 && (mark <= 2 || !hasDecimals) && (cell[mark] == '.' || cell[mark] == ',') && threeDecimalsPattern.MatchString(cell) {
			if mark <= 2 && cell[0] != '0' {
				ambiguous[row] = parse(cell[:mark] + cell[mark+1:])
				continue
			}
			hasDecimals = true
		}
		if math.IsNaN(v) && groupedPattern.MatchString(cell) {
			v = parse(groupedPattern.ReplaceAllString(cell, "$1$2$4$6.$3$5$7"))
			grouped[row] = v
		}
		if v > 0 {
			plain = append(plain, v)
		}
	}
	if !s.isNamed && (len(plain) == 0 || slices.Min(plain) < minMilliseconds || !s.isMeasurement()) {
		return
	}
	if !hasDecimals && len(ambiguous) > 0 && (s.Unit == "ms" || len(plain) > 0 && median(plain) >= minMilliseconds) {
		maps.Copy(grouped, ambiguous)
	}
	s.applyChanges(grouped, "has a thousands separator", "it was removed")
}

// isMeasurement reports whether the column is a response, or has too many distinct values to be the levels of a design.
func (s *screening) isMeasurement() bool {
	return s.Role != Covariate || countDistinct(s.selectValues(func(float64) bool { return true })) > min(10, len(s.values)/2)
}

// selectValues returns the values, other than NaN, for which keep is true, in ascending order.
func (s *screening) selectValues(keep func(v float64) bool) []float64 {
	if s.sorted == nil {
		s.sorted = slices.DeleteFunc(slices.Clone(s.values), math.IsNaN)
		slices.Sort(s.sorted)
	}
	return slices.DeleteFunc(slices.Clone(s.sorted), func(v float64) bool { return !keep(v) })
}

func countDistinct(sorted []float64) int { return len(slices.Compact(slices.Clone(sorted))) }

// isNines reports whether v is ±9, ±99, ±999 and so on, the usual codes for a missing value.
func isNines(v float64) bool {
	return slices.Contains([]float64{9, 99, 999, 9999, 99999, 999999, 9999999}, math.Abs(v))
}

// isHighCode reports whether v has the form of a code above any time: nines, as in 9999 or 9.999, or the limit of an integer type.
func isHighCode(v float64) bool {
	codes := []float64{9.99, 9.999, 99.9, 99.99, 99.999, 999.9, 999.99, 999.999, 9999.99, 1<<15 - 1, 1<<16 - 1, 1<<31 - 1, 1<<32 - 1}
	return isNines(v) || slices.Contains(codes, v)
}

// noResponsePattern matches the words with which a cell says that there was no response.
var noResponsePattern = regexp.MustCompile(`(?i)^\s*(time[ds]?[ _-]?out|miss(ed|ing)?|no[ _-]?resp(onse)?|too[ _-]?(slow|late)|omission|nr|[-–—]+)\s*$`)

// maskWords makes the cells that match noResponsePattern missing.
func (s *screening) maskWords() {
	changes := map[int]float64{}
	for row, v := range s.values {
		if text := s.column.Text(row); math.IsNaN(v) && text != "-" && noResponsePattern.MatchString(text) { // "-" is missing already
			changes[row] = v
		}
	}
	s.applyChanges(changes, "has a word for no response", "they count as missing")
}

// minMilliseconds is the shortest time, in ms, of a response to a stimulus.
const minMilliseconds = 100

// resemblesTimes reports whether the sorted positive values, multiplied by scale, are distributed like reaction times in ms.
func resemblesTimes(sorted []float64, scale float64) bool {
	if countDistinct(sorted) < 3 {
		return false
	}
	if scale > 1 && (median(sorted) >= MinMedianMilliseconds || !slices.ContainsFunc(sorted, hasFraction)) {
		return false
	}
	return scale*median(sorted) >= 1.5*minMilliseconds && scale*stat.Quantile(0.1, stat.Empirical, sorted, nil) >= minMilliseconds
}

func hasFraction(v float64) bool { return v != math.Trunc(v) }

// getPositiveValues returns the positive values that are not codes, in ascending order.
func (s *screening) getPositiveValues() []float64 {
	return s.selectValues(func(v float64) bool { return v > 0 && !isHighCode(v) })
}

// getNegativeValues returns the negative values that are not codes, in ascending order. A code is -1, a row of nines,
// or a repeated value that is the only negative one.
func (s *screening) getNegativeValues() []float64 {
	values := s.selectValues(func(v float64) bool { return v < 0 && v != -1 && !isNines(v) })
	if len(values) > 1 && values[0] == values[len(values)-1] {
		return nil
	}
	return values
}

// isReactionTime reports whether the column holds reaction times, and returns an error if that is ambiguous and affects the result.
func (s *screening) isReactionTime() (bool, error) {
	positive, negative := s.getPositiveValues(), s.getNegativeValues()
	inMilliseconds := resemblesTimes(positive, 1)
	negativeFraction := float64(len(negative)) / float64(max(1, len(negative)+len(positive)))
	resembles := (inMilliseconds || resemblesTimes(positive, 1000)) && negativeFraction <= 0.25
	hasCode := slices.ContainsFunc(s.values, func(v float64) bool { return v == -1 || v < 0 && isNines(v) })
	switch {
	case s.Role == ReactionTime, s.isNamed && (resembles || len(negative) == 0):
		return true, nil
	case s.isNamed && negativeFraction > 1.0/3: // centered, or differences
		s.notes = append(s.notes, fmt.Sprintf("%s is negative in %d of %d rows, which were kept; with --rt %[1]s they count as missing.",
			s.column.Name(), len(s.selectValues(func(v float64) bool { return v < 0 })), len(s.values)))
		return false, nil
	case s.isNamed:
		return false, s.newAmbiguityError(negative[0])
	case !resembles || !s.isMeasurement():
		return false, nil
	case len(negative) == 0 && rtWordPattern.MatchString(s.column.Name()), inMilliseconds && hasCode:
		return true, nil
	case inMilliseconds && s.Role == Response && len(negative) == 0 && slices.ContainsFunc(s.values, func(v float64) bool { return v <= 0 }):
		return false, s.newAmbiguityError(s.selectValues(func(v float64) bool { return v <= 0 })[0])
	}
	return false, nil
}

func (s *screening) newAmbiguityError(value float64) error {
	return fmt.Errorf("%s: %s is %g, which may be a measurement or a trial without a response; "+
		"--rt %[2]s makes values that are not positive missing, and --raw %[2]s keeps them",
		s.table.CellOrigin(s.column, slices.Index(s.values, value)), s.column.Name(), value)
}

// maskCodes makes the codes for a missing value missing, and every value that is not positive if isRT is set.
func (s *screening) maskCodes(isRT bool) {
	positive := s.getPositiveValues()
	others := s.selectValues(func(v float64) bool { return v != -1 && !isNines(v) })
	areTimes := isRT || s.isMeasurement() && len(others) > 0 && others[0] >= 0 && (resemblesTimes(positive, 1) || resemblesTimes(positive, 1000))
	var minHighCode float64
	if len(positive) > 0 {
		minHighCode = max(2*positive[len(positive)-1], 5*median(positive), 9.99)
	}
	changes, codes := map[int]float64{}, map[float64]bool{}
	for row, v := range s.values {
		isLowCode := v <= -99 && isNines(v) && len(others) > 0 && others[0] > v/10
		if isRT && v <= 0 || areTimes && v < 0 || isLowCode || areTimes && len(positive) > 0 && v >= minHighCode && isHighCode(v) {
			changes[row], codes[v] = math.NaN(), true
		}
	}
	var texts []string
	for _, v := range slices.Sorted(maps.Keys(codes)) {
		texts = append(texts, fmt.Sprint(v))
	}
	action := "they count as missing"
	if s.Role != ReactionTime {
		action += ", unless --raw names the column"
	}
	s.applyChanges(changes, "has a code for no response ("+apa.FormatTruncatedList(texts)+")", action)
}
