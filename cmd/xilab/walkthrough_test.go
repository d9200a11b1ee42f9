package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"xilab/internal/must"
)

var redraw = flag.Bool("redraw", false, "run the walkthroughs as written, with the bundled models, and replace their figures in docs/images")

var (
	savedFilePattern = regexp.MustCompile("(?s)as `([\\w.-]+)`:\n\n```yaml\n(.*?)```")
	commandPattern   = regexp.MustCompile(`(?m)^    (?:xilab|go run \./cmd/xilab) (\w+)(.*?)(?: +#.*)?$`)
	// figurePattern matches an image whose title is the file that the page's commands write.
	figurePattern = regexp.MustCompile(`(?:\]\(|src=")([\w/.-]+)"? (?:title=)?"(runs/\S+)"`)
)

// TestWalkthroughs saves the files of each page, runs its commands, and checks that they write its figures.
// Without -redraw, the commands get a tiny model, few stimuli and short training.
func TestWalkthroughs(t *testing.T) {
	const tinyModel = " --model model.safetensors"
	const fewShapes = tinyModel + " --set stimuli.shapes.count=3"
	flagsByPage := map[string]map[string]string{ // then by command
		"README.md":                 {"run": fewShapes},
		"docs/tutorial.md":          {"preview": fewShapes, "run": fewShapes},
		"docs/tutorial-geometry.md": {"preview": tinyModel, "run": tinyModel},
		"docs/tutorial-task.md":     {"train": " --set hgru.channels=2 --set train.count=32 --set train.epochs=1"},
		"docs/tutorial-map.md":      {"map": tinyModel + " --step 30"},
	}
	root, scriptDirectory := must.Get(filepath.Abs("../..")), t.TempDir()
	for page, flags := range flagsByPage {
		text := strings.ReplaceAll(string(must.Get(os.ReadFile(filepath.Join(root, page)))), "\r\n", "\n")
		var script strings.Builder
		if *redraw {
			flags = nil
		}
		for _, command := range commandPattern.FindAllStringSubmatch(text, -1) {
			fmt.Fprintf(&script, "exec xilab %s%s%s\n", command[1], command[2], flags[command[1]])
		}
		figures := figurePattern.FindAllStringSubmatch(text, -1)
		if figures == nil {
			t.Errorf("%s has no figure", page)
		}
		for _, figure := range figures {
			if committed := filepath.Join(root, filepath.Dir(page), figure[1]); *redraw {
				fmt.Fprintf(&script, "cp %s '%s'\n", figure[2], committed)
			} else {
				fmt.Fprintf(&script, "exists %s '%s'\n", figure[2], committed)
			}
		}
		for _, file := range savedFilePattern.FindAllStringSubmatch(text, -1) {
			fmt.Fprintf(&script, "-- %s --\n%s", file[1], file[2])
		}
		must.Succeed(t, os.WriteFile(filepath.Join(scriptDirectory, strings.TrimSuffix(filepath.Base(page), ".md")+".txtar"), []byte(script.String()), 0o666))
	}
	testscript.Run(t, testscript.Params{Dir: scriptDirectory, Setup: func(env *testscript.Env) error {
		if err := setUp(env); err != nil {
			return err
		}
		if cache := os.Getenv("XILAB_CACHE"); *redraw && cache != "" {
			env.Setenv("XILAB_CACHE", cache)
		}
		return os.CopyFS(filepath.Join(env.WorkDir, "docs", "examples"), os.DirFS(filepath.Join(root, "docs", "examples")))
	}})
}
