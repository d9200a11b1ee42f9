// Package sharedtest locates third-party reference data for tests, which is not in the repository.
package sharedtest

import (
	"os"
	"path/filepath"
	"testing"
)

// GetPublicPath returns the path of the file or directory name under $XILAB_SHARED/public. It skips the test if the variable is unset, and fails
// it if the file is missing.
func GetPublicPath(t testing.TB, name string) string {
	t.Helper()
	root := os.Getenv("XILAB_SHARED")
	if root == "" {
		t.Skipf("XILAB_SHARED is unset, so public/%s is unavailable", name)
	}
	path := filepath.Join(root, "public", filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		t.Fatal(err)
	}
	return path
}
