// Package browsertest drives headless Chromium in tests.
package browsertest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// timeout is long because a busy machine can take many seconds to start a browser or run a model.
const timeout = time.Minute

// SkipIfMissing skips the test because requirement is unavailable, or fails it if XILAB_BROWSER_TESTS is "required".
func SkipIfMissing(t *testing.T, requirement string) {
	t.Helper()
	if os.Getenv("XILAB_BROWSER_TESTS") == "required" {
		t.Fatalf("this test needs %s", requirement)
	}
	t.Skipf("this test needs %s", requirement)
}

// A Page is a browser tab. Its methods call t.Fatal on failure.
type Page struct {
	context.Context
	t *testing.T
}

// Open starts a browser that resolves no host but 127.0.0.1. An uncaught exception in a page fails the test.
func Open(t *testing.T) Page {
	t.Helper()
	if testing.Short() {
		SkipIfMissing(t, "a browser, which -short excludes")
	}
	path, err := exec.LookPath("chromium")
	if err != nil {
		SkipIfMissing(t, "chromium on the PATH")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.StartTimeout(timeout),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	if os.Geteuid() == 0 { // Chromium does not start as root otherwise
		options = append(options, chromedp.NoSandbox)
	}
	ctx, cancelTimeout := context.WithTimeout(context.Background(), 8*timeout)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	messages, consoleClosed := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(consoleClosed)
		for m, err := range messages {
			if err != nil {
				return
			}
			if t.Log("console:", m); m.IsException() {
				t.Fail()
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		stopBrowser()
		cancelTimeout()
		<-consoleClosed
	})
	p := Page{ctx, t}
	p.Do(chromedp.EmulateViewport(1366, 820))
	return p
}

// Do runs actions in order.
func (p Page) Do(actions ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	if err := chromedp.Do(p, actions...); err != nil {
		p.t.Fatal(err)
	}
}

// WaitUntil polls the JavaScript expression until it is true.
func (p Page) WaitUntil(expression string) {
	p.t.Helper()
	wait := chromedp.Poll[chromedp.Void](expression, chromedp.WithPollingInterval(30*time.Millisecond), chromedp.WithPollingTimeout(timeout))
	if err := chromedp.Do(p, wait); err != nil {
		p.t.Fatalf("waiting for %s: %v\nPage text: %s", expression, err, Evaluate[string](p, "document.body.innerText"))
	}
}

// Evaluate returns the value of the JavaScript expression in p.
func Evaluate[T any](p Page, expression string) T {
	p.t.Helper()
	value, err := chromedp.Run(p, chromedp.Evaluate[T](expression))
	if err != nil {
		p.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

// SaveScreenshot writes name.png to the directory $XILAB_SCREENSHOTS, if that variable is set.
func (p Page) SaveScreenshot(name string) {
	p.t.Helper()
	dir := os.Getenv("XILAB_SCREENSHOTS")
	if dir == "" {
		return
	}
	screenshot, err := chromedp.Run(p, chromedp.CaptureScreenshot())
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, name+".png"), screenshot, 0o666)
	}
	if err != nil {
		p.t.Fatal(err)
	}
}
