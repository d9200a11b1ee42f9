package formula

import (
	"fmt"
	"strings"
	"testing"
)

func formatEffects(e Effects) string {
	parts := []string{"0"}
	if e.Intercept {
		parts[0] = "1"
	}
	for _, t := range e.Terms {
		parts = append(parts, t.String())
	}
	return strings.Join(parts, " ")
}

// The expansions are those of terms() in R 4 and findbars() in lme4.
var expansions = map[string]string{
	"y ~ 1":                        "1",
	"y ~ a*b*c":                    "1 a b c a:b a:c b:c a:b:c",
	"y ~ b:a + a":                  "1 a b:a",
	"y ~ a + b:a - 1":              "0 a a:b",
	"y ~ -1 + a":                   "0 a",
	"y ~ (a + b + c)^2 - a:c":      "1 a b c a:b b:c",
	"y ~ a/b":                      "1 a a:b",
	"log(y) ~ log(x) + `rt (ms)`":  "1 log(x) rt (ms)",
	"y ~ I(x^2) + I(-1000/x)":      "1 I(x^2) I(-1000/x)",
	"y ~ factor(a):scale(x)":       "1 factor(a):scale(x)",
	"y ~ x + (x | s) + (1 | i)":    "1 x (1 x|s) (1|i)",
	"y ~ (0 + x || s)":             "1 (0 x||s)",
	"y ~ (1 | a/b/c) + (1 | a:d)":  "1 (1|c:b:a) (1|b:a) (1|a) (1|a:d)",
	"resp.rt ~ größe + (1 | pp_1)": "1 größe (1|pp_1)",
}

func TestExpansion(t *testing.T) {
	for text, expected := range expansions {
		f, err := Parse(text)
		if err != nil {
			t.Error(err)
			continue
		}
		actual := formatEffects(f.Fixed)
		for _, r := range f.Random {
			actual += fmt.Sprintf(" (%s%s%s)", formatEffects(r.Effects), map[bool]string{false: "|", true: "||"}[r.Uncorrelated], strings.Join(r.Group, ":"))
		}
		if actual != expected {
			t.Errorf("%s: got %s, expected %s", text, actual, expected)
		}
	}
}

var expectedErrors = map[string]string{
	"":                                 "expected a column name",
	"y":                                `expected "~"`,
	"y ~ x +":                          "the formula ends",
	"y ~ x z":                          `character 7, but found "z"`,
	"y ~ exp(x)":                       `unknown function "exp"`,
	"y ~ I(x + 1)":                     "I() takes a power",
	"y ~ I(x^Inf)":                     "I() takes a power",
	"y ~ I(x^2/3)":                     "I() takes a power",
	"y ~ a + Error(s/a)":               "name the subject column with within",
	"factor(y) ~ x":                    "the response must be numbers",
	"y ~ (1 | log(g))":                 "cannot name groups",
	"y ~ x + 1 | g":                    "needs parentheses",
	"y ~ x + (1 | g":                   `expected ")"`,
	"y ~ x * (1 | g)":                  "can only be added",
	"y ~ (0 | g)":                      "is empty",
	"y ~ x^2":                          "does not square x",
	"y ~ y":                            "both the response and a predictor",
	"y ~ a*b*c*d*e*f*g*h*i":            "limit of 256 terms",
	"y ~ " + strings.Repeat("(", 1000): "deeper than the limit",
	"y ~" + strings.Repeat(" x+", 2e3): "the limit is 4096",
}

func TestParseErrors(t *testing.T) {
	for text, expected := range expectedErrors {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%.40s: got %v, expected %q", text, err, expected)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seeds := range []map[string]string{expansions, expectedErrors} {
		for text := range seeds {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := Parse(text)
		if _, isValid := expansions[text]; err != nil && isValid {
			t.Fatal(err)
		} else if err != nil {
			return
		}
		if len(parsed.Fixed.Terms) > MaxTerms {
			t.Errorf("%d terms", len(parsed.Fixed.Terms))
		}
		for _, column := range parsed.Columns() {
			if column == "" || !strings.Contains(text, column) {
				t.Errorf("column %q is not in %q", column, text)
			}
		}
	})
}

func ExampleParse() {
	f, err := Parse("log(rt) ~ cond * x + (1 + x | subject)")
	if err != nil {
		panic(err)
	}
	fmt.Println(f.Response, f.Fixed.Terms, f.Columns())
	// Output: log(rt) [cond x cond:x] [rt cond x subject]
}
