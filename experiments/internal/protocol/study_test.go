package protocol

import (
	"bytes"
	"encoding/csv"
	"flag"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"xilab/internal/must"
	"xilab/stats/table"
)

var _ = flag.Set("rapid.seed", "1")

func TestListsAreALatinSquare(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		conditions, items := rapid.IntRange(1, 6).Draw(t, "conditions"), rapid.IntRange(1, 20).Draw(t, "items")
		isComplete := rapid.Bool().Draw(t, "whole")
		var trials []Trial
		for _, foil := range []bool{false, true} {
			for i := range items * conditions {
				if isComplete || rapid.Bool().Draw(t, "present") {
					trials = append(trials, Trial{Item: i / conditions, Condition: i % conditions, IsFoil: foil})
				}
			}
		}
		lists := AssignLists(trials, conditions)
		if assigned := slices.Sorted(slices.Values(slices.Concat(lists...))); len(assigned) != len(trials) || len(slices.Compact(assigned)) != len(trials) {
			t.Fatalf("%v does not have each of %d trials once", lists, len(trials))
		}
		for _, list := range lists {
			seen, counts := map[Trial]bool{}, map[Trial]int{}
			for _, i := range list {
				item := Trial{Item: trials[i].Item, IsFoil: trials[i].IsFoil}
				if seen[item] {
					t.Fatalf("the list %v has item %d twice", list, item.Item)
				}
				seen[item] = true
				counts[Trial{Condition: trials[i].Condition, IsFoil: item.IsFoil}]++
			}
			for _, n := range counts {
				if isComplete && (n < items/conditions || n > (items+conditions-1)/conditions) {
					t.Fatalf("a list has the conditions %v times, of %d items", counts, items)
				}
			}
		}
	})
}

func TestGroupsCrossListsWithKeys(t *testing.T) {
	groups, err := NewGroups([][]int{{0}, {1}, {2}}, 2, 2, 1)
	if err != nil || len(groups) != 6 {
		t.Fatal(groups, err)
	}
	for g, expected := range [][]int{{0, 1}, {0, 1}, {1, 2}, {1, 2}, {2, 0}, {2, 0}} {
		if actual := slices.Concat(groups[g].Blocks...); !slices.Equal(actual, expected) || groups[g].Keys[g%2] != "f" || groups[g].Keys[1-g%2] != "j" {
			t.Errorf("group %d is %v; expected the trials %v", g+1, groups[g], expected)
		}
	}
}

// PsychoPy converts each numeric cell of a text column to a float, and then compares "1.0" with the key "1".
func TestCorrectKeyColumnNeverMixesDigitsAndText(t *testing.T) {
	for answerCount := 2; answerCount <= maxAnswerCount; answerCount++ {
		study, list := &Study{}, []int{}
		for i := range answerCount {
			list = append(list, i)
			study.Answers, study.Trials = append(study.Answers, strconv.Itoa(i)), append(study.Trials, Trial{Answer: i})
		}
		study.Labels = must.Get(table.New(table.Ints("stimulus", list)))
		study.Groups = must.Get(NewGroups([][]int{list}, 1, answerCount, 1))
		rows := must.Get(csv.NewReader(bytes.NewReader(must.Get(study.FormatConditionTables())["conditions/group-02.csv"])).ReadAll())
		keys, numericCount := map[string]bool{}, 0
		for _, row := range rows[1:] {
			key, prompt := row[slices.Index(rows[0], "correct_key")], row[slices.Index(rows[0], "key_prompt")]
			if _, err := strconv.ParseFloat(key, 64); err == nil {
				numericCount++
			}
			if keys[key] = true; !strings.Contains(prompt+",", " "+strings.ToUpper(key)+": "+row[0]+",") {
				t.Errorf("the prompt %q does not assign the key %q to answer %s", prompt, key, row[0])
			}
		}
		if len(keys) != answerCount || numericCount%answerCount != 0 {
			t.Errorf("%d answers have the keys %v", answerCount, keys)
		}
		if script := must.Get(study.FormatJsPsychFiles())["study.js"]; bytes.Contains(script, []byte(`"comma"`)) {
			t.Errorf("with %d answers, study.js has a key name that a browser does not report", answerCount)
		}
	}
}
