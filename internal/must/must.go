// Package must holds the assertions that the tests share.
package must

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Get returns value, and panics if err is not nil.
func Get[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Succeed calls t.Fatal if err is not nil.
func Succeed(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Fail asserts that err is not nil and that its message contains each of substrings.
func Fail(t testing.TB, err error, substrings ...string) {
	t.Helper()
	if err == nil {
		t.Errorf("got no error, expected one with %q", substrings)
		return
	}
	for _, substring := range substrings {
		if !strings.Contains(err.Error(), substring) {
			t.Errorf("got error %v, expected one with %q", err, substring)
		}
	}
}

// Near asserts that |actual − expected| ≤ tolerance, which is false for NaN.
func Near(t testing.TB, name string, actual, expected, tolerance float64) {
	t.Helper()
	if !(math.Abs(actual-expected) <= tolerance) {
		t.Errorf("%s is %v, expected %v ± %v", name, actual, expected, tolerance)
	}
}

// Write writes contents to the file name in a new temporary directory, and returns its path.
func Write[T string | []byte](t testing.TB, name string, contents T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	Succeed(t, os.WriteFile(path, []byte(contents), 0o666))
	return path
}
