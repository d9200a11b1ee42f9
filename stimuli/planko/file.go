package planko

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"

	"xilab/internal/validate"
	"xilab/stats/table"
	"xilab/stimuli"
	"xilab/stimuli/geom"
	"xilab/stimuli/internal/index"
	"xilab/stimuli/planko/internal/physics"
)

// BoardsFileName is the output file that stores a run's boards with their outcomes. Source.File reads it.
const BoardsFileName = "boards.csv"

var plankColumnPattern = regexp.MustCompile(`(?i)^(x|y|angle)[ _.-]?\d+$`)

// listPlankColumns returns the names of the three columns of the plank with the given index.
func listPlankColumns(plankIndex int) []string {
	suffix := strconv.Itoa(plankIndex + 1)
	return []string{"x" + suffix, "y" + suffix, "angle" + suffix}
}

// encodeBoards returns a CSV file with a row for each stimulus: its number, the measures of its fall, and its planks.
func encodeBoards(set *stimuli.Set) []byte {
	newColumn := func(name string, getValue func(i int, s *stimuli.Stimulus) float64) *table.Column {
		values := make([]float64, set.Len())
		for i, stimulus := range set.Stimuli {
			values[i] = getValue(i, stimulus)
		}
		return table.Numbers(name, values)
	}
	plankCount, rows := 0, make([]int, set.Len())
	for i, stimulus := range set.Stimuli {
		plankCount, rows[i] = max(plankCount, len(getBoard(stimulus.Scene).planks)), stimulus.Row-1
	}
	columns := []*table.Column{newColumn("stimulus", func(i int, _ *stimuli.Stimulus) float64 { return float64(i + 1) })}
	if set.Index != nil && set.Index.Has("stimulus") { // participants' trials may refer to these values
		columns[0], _ = set.Index.Select(rows).Column("stimulus")
	}
	for _, measure := range measures {
		if measure, ok := measure.(stimuli.SceneMeasure); ok {
			columns = append(columns, newColumn(measure.Name, func(_ int, s *stimuli.Stimulus) float64 { return s.Measures[measure.Name] }))
		}
	}
	for plankIndex := range plankCount {
		for field, name := range listPlankColumns(plankIndex) {
			columns = append(columns, newColumn(name, func(_ int, s *stimuli.Stimulus) float64 {
				if planks := getBoard(s.Scene).planks; plankIndex < len(planks) {
					return []float64{planks[plankIndex].Center.X, planks[plankIndex].Center.Y, planks[plankIndex].Angle}[field]
				}
				return math.NaN()
			}))
		}
	}
	boards, _ := table.New(columns...) // the names are distinct
	return boards.CSV()
}

func (s *Source) openFile() (*stimuli.Dataset, error) {
	rows, err := index.Open(s.File)
	if err != nil {
		return nil, err
	}
	rows.Aliases["same"] = rows.ResolveName("right")
	trials := make([]stimuli.Trial, rows.Len())
	if err := rows.ReadLabels(trials, ""); err != nil {
		return nil, err
	}
	boards, plankColumns, err := readPlanks(rows)
	if err != nil {
		return nil, err
	}
	getScene := func(row int, _ *rand.Rand) (*stimuli.Scene, error) {
		b := &board{boards[row], boards[row].SimulateFall()}
		var omitted map[string]int
		if stored := physics.Outcome(trials[row].Label); trials[row].IsLabeled && b.fall.Outcome != stored {
			b.fall.Outcome, omitted = stored, map[string]int{"simulated outcomes that differ from the file's, which take precedence": 1}
		}
		if b.fall.Outcome == physics.Missed {
			return nil, fmt.Errorf("%s: the ball reaches no basket; remove the board, or give its label in a column \"right\"", rows.Origin(row))
		}
		scene := b.newScene()
		scene.Omitted, scene.Trials[0].Row = omitted, row+1
		return scene, nil
	}
	return &stimuli.Dataset{
		GetScene: getScene, RequestedCount: s.Count, AvailableCount: rows.Len(), IsLabeled: true,
		Files: []string{s.File}, Index: rows.Without(append(plankColumns, rows.ResolveName("right"))...),
	}, nil
}

// readPlanks returns each row's board, and the names of the columns that it read. A row may leave all three cells of a plank empty.
func readPlanks(rows *index.Index) (boards []physics.Board, columns []string, err error) {
	boards = make([]physics.Board, rows.Len())
	for plankIndex := range maxPlankCount {
		if plankIndex > 0 && !slices.ContainsFunc(listPlankColumns(plankIndex), rows.HasStandardColumn) {
			break
		}
		var values [3][]float64
		for field, name := range listPlankColumns(plankIndex) {
			if values[field], err = rows.Floats(rows.ResolveName(name)); err != nil {
				return nil, nil, err
			}
			columns = append(columns, rows.ResolveName(name))
		}
		for row := range boards {
			cells := []float64{values[0][row], values[1][row], values[2][row]}
			if !slices.ContainsFunc(cells, func(cell float64) bool { return !math.IsNaN(cell) }) {
				continue
			}
			for field, limit := range []float64{physics.Side / 2, physics.Side / 2, 6.284} {
				name := columns[3*plankIndex+field]
				if math.IsNaN(cells[field]) {
					return nil, nil, fmt.Errorf("%s: %s is missing", rows.Origin(row), name)
				}
				if err := validate.Range(name, cells[field], -limit, limit); err != nil {
					return nil, nil, fmt.Errorf("%s: %w (positions are in meters from the center, and angles in radians)", rows.Origin(row), err)
				}
			}
			boards[row] = append(boards[row], physics.NewPlank(geom.Pt(cells[0], cells[1]), cells[2]))
		}
	}
	for _, name := range rows.Without(columns...).Names() {
		if plankColumnPattern.MatchString(name) {
			return nil, nil, fmt.Errorf("%s: the column %s is out of sequence; planks are numbered from 1 to at most %d, with no gaps", rows.Path, name,
				maxPlankCount)
		}
	}
	return boards, columns, nil
}
