package table

import (
	"archive/zip"
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"

	"xilab/internal/must"
)

// formatVariants holds one table, in the formats of various programs.
var formatVariants = map[string]string{
	"clean":            "id,rt,ok\na,2.34,true\nb,,false\nc,1.5,true\n",
	"BOM and CRLF":     "\ufeffid,rt,ok\r\na,2.34,true\r\nb,NA,false\r\nc,1.5,true",
	"CR":               "id,rt,ok\ra,2.34,true\rb,null,false\rc,1.5,true\r",
	"semicolons":       "id;rt;ok\na;2,34;TRUE\nb;;FALSE\nc;1,5;TRUE\n;;\n",
	"sep line":         "sep=;\nid;rt;ok\na;2,34;TRUE\nb;;FALSE\nc;1,5;TRUE\n",
	"quoted commas":    "id,rt,ok\na,\"2,34\",true\nb,,false\nc,\"1,5\",true\n",
	"tabs":             "id\trt\tok\na\t2.34\ttrue\nb\t\tfalse\nc\t1.5\ttrue\n",
	"title":            "Pilot, second day\n\nid,rt,ok\na,2.34,true\n  \nb,,false\n,,\nc,1.5,true\n",
	"padded title":     "Pilot,,\nSubject,12,\n,,\nid,rt,ok\na,2.34,true\nb,,false\nc,1.5,true\n",
	"PsychoPy":         "id,rt,ok,\na,[2.34],True,\nb,None,False,\nc,[1.5],True,\n",
	"units row":        "id,rt,ok\n-,(s),\na,2.34,true\nb,,false\nc,1.5,true\n",
	"total row":        "id,rt,ok\na,2.34,true\nb,,false\nc,1.5,true\nTotal,3.84,\n",
	"typed":            "OK , RT , Id\ntrue, 2.34, \"a\"\nfalse, n/a, b \ntrue, +1.5, c\n",
	"jsPsych":          `[{"id":"a","rt":2.34,"ok":true,"x":{"Q0":1}},{"ok":false,"id":"b","rt":null},{"id":"c","rt":1.5,"ok":true}]`,
	"NumPy reprs":      "id,rt,ok\na,[np.float64(2.34)],np.True_\nb,np.float64(nan),np.False_\nc,\"array([1.5], dtype=float32)\",np.True_\n",
	"quoted lists":     "id,rt,ok\na,['2.34'],True\nb,[None],False\nc,tensor(1.5),True\n",
	"pandas columns":   `{"id":{"0":"a","1":"b","2":"c"},"rt":{"0":2.34,"1":null,"2":1.5},"ok":{"0":true,"1":false,"2":true}}`,
	"pandas filtered":  `{"id":{"7":"a","10":"b","3":"c"},"rt":{"7":2.34,"3":1.5},"ok":{"3":true,"10":false,"7":true}}`,
	"pandas index":     `{"0":{"id":"a","rt":2.34,"ok":true},"1":{"id":"b","rt":null,"ok":false},"2":{"id":"c","rt":1.5,"ok":true}}`,
	"pandas split":     `{"columns":["id","rt","ok"],"index":[0,1,2],"data":[["a",2.34,true],["b",null,false],["c",1.5,true]]}`,
	"pandas table":     `{"schema":{"fields":[{"name":"id"}]},"data":[{"id":"a","rt":2.34,"ok":true},{"id":"b","ok":false},{"id":"c","rt":1.5,"ok":true}]}`,
	"object of arrays": "{\n \"id\": [\"a\", \"b\", \"c\"],\n \"rt\": [2.34, null, 1.5],\n \"ok\": [true, false, true]\n}\n",
	"wrapped records":  `{"subject":3,"trials":[{"id":"a","rt":2.34,"ok":true},{"id":"b","ok":false},{"id":"c","rt":1.5,"ok":true}]}`,
	"record per line":  "{\"id\":\"a\",\"rt\":2.34,\"ok\":true}\n{\"id\":\"b\",\"ok\":false}\n{\"id\":\"c\",\"rt\":1.5,\"ok\":true}\n",
}

func assertVariantTable(t *testing.T, tab *Table) {
	t.Helper()
	actual := joinLabels(t, tab, "id") + " " + joinLabels(t, tab, "rt") + " " + joinLabels(t, tab, "ok")
	if expected := "a|b|c 2.34||1.5 true|false|true"; actual != expected {
		t.Errorf("got %s, expected %s", actual, expected)
	}
}

func TestReadFormatVariants(t *testing.T) {
	for name, text := range formatVariants {
		t.Run(name, func(t *testing.T) { assertVariantTable(t, mustRead(t, text)) })
	}
	t.Run("Excel's Unicode text", func(t *testing.T) {
		text, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(formatVariants["tabs"])
		assertVariantTable(t, mustRead(t, text))
	})
}

func TestWorkbook(t *testing.T) {
	workbook := excelize.NewFile()
	rows := map[string][]any{"A1": {"Pilot"}, "A3": {"id", "ok", "rt"}, "A4": {"a", "TRUE", 2.34}, "A5": {"b", false}, "A7": {"c", true, 1.5}}
	fill := func(sheet string) string {
		_, _ = workbook.NewSheet(sheet)
		for cell, row := range rows {
			_ = workbook.SetSheetRow(sheet, cell, &row)
		}
		rounded, _ := workbook.NewStyle(&excelize.Style{NumFmt: 1})
		_ = workbook.SetCellStyle(sheet, "C4", "C7", rounded)
		data, err := workbook.WriteToBuffer()
		if err != nil {
			t.Fatal(err)
		}
		return data.String()
	}
	tab := mustRead(t, fill("data"))
	assertVariantTable(t, tab)
	if tab.Origin(2) != "f.csv:7" || len(tab.Notes()) != 1 {
		t.Errorf("origin %s, notes %v", tab.Origin(2), tab.Notes())
	}
	_, err := Read(strings.NewReader(fill("more")), "f.xlsx")
	must.Fail(t, err, `sheets "data" and "more" both hold a table`)
}

// Thirty million cells cannot fit in the limit, so such a sheet is never parsed.
func TestWorkbookUnzippedSizeLimit(t *testing.T) {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	_, _ = archive.CreateRaw(&zip.FileHeader{Name: "xl/worksheets/sheet1.xml", UncompressedSize64: MaxCells * uint64(len("<c><v>1</v></c>"))})
	_ = archive.Close()
	_, err := Read(&file, "f.xlsx")
	must.Fail(t, err, "exceeds the 268435456 bytes limit")
}

var invalidFiles = map[string]string{
	"":                                     "f.csv: the file is empty",
	"1,2\n3,4\n":                           "f.csv:1: the first row holds numbers",
	"id,rt\na,1\nb\n":                      "f.csv:3: 1 fields, but the header (line 1) has 2",
	"id,rt\na,1\nb,1,5\n":                  "f.csv:3: 3 fields",
	"id,rt\n\"a,1\nb,2\n":                  "f.csv:2: extraneous or missing",
	"id,rt\nJos\xe9,1\n":                   "f.csv:2: this is not UTF-8",
	"id,rt\na,1\nb\x00,1\n":                "f.csv:3: this is not UTF-8",
	"rt,rt\n1,2\n":                         `two columns are named "rt"`,
	"id,rt\na,\"1,234\"\nb,980\n":          `f.csv:2: rt is "1,234", which could have a decimal mark or a thousands separator`,
	"x;rt\n0,5;1.234\n1;980\n":             "thousands separator",
	"id;rt\na;1.5\nb;2,5\n":                "f.csv:3: rt is \"2,5\", which has a decimal comma",
	"id,rt\na,\"[0.5, 0.9]\"\n":            "a list of several values",
	"id,rt\nb,ms\na,1\n":                   `f.csv:2: rt is "ms"`,
	"id,rt\na,Inf\n":                       "not a finite number",
	"id,Rt,RT\na,1,2\n":                    `could mean column "Rt" or "RT"`,
	"[{\"rt\":1},\n{\"rt\":":               "f.csv:2: the JSON is truncated",
	"[{\"rt\":1}, 3]":                      "where a record",
	"*** Header Start ***\nSubject: 1\n":   "an E-Prime log",
	`{"a": [{"rt": 1}], "b": [{"rt": 2}]}`: `the keys ["a" "b"] each hold a table`,
	`{"rt": {"0": 1, "1": "fast"}}`:        `f.csv, row 2: rt is "fast"`,
	"[]":                                   "the file is empty",
	"id,cue,rt\na,x,1\na,y\n":              "is the row truncated",
	",rt\n" + "a,1\nJo Smith,1,5\n":        "3 fields",
	"PK\x03\x04 cut":                       "not a readable .xlsx",
	strings.Repeat("a,", 20_000):           "the limit is 10000",
	"id,reaction\na,1\nb,2\nc,3\n ":        `unknown column "rt"`,
}

func TestReadErrors(t *testing.T) {
	for text, expected := range invalidFiles {
		tab, err := Read(strings.NewReader(text), "f.csv")
		if err == nil {
			_, err = tab.Floats("rt")
		}
		must.Fail(t, err, expected)
	}
}

func TestJSONDepthLimit(t *testing.T) {
	nest := func(depth int) *strings.Reader { // the array of records and the record are two of the levels
		return strings.NewReader(`[{"a": ` + strings.Repeat("[", depth-2) + strings.Repeat("]", depth-2) + "}]")
	}
	_, err := Read(nest(10_000), "f")
	must.Succeed(t, err)
	_, err = Read(nest(10_001), "f")
	must.Fail(t, err, "the limit is 10000 nested")
}

// The JSON is truncated, so only a count made before decoding can give the limit.
func TestJSONSizeIsCheckedBeforeDecoding(t *testing.T) {
	var keys strings.Builder
	for i := range MaxColumns - 1 {
		fmt.Fprintf(&keys, `"k%d": 1,`, i)
	}
	full := `[{"a": "\"}{:", "a": {"nested": {}}},` + strings.Repeat("{},", MaxCells/MaxColumns-2) + "{" + keys.String()
	if err := checkJSONSize([]byte(full), "f"); err != nil {
		t.Errorf("at the limits: %v", err)
	}
	for more, expected := range map[string]string{`"b": 1`: "the limit is 10000", `"a": 1}, {`: "limit of 30000000 cells"} {
		_, err := Read(strings.NewReader(full+more), "f")
		must.Fail(t, err, expected)
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range formatVariants {
		f.Add([]byte(text))
	}
	for text := range invalidFiles {
		f.Add([]byte(text[:min(len(text), 100)]))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		tab, err := Read(bytes.NewReader(data), "f")
		if err != nil {
			return
		}
		for _, c := range tab.Columns() {
			codes, levels := c.Codes()
			for i, code := range codes {
				if (code < 0) != c.Missing(i) || code >= 0 && levels[code] != c.Label(i) {
					t.Fatalf("row %d of %q has code %d but label %q", i, c.Name(), code, c.Label(i))
				}
			}
		}
	})
}
