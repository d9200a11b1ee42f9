//go:build linux

package experiments

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"xilab/internal/must"
)

// Each input is rejected within two seconds of processor time, by a process that may have 1 GB.
func TestOversizedInputIsRejectedWithinLimits(t *testing.T) {
	skipIfShort(t)
	aliases := "a0: &a0 [x, x]\n"
	for i := range 25 {
		aliases += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	const shapes = "stimuli: [{shapes: {count: 2}}, dots]\n"
	for _, c := range []struct {
		reader, text string
		size         int64 // to which the file is padded, as a sparse file
		expected     string
	}{
		{"", "about: x", 8 << 30, "larger than the limit of 1048576 bytes"},
		{"", aliases, 0, "limit of 200000 values"},
		{"", "a: " + strings.Repeat("[", 9000) + strings.Repeat("]", 9000), 0, "deeper than the limit of 32"},
		{"", "a: " + strings.Repeat("[", 1_000_000), 0, "nested deeper than the limit of 32"},
		{"", "a: &a [*a]", 0, "deeper than the limit of 32"},
		{"", shapes + "model: loop.yaml", 0, "the recipe must be a map"},
		{"", shapes + "model: {base: circle.yaml}", 0, "more than 8 bases"},
		{"", shapes + "factors: {a: {from: 1, to: 1e15, step: 1}}", 0, "10000"},
		{"", shapes + "factors: {a: &r {from: 1, to: 9000, step: 1}, b: *r, c: *r, d: *r, e: *r}", 0, "10000"},
		{"", "stimuli: [{shapes: {count: 99000000}}, dots]", 0, "the limit is 1000000"},
		{"", shapes + "analyses: [{regress: xi ~ " + strings.Repeat("(", 1000) + "distance" + strings.Repeat(")", 1000) + "}]", 0, "16"},
		{"", shapes + "analyses: [{regress: xi ~ " + strings.Join(strings.Split("abcdefghijklmnopqrstuvwxyzABCDEFGH", ""), " * ") + "}]", 0, "256"},
		{"", "stimuli: [{coco: {file: deep.json}}, dots]", 0, "the limit is 10000 nested"},
		{"table", "a,b\n", 8 << 30, "larger than the limit of 256 MiB"},
		{"table", strings.Repeat(",", 32<<20), 0, "the limit is 10000"},
		{"table", strings.Repeat(strings.Repeat(",", 99)+"1\n", 300_001), 0, "limit of 30000000 cells"},
		{"table", `[{"a": ` + strings.Repeat("[", 1_000_000), 0, "the limit is 10000 nested"},
		{"model", "", 8 << 30, "the limit for a model is 4096"},
		{"model", "\xff\xff\xff\xff\xff\x00\x00\x00{}", 0, "not a safetensors checkpoint"},
	} {
		path := must.Write(t, "input.yaml", c.text)
		for name, text := range map[string]string{"loop.yaml": "loop.yaml", "circle.yaml": "base: circle.yaml",
			"deep.json": `{"info": ` + strings.Repeat("[", 20_000)} {
			must.Succeed(t, os.WriteFile(filepath.Join(filepath.Dir(path), name), []byte(text), 0o666))
		}
		must.Succeed(t, os.Truncate(path, max(c.size, int64(len(c.text)))))
		child := childJob{File: path, Reader: c.reader, Cache: t.TempDir(), Out: t.TempDir(), Memory: 1e9}.start(t)
		status := child.wait()
		_, message, _ := strings.Cut(child.log, "Error:")
		if spent := child.ProcessState.UserTime(); status != 1 || !strings.Contains(strings.ReplaceAll(message, path, ""), c.expected) || spent > 2*time.Second {
			t.Errorf("%.60q: status %d after %v; expected %q in:\n%.600s", c.text, status, spent, c.expected, child.log)
		}
	}
}
