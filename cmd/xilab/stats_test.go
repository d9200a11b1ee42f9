package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"xilab/internal/must"
)

// TestLabTables runs the scripts in testdata/tables, each with a copy of that directory's files.
func TestLabTables(t *testing.T) {
	directory := filepath.Join("testdata", "tables")
	scripts := must.Get(filepath.Glob(filepath.Join(directory, "*.txtar"))) // Dir would also run the .txt tables
	testscript.Run(t, testscript.Params{Files: scripts, Setup: func(env *testscript.Env) error {
		return os.CopyFS(env.WorkDir, os.DirFS(directory))
	}})
}
