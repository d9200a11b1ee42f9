// Package protocol turns stimuli into an experiment for participants: it selects and counterbalances them, and generates the files that
// PsychoPy and jsPsych read.
package protocol

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"xilab/stats/table"
)

// A Study describes everything that is presented to participants.
type Study struct {
	Title, Question string
	Answers         []string // the names of the response classes
	Trials          []Trial
	// Labels has one row per trial, with the columns that a condition table repeats. The columns named by JoinKeys are also written to
	// jsPsych's data, and identify the trial's stimulus.
	Labels   *table.Table
	JoinKeys []string
	Groups   []Group
	// ScreenWidth is the width in pixels of the screen on which the images have the intended visual angle, or 0 for any screen.
	ScreenWidth int
}

// A Trial is the presentation of one image.
type Trial struct {
	ImagePath string `json:"picture"` // relative to the export's directory
	Width     int    `json:"width"`   // px
	Height    int    `json:"height"`
	Fixation  [2]int `json:"fixation"` // px to the right of and above the image center
	Answer    int    `json:"answer"`   // the correct answer's index in Answers; -1 if there is none
	IsFoil    bool   `json:"foil"`     // included only to balance the answers

	Item      int `json:"-"` // trials of one item differ only in their condition
	Condition int `json:"-"`
}

// A Group is the key mapping and block order of a subset of the participants.
type Group struct {
	Keys   []string // PsychoPy's key names, by answer
	Blocks [][]int  // indices into Trials
}

// MaxListCount limits the number of lists, and thus of condition tables, in a design with many conditions.
const MaxListCount = 24

// AssignLists assigns the trials to listCount lists by a Latin square: an item's conditions go to successive lists. Each item starts at the
// list that best balances the conditions, and then the list lengths, so items may lack some conditions. Foils are assigned separately
// from the other trials.
func AssignLists(trials []Trial, listCount int) [][]int {
	type key struct {
		number int
		foil   bool
	}
	var order []key
	items := map[key][]int{}
	for i, t := range trials {
		item := key{t.Item, t.IsFoil}
		if items[item] == nil {
			order = append(order, item)
		}
		items[item] = append(items[item], i)
	}
	lists, conditionCounts := make([][]int, listCount), make([]map[key]int, listCount) // each list's trial count per condition
	for i := range conditionCounts {
		conditionCounts[i] = map[key]int{}
	}
	for _, item := range order {
		costs := make([]int, listCount)
		for start := range costs {
			for _, i := range items[item] {
				list := (start + trials[i].Condition) % listCount
				costs[start] += conditionCounts[list][key{trials[i].Condition, item.foil}]*len(trials) + len(lists[list])
			}
		}
		start := slices.Index(costs, slices.Min(costs))
		for _, i := range items[item] {
			list := (start + trials[i].Condition) % listCount
			lists[list] = append(lists[list], i)
			conditionCounts[list][key{trials[i].Condition, item.foil}]++
		}
	}
	return slices.DeleteFunc(lists, func(list []int) bool { return len(list) == 0 })
}

// punctuationCharacters maps PsychoPy's names of the keys that follow the letters to the characters that a browser reports.
var punctuationCharacters = map[string]string{
	"apostrophe": "'", "bracketleft": "[", "bracketright": "]", "comma": ",", "equal": "=", "minus": "-", "period": ".", "semicolon": ";", "slash": "/",
}

// maxAnswerCount is the number of letter and punctuation keys.
const maxAnswerCount = 35

// listResponseKeys returns answerCount key names. Digits are never mixed with other keys: in a column that also has text,
// PsychoPy converts the cell "1" to 1.0, which matches no key press.
func listResponseKeys(answerCount int) []string {
	switch {
	case answerCount == 2:
		return []string{"f", "j"}
	case answerCount <= 9:
		return strings.Split("123456789"[:answerCount], "")
	}
	return append(strings.Split("abcdefghijklmnopqrstuvwxyz", ""), slices.Sorted(maps.Keys(punctuationCharacters))...)[:answerCount]
}

// NewGroups returns two groups per list, with opposite key orders. Both start with that list and continue with the following ones, for
// blockCount blocks in total.
func NewGroups(lists [][]int, blockCount, answerCount int, seed uint64) ([]Group, error) {
	if answerCount < 2 || answerCount > maxAnswerCount {
		return nil, fmt.Errorf("participants can choose among 2 to %d classes, and the stimuli have %d", maxAnswerCount, answerCount)
	}
	keys := listResponseKeys(answerCount)
	random, groups := rand.New(rand.NewPCG(seed, 0)), make([]Group, 2*len(lists))
	for g := range groups {
		groups[g].Keys = slices.Clone(keys)
		slices.Reverse(keys)
		for b := range blockCount {
			block := slices.Clone(lists[(g/2+b)%len(lists)])
			random.Shuffle(len(block), func(i, j int) { block[i], block[j] = block[j], block[i] })
			groups[g].Blocks = append(groups[g].Blocks, block)
		}
	}
	return groups, nil
}
