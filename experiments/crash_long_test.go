//go:build linux && long

package experiments

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"xilab/internal/must"
)

// The seed fixes each delay as a fraction of its phase. The phase that a kill hit is read from the
// log, and each phase is targeted until it has ten kills, whatever the load of the machine.
func TestKilledRunsResumeToSameResults(t *testing.T) {
	file, expected, phases := runUninterrupted(t)
	must.Succeed(t, os.WriteFile(filepath.Join(expected, "notes.txt"), []byte("mine"), 0o666))
	earlier, random, resumedCount, partialCount := createEarlierRun(t), rand.New(rand.NewPCG(1, 2)), 0, 0
	const minKillCount = 10
	for attempt := 1; ; attempt++ {
		target := slices.MinFunc(phases, func(a, b *phase) int { return a.killCount - b.killCount })
		if target.killCount >= minKillCount && resumedCount > 0 && partialCount > 0 {
			break
		} else if attempt > 20*minKillCount {
			t.Fatalf("%s has had only %d kills; %d trainings resumed, and %d directories were partially written",
				target.name, target.killCount, resumedCount, partialCount)
		}
		lab, out := newLab(t), t.TempDir()
		must.Succeed(t, os.CopyFS(out, os.DirFS(earlier)))
		c := childJob{File: file, Cache: lab.Cache, Out: out, SavesOften: true,
			At: target.line, Delay: time.Duration(random.Float64() * float64(target.span)), Signal: syscall.SIGKILL}.start(t)
		var hit *phase
		if c.wait() == -1 && !strings.Contains(c.log, "PASS") {
			for _, p := range phases {
				if strings.Contains(c.log, p.line) {
					hit = p
				}
			}
		}
		if hit != target {
			target.span = target.span * 3 / 5
		}
		if hit == nil || hit != target && hit.killCount >= minKillCount {
			continue
		}
		hit.killCount++
		if left := must.Get(filepath.Glob(filepath.Join(out, ".partial-run.json*"))); len(left) > 0 {
			partialCount++
		}
		must.Get(lab.Run(t.Context(), file, RunOptions{Out: out}))
		log := takeLog(lab)
		if strings.Contains(log, "Resuming") {
			resumedCount++
		}
		if strings.Contains(log, "damaged") || strings.Contains(log, "again") {
			t.Errorf("a kill in %s damaged the cache:\n%s", hit.name, log)
		}
		for _, probe := range must.Get(filepath.Glob(filepath.Join(out, ".partial-[0-9]*"))) {
			must.Succeed(t, os.Remove(probe)) // the empty directory with which a run tests write access
		}
		t.Logf("attempt %d: killed in %s", attempt, hit.name)
		assertSameDirectories(t, "after a kill in "+hit.name, expected, out) // whose manifest has the digest of the weights
	}
	for _, p := range phases {
		t.Logf("%d kills in %s", p.killCount, p.name)
	}
	t.Logf("%d trainings resumed from a checkpoint, and %d directories were partially written", resumedCount, partialCount)
}
