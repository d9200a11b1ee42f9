package outputdir

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"xilab/experiments/internal/cache"
)

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

func TestWriteRecoversFromCrashDuringRename(t *testing.T) {
	f := Directory{Path: t.TempDir(), ManifestName: "m.json"}
	hash := func(text string) string { return cache.Hash([]byte(text)) }
	crashed := manifest{Files: map[string]string{"a": hash("1"), "old": hash("1")}, Pending: map[string]string{"a": hash("2"), "b": hash("2")}}
	if err := crashed.save(f.getPath(f.ManifestName)); err != nil {
		t.Fatal(err)
	}
	writeFile(t, f.getPath("a"), "2")
	writeFile(t, f.getPath("old"), "1")
	if backupPaths, err := f.Write(map[string][]byte{"a": []byte("3")}, nil); err != nil || backupPaths != nil {
		t.Fatal(backupPaths, err)
	}
	entries, _ := os.ReadDir(f.Path)
	if text, _ := os.ReadFile(f.getPath("a")); string(text) != "3" || len(entries) != 2 {
		t.Errorf("a is %q, in %v", text, entries)
	}
}

func TestWriteIgnoresNonLocalManifestPaths(t *testing.T) {
	parent := t.TempDir()
	f, outside := Directory{Path: filepath.Join(parent, "run"), ManifestName: "m.json"}, filepath.Join(parent, "thesis")
	writeFile(t, outside, "x")
	if err := (manifest{Files: map[string]string{"../thesis": cache.Hash([]byte("x"))}}).save(f.getPath(f.ManifestName)); err != nil {
		t.Fatal(err)
	}
	if _, err := f.Write(map[string][]byte{"a": nil}, nil); err != nil || !fileExists(outside) {
		t.Errorf("error %v; the file outside exists: %v", err, fileExists(outside))
	}
}

func TestCheckRejectsForeignManifests(t *testing.T) {
	for text, expected := range map[string]string{`{"xilab_format": 99}`: "from a later xilab", `{"mine": true}`: "in the way", "notes": "in the way"} {
		f := Directory{Path: t.TempDir(), ManifestName: "m.json"}
		writeFile(t, f.getPath(f.ManifestName), text)
		if err := f.Check("a"); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: got %v, expected %s", text, err, expected)
		}
	}
}
