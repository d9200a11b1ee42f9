package table

import (
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"xilab/internal/must"
)

// Column x of the six rows has sum 3303, mean 550.5, median 544.5 and SD 46.7. Column y has mean 600.2 and SD 42.1.
const (
	dataHeader = "id,x,y\n"
	firstRows  = "p1,540,531\np2,509,571\np3,497,624\n"
	lastRows   = "p4,586,599\np5,622,625\np6,549,651\n"
	namedRows  = dataHeader + firstRows + lastRows
	expectedX  = "540|509|497|586|622|549"
)

func TestRowsThatAreNotDataAreSkipped(t *testing.T) {
	numberedRows := strings.ReplaceAll(namedRows, "p", "")
	const ePrime = "STRING,INTEGER,INTEGER\nEXPNAME,SUBJECT,VARIABLE\n1,1,2\n"
	for name, text := range map[string]string{
		"mean and SD":               namedRows + "Mean,550.5,600.2\nSD,46.7,42.1\n",
		"APA symbols":               namedRows + "\nN,6,6\nM,551,600\nSD,47,42\nMin,497,531\nMax,622,651\n",
		"median first":              namedRows + "Median,544.5,611.5\nGrand Total,3303,3601\n",
		"pandas' describe":          numberedRows + "count,6,6\nmean,550.5,600.2\nmin,497,531\n25%,516.75,578\n50%,544.5,611.5\nmax,622,651\n",
		"confidence interval":       namedRows + "Mean,550.5,600.2\n95% CI,49,44\n",
		"unknown label":             namedRows + "Kaikki,550.5,600.2\n",
		"unknown label, integers":   namedRows + "Schnitt,551,600\n",
		"metadata without numbers":  "Experiment,Posner,v2\nDate,Monday,AM\n\n" + namedRows,
		"unknown labels, precise":   strings.ReplaceAll(namedRows, "540,531", "540.0,531.5") + "MW,550.5,600.25\nSTABW,47.05,43.21\n",
		"mean above named rows":     dataHeader + "Mean,550.5,600.2\n" + firstRows + lastRows,
		"comment with separators":   "# pilot, day two, room B\n" + namedRows,
		"trimmed means":             namedRows + "Mean RT:,548,598\nStd. Dev.,30,31\n",
		"formulas without values":   namedRows + "Average,,\n",
		"unlabeled mean":            namedRows + ",550.5,600.17\n",
		"label in another language": numberedRows + "Keskiarvo,550.5,600.2\n",
		"mean above the data":       dataHeader + "Mean,550.5,600.2\n" + strings.TrimPrefix(numberedRows, dataHeader),
		"subtotals":                 dataHeader + firstRows + "A Average,515.3,575.3\n" + lastRows + "B Average,585.7,625\nGrand Average,550.5,600.2\n",
		"decimal commas":            strings.ReplaceAll(namedRows, ",", ";") + "Mittelwert;550,5;600,2\n",
		"heading and remark":        namedRows + "\nSummary,,\nMean,550.5,600.2\n\nNote: times in ms,,\n",
		"end marker":                namedRows + "END OF FILE\n",
		"padded end marker":         namedRows + "EOF,,\n",
		"footer with commas":        namedRows + "Exported from the lab server, room B, by Jo, on Monday\n",
		"PsychoPy's extraInfo":      namedRows + "\nextraInfo\nparticipant,7\ndate,2024\n",
		"comments":                  "# pilot\n" + dataHeader + firstRows + "# restarted\n" + lastRows + "# done\n",
		"repeated header":           dataHeader + firstRows + dataHeader + lastRows,
		"repeated header with BOM":  dataHeader + firstRows + "\ufeff\"ID\",\"X\",\"Y\"\n" + lastRows,
		"reordered header":          dataHeader + firstRows + "y,x,id,extra\n599,586,p4,a\n625,622,p5,a\n651,549,p6,a\n",
		"files with titles":         "Session 1\n" + dataHeader + firstRows + "END OF FILE\nSession 2\n" + dataHeader + lastRows + "END OF FILE\n",
		"E-Prime":                   ePrime + namedRows,
		"E-Prime, concatenated":     ePrime + dataHeader + firstRows + ePrime + dataHeader + lastRows,
		"wide metadata":             "Subject,12,Age,23,Hand,left\n" + namedRows,
		"metadata of equal width":   "Screen,1920,1080\n\n" + namedRows,
		"table of metadata":         "name,age,hand,site\nJo,23,left,B\n\n" + namedRows,
		"title with commas":         "Pilot, day two, room B, left hand, no feedback\n" + namedRows,
		"Qualtrics":                 dataHeader + "Your code,First time,Second time\n{Q1},{Q2},{Q3}\n" + firstRows + lastRows,
	} {
		t.Run(name, func(t *testing.T) {
			tab := mustRead(t, text)
			if actual := joinLabels(t, tab, "x"); actual != expectedX || len(tab.Notes()) == 0 {
				t.Errorf("x is %s, with notes %q", actual, tab.Notes())
			}
		})
	}
}

func TestSummaryRowsOfLongTables(t *testing.T) {
	const rows = "id,cue,rt\na,near,500\na,far,600\nb,near,520\nb,far,660\n"
	for _, text := range []string{
		rows + "Mean,near,510\nMean,far,630\n",
		rows + "a,mean,550\nb,mean,590\n",
		"id,cue,rt\na,near,500\na,far,600\na,Total,1100\nb,near,520\nb,far,660\nb,Total,1180\n",
	} {
		if actual := joinLabels(t, mustRead(t, text), "rt"); actual != "500|600|520|660" {
			t.Errorf("rt is %s in\n%s", actual, text)
		}
	}
}

func TestDataThatResembleAnnotationsAreKept(t *testing.T) {
	for _, text := range []string{
		namedRows + "SD,561,580\n",
		namedRows + "Max,561,580\n",
		namedRows + "p7,,\n",
		namedRows + "\np7,,580\n",
		namedRows + ",551,\n",
		dataHeader + "p0,timeout,\n" + firstRows,
		"name,file,same\na,a.png,1\nb,b.png,0\nc,c.png,1\nd,d.png,0\ne,e.png,1\naverage,f.png,0\n",
		"size,rt\n2,500\n2,520\n4,600\n4,640\nmax,640\nmax,700\n",
		"cond,rt\nlow,500\nhigh,600\naverage,550\nlow,510\nhigh,620\naverage,590\n",
		"contrast,rt\n0,900\n5%,800\n10%,700\n25%,600\n50%,550\n100%,500\n",
		namedRows + "p7,560.5,580\n",
		"sex,rt\nF,500\nF,600\nM,550\nM,610\n",
		"left,right\nleft,left\nright,up\n",
		"word,rt\nrt,500\nword,600\n",
		"color,rt\n#ff0000,500\n#00ff00,\n",
		"sentence,rt\nThe cat sat down,500\nA dog ran off,\n",
	} {
		tab := mustRead(t, text)
		if expected := len(strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })) - 1; tab.Len() != expected || tab.Notes() != nil {
			t.Errorf("%d rows, expected %d, with notes %q, in\n%s", tab.Len(), expected, tab.Notes(), text)
		}
	}
}

func TestMergedCellsRepeatTheirValue(t *testing.T) {
	workbook := excelize.NewFile()
	for cell, row := range map[string][]any{
		"A1": {"Pilot"}, "A2": {"id", "rt", "group"}, "A3": {"a", 500, "old"}, "B4": {510}, "A5": {"b", 520}, "B6": {530}, "B7": {540},
	} {
		must.Succeed(t, workbook.SetSheetRow("Sheet1", cell, &row))
	}
	for start, end := range map[string]string{"A1": "C1", "A3": "A4", "A5": "A6", "C3": "C6"} {
		must.Succeed(t, workbook.MergeCell("Sheet1", start, end))
	}
	tab := mustRead(t, must.Get(workbook.WriteToBuffer()).String())
	if actual := joinLabels(t, tab, "id") + " " + joinLabels(t, tab, "group"); actual != "a|a|b|b| old|old|old|old|" {
		t.Errorf("id and group are %s", actual)
	}
}

func TestTablesThatRWrites(t *testing.T) {
	withRowNames := "id,x,y\n1,p1,540,531\n2,p2,509,571\n3,p3,497,624\n4,p4,586,599\n5,p5,622,625\n6,p6,549,651\n"
	for name, text := range map[string]string{
		"spaces":               strings.ReplaceAll(namedRows, ",", " "),
		"aligned":              strings.ReplaceAll(namedRows, ",", "   "),
		"row names and tabs":   strings.ReplaceAll(withRowNames, ",", "\t"),
		"row names and quotes": strings.NewReplacer(",", " ", "id", `"id"`, "p1", `"p 1"`).Replace(withRowNames),
		"tuples":               "id,x\na,\"(540,)\"\nb,509\nc,497\nd,586\ne,622\nf,549\n",
	} {
		if actual := joinLabels(t, mustRead(t, text), "x"); actual != expectedX {
			t.Errorf("%s: x is %s", name, actual)
		}
	}
	for _, text := range []string{"file name\nface 1\nface 2\n", "label\nthe 1st of 2\nthe 2nd of 2\n"} {
		if names := mustRead(t, text).Names(); len(names) != 1 {
			t.Errorf("%q has the columns %q; expected one", text, names)
		}
	}
}
