package progress

import (
	"strings"
	"testing"
	"time"
)

func TestLogIntervalDoubles(t *testing.T) {
	var log strings.Builder
	bar, now := New(&log, "Job"), time.Unix(0, 0)
	bar.now = func() time.Time { return now }
	for doneCount := 60; doneCount <= 100; doneCount++ { // resumed at 60, then one a second
		bar.Set(doneCount, 100)
		now = now.Add(time.Second)
	}
	if expected := "Job: 65 of 100, 35s left\nJob: 75 of 100, 25s left\nJob: 95 of 100, 5s left\n"; log.String() != expected {
		t.Errorf("got:\n%sexpected:\n%s", log.String(), expected)
	}
}
