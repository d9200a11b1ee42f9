package suggest

import "testing"

func TestErrorListsSuggestionAndChoices(t *testing.T) {
	for name, expected := range map[string]string{
		"Distnce": `unknown column "Distnce"; did you mean "distance"? (valid: xi, distance, outline)`,
		"dista":   `unknown column "dista"; did you mean "distance"? (valid: xi, distance, outline)`,
		"subject": `unknown column "subject" (valid: xi, distance, outline)`,
	} {
		if actual := NewUnknownError("column", name, []string{"xi", "distance", "outline"}).Error(); actual != expected {
			t.Errorf("got %s\nexpected %s", actual, expected)
		}
	}
}
