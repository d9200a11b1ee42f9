// Package progress reports a job's progress and remaining time: as a bar on a terminal, and otherwise as periodic log lines.
package progress

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// The interval between log lines starts at minLogInterval and doubles up to maxLogInterval. A shorter job logs nothing.
const (
	minLogInterval = 5 * time.Second
	maxLogInterval = 2 * time.Minute
)

// frameInterval is the minimum time between redraws of a bar.
const frameInterval = 100 * time.Millisecond

// resolution is the number of parts into which a bar divides its job.
const resolution = 1000

// A Bar tracks one job. Its methods must not be called concurrently.
type Bar struct {
	w           io.Writer
	label       string
	terminalBar *progressbar.ProgressBar // nil unless w is a terminal
	now         func() time.Time

	startTime     time.Time // at the first call of Set, so that resumed work does not count toward the rate
	startCount    int
	lastPrintTime time.Time
	interval      time.Duration
}

// New returns a bar that is displayed from the first call of Set.
func New(w io.Writer, label string) *Bar {
	b := &Bar{w: w, label: label, now: time.Now, interval: minLogInterval}
	if f, ok := w.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		b.terminalBar = progressbar.NewOptions(resolution,
			progressbar.OptionSetWriter(w), progressbar.OptionSetDescription(label), progressbar.OptionSetWidth(24),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false),
			progressbar.OptionClearOnFinish())
	}
	return b
}

// Set records that doneCount of totalCount units are complete.
func (b *Bar) Set(doneCount, totalCount int) {
	now := b.now()
	if b.startTime.IsZero() {
		b.startTime, b.startCount, b.lastPrintTime = now, doneCount, now
	}
	status := fmt.Sprintf("%s: %d of %d", b.label, doneCount, totalCount)
	if elapsed := now.Sub(b.startTime); doneCount > b.startCount && elapsed >= time.Second {
		remaining := time.Duration(float64(elapsed) * float64(totalCount-doneCount) / float64(doneCount-b.startCount))
		status += fmt.Sprintf(", %s left", remaining.Round(time.Second))
	}
	switch {
	case now.Sub(b.lastPrintTime) < frameInterval:
	case b.terminalBar != nil:
		_ = b.terminalBar.Set(resolution * doneCount / max(totalCount, 1)) // a drawing error must not stop the job
		b.terminalBar.Describe(status)
		b.lastPrintTime = now
	case now.Sub(b.lastPrintTime) >= b.interval && doneCount < totalCount:
		fmt.Fprintln(b.w, status)
		b.lastPrintTime, b.interval = now, min(2*b.interval, maxLogInterval)
	}
}

// Printf writes a line above the bar.
func (b *Bar) Printf(format string, args ...any) {
	b.Clear()
	fmt.Fprintf(b.w, format+"\n", args...)
}

// Clear erases the bar until the next call of Set.
func (b *Bar) Clear() {
	if b.terminalBar != nil {
		_ = b.terminalBar.Clear()
	}
}
