package yamlconfig

import (
	"errors"
	"flag"
	"fmt"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"xilab/internal/must"
	"xilab/internal/validate"
)

var _ = flag.Set("rapid.seed", "1")

type sample struct {
	Name  string   `json:"name"`
	Count int      `json:"count" jsonschema:"minimum=1,maximum=99999"`
	On    bool     `json:"on"`
	File  string   `json:"file" jsonschema:"format=path"`
	Items []sample `json:"items"`
}

func (s *sample) SetDefaults() { s.Count = 3 }

func decodeSample(text string, assignments ...string) (s sample, err error) {
	root, err := Parse(strings.NewReader(text), Position{File: "f.yaml", Dir: "sub"})
	if err != nil {
		return s, err
	}
	for _, assignment := range assignments {
		if err := ApplyOverride(root, assignment); err != nil {
			return s, err
		}
	}
	err = new(Decoder).Decode("the file", root, &s)
	return s, err
}

func TestErrorsHavePositions(t *testing.T) {
	nestedAliases := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 20; i++ {
		nestedAliases += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	for _, c := range [][2]string{
		{"name: a\ncuont: 1", `f.yaml:2:1: unknown key "cuont"; did you mean "count"?`},
		{"count: 0.5", `f.yaml:1:8: count must be a whole number, not "0.5"`},
		{"count: 0", "f.yaml:1:8: count must be at least 1"},
		{"count: .nan", "must be a whole number"},
		{"count:", "not nothing"},
		{"count: 1\ncount: 2", `f.yaml:2:1: key "count" is given twice; it is also at f.yaml:1:1`},
		{"count: $n", `f.yaml:1:8: unknown factor "n"`},
		{"items:\n\t- name: a", "f.yaml:2: not valid YAML"},
		{"name: a\n---\nname: b", "a second document"},
		{"name: !!binary aGk=", "tags such as"},
		{"<<: 3", `f.yaml:1:5: << takes a map or a list of maps, not "3"`},
		{"name:\u00a0a\ncount: 1", "line 1 has a no-break space"},
		{"# only a comment", "nothing is written"},
		{"items: &a [*a]", "nested deeper"},
		{nestedAliases, "more than the limit of 200000 values"},
		{"name: " + strings.Repeat("a", MaxBytes), "larger than the limit"},
	} {
		if _, err := decodeSample(c[0]); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%.40q: got %v, expected %s", c[0], err, c[1])
		}
	}
}

func TestReadFormatVariants(t *testing.T) {
	expected := sample{Name: "no", Count: 10000, On: true}
	for _, text := range []string{
		"\ufeffname: no\r\ncount: 10_000\r\non: Yes\r\n", "---\nname: 'no'\ncount: 1e4\non: TRUE\n---\n",
		`{"name": "no", "count": 010000, "on": true}`,
		"name: no\n<<: [{count: 10000, name: other}, {count: 1, on: yes}]", "<<: {count: 10000, name: other, on: yes}\nname: no",
	} {
		if actual, err := decodeSample(text); err != nil || !reflect.DeepEqual(actual, expected) {
			t.Errorf("%q gives %+v, %v", text, actual, err)
		}
	}
}

func TestSetAndPaths(t *testing.T) {
	actual, err := decodeSample("file: a.csv\nitems: [&x {name: a}, *x, {on: no}]", "items.1.count=5", "items.on=yes", "items.0.file=b.csv")
	if err != nil {
		t.Fatal(err)
	}
	workingDirectory, _ := filepath.Abs(".")
	expected := sample{Count: 3, File: filepath.Join(workingDirectory, "sub", "a.csv"),
		Items: []sample{{Name: "a", Count: 3, File: filepath.Join(workingDirectory, "b.csv")}, {Name: "a", Count: 5}, {Count: 3, On: true}}}
	if !reflect.DeepEqual(actual, expected) {
		t.Errorf("got %+v, expected %+v", actual, expected)
	}
	for _, assignment := range []string{"count", "items.2.on=yes", "items.name=b", "items.0.name.x=1", "cuont=1"} {
		if _, err := decodeSample("items: [{name: a}, {name: a}]", assignment); err == nil || !strings.HasPrefix(err.Error(), "--set "+assignment+": ") {
			t.Errorf("%s: got %v", assignment, err)
		}
	}
}

func TestTildeExpandsToHomeDirectory(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	if actual, err := decodeSample("file: ~/a.csv"); err != nil || actual.File != filepath.Join(home, "a.csv") {
		t.Errorf("got %q, %v", actual.File, err)
	}
}

func TestFormatRoundTripsText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		special := []string{"$a", "null", "~", "a: b", "# c", " d", "<<", "[e", "1e3", "a\n b\n", "\n"}
		text := rapid.OneOf(rapid.String(), rapid.SampledFrom(special)).Draw(t, "text")
		root := &Node{Kind: Map}
		root.Put("name", NewScalar(Position{}, text))
		file, err := Format(root)
		if err != nil {
			t.Fatal(err)
		}
		if actual, err := decodeSample(string(file)); err != nil || actual.Name != text {
			t.Fatalf("%q reads back as %q, %v", file, actual.Name, err)
		}
	})
}

func TestErrorPositionPrefersFieldKey(t *testing.T) {
	root := must.Get(Parse(strings.NewReader("name: rate\nstages:\n  - rate: 1\n  - rate: 7\nkinds: [a, b]\n"), Position{File: "f.yaml"}))
	for _, c := range []struct {
		err      error
		expected string
	}{
		{validate.Range("rate", 7, 0, 5), "f.yaml:4:5: "},
		{validate.Errorf("rate", 0.5, `, but "name" needs 2`), "f.yaml:3:5: "},
		{fmt.Errorf("name is invalid: %w", validate.OneOf("kinds", "b", "a")), "f.yaml:5:12: "},
		{validate.OneOf("absent", "a", "c"), "f.yaml:5:9: "},
		{errors.New("stages is too long"), "f.yaml:2:1: "},
	} {
		if actual := root.WrapWithPosition(c.err).Error(); actual != c.expected+c.err.Error() {
			t.Errorf("got %q, expected the prefix %q", actual, c.expected)
		}
	}
}
