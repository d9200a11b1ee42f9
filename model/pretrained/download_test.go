package pretrained

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"xilab/internal/must"
)

const expectedBody = "weights"

var fastDownloader = downloader{maxAttemptCount: 3, initialDelay: time.Millisecond, attemptTimeout: 10 * time.Second, retryTimeout: time.Minute}

func verifyBody(body []byte) error {
	if string(body) != expectedBody {
		return fmt.Errorf("body is %q", body)
	}
	return nil
}

func replyWithStatus(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }
}

// startFlakyServer starts a loopback server that passes its first failureCount requests to fail, and then serves expectedBody.
func startFlakyServer(t *testing.T, failureCount int64, fail http.HandlerFunc) (url string, requestCount *atomic.Int64) {
	requestCount = new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requestCount.Add(1) <= failureCount {
			fail(w, r)
			return
		}
		must.Get(io.WriteString(w, expectedBody))
	}))
	t.Cleanup(server.Close)
	return server.URL, requestCount
}

func TestDownloadRetriesTransientFailures(t *testing.T) {
	for name, fail := range map[string]http.HandlerFunc{
		"408":               replyWithStatus(http.StatusRequestTimeout),
		"429":               replyWithStatus(http.StatusTooManyRequests),
		"503":               replyWithStatus(http.StatusServiceUnavailable),
		"closed connection": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"truncated body":    func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "7") },
		"wrong body":        func(w http.ResponseWriter, _ *http.Request) { must.Get(io.WriteString(w, "<html>")) },
	} {
		t.Run(name, func(t *testing.T) {
			url, requestCount := startFlakyServer(t, 2, fail)
			if body := must.Get(fastDownloader.download(t.Context(), url, verifyBody)); string(body) != expectedBody || requestCount.Load() != 3 {
				t.Errorf("body is %q after %d requests; expected %q after 3", body, requestCount.Load(), expectedBody)
			}
			url, _ = startFlakyServer(t, 3, fail)
			_, err := fastDownloader.download(t.Context(), url, verifyBody)
			must.Fail(t, err, "after 3 attempts")
		})
	}
}

func TestDownloadRetriesAfterTimeout(t *testing.T) {
	d := fastDownloader
	d.attemptTimeout, d.maxAttemptCount = 200*time.Millisecond, 20
	url, _ := startFlakyServer(t, 1, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	must.Succeed(t, verifyBody(must.Get(d.download(t.Context(), url, verifyBody))))
}

func TestDownloadStopsWhenRetryCannotSucceed(t *testing.T) {
	for expected, fail := range map[string]http.HandlerFunc{
		"404 Not Found": replyWithStatus(http.StatusNotFound),
		"retry after 1h": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusTooManyRequests)
		},
	} {
		url, _ := startFlakyServer(t, 1, fail) // a second request would succeed
		_, err := fastDownloader.download(t.Context(), url, verifyBody)
		must.Fail(t, err, url, expected)
	}
}

func TestDownloadFollowsRedirects(t *testing.T) {
	for _, status := range []int{http.StatusMovedPermanently, http.StatusFound, http.StatusTemporaryRedirect, http.StatusPermanentRedirect} {
		target, _ := startFlakyServer(t, 1, replyWithStatus(http.StatusBadGateway))
		url, requestCount := startFlakyServer(t, 100, http.RedirectHandler(target, status).ServeHTTP)
		if must.Get(fastDownloader.download(t.Context(), url, verifyBody)); requestCount.Load() != 2 {
			t.Errorf("status %d: %d redirects; expected one for each of 2 attempts", status, requestCount.Load())
		}
	}
	url, _ := startFlakyServer(t, 100, http.RedirectHandler("/", http.StatusFound).ServeHTTP)
	_, err := fastDownloader.download(t.Context(), url, verifyBody)
	must.Fail(t, err, "10 redirects")
}

func TestDownloadStopsOnCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	url, requestCount := startFlakyServer(t, 1, func(w http.ResponseWriter, _ *http.Request) {
		cancel()
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	if _, err := fastDownloader.download(ctx, url, verifyBody); !errors.Is(err, context.Canceled) || requestCount.Load() != 1 {
		t.Errorf("error %v after %d requests; expected cancellation after 1", err, requestCount.Load())
	}
}
