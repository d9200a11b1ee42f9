package pretrained

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// maxDownloadBytes limits a response. The authors' files have 166 kB.
const maxDownloadBytes = 16 << 20

// downloader retries a GET request with exponential backoff.
type downloader struct {
	maxAttemptCount int
	initialDelay    time.Duration
	attemptTimeout  time.Duration
	retryTimeout    time.Duration // no attempt starts later than this
}

var defaultDownloader = downloader{maxAttemptCount: 5, initialDelay: 400 * time.Millisecond, attemptTimeout: time.Minute, retryTimeout: 90 * time.Second}

// download returns the body at url, following redirects. It retries after a network error, a status of 408, 429 or 5xx,
// and a body that verify rejects.
func (d downloader) download(ctx context.Context, url string, verify func(body []byte) error) ([]byte, error) {
	delays := backoff.NewExponentialBackOff()
	delays.InitialInterval = d.initialDelay
	attemptCount := 0
	body, err := backoff.Retry(ctx, func() ([]byte, error) {
		attemptCount++
		body, err := d.fetchOnce(ctx, url)
		if err != nil {
			return nil, err
		}
		return body, verify(body)
	}, backoff.WithBackOff(delays), backoff.WithMaxTries(uint(d.maxAttemptCount)), backoff.WithMaxElapsedTime(d.retryTimeout))
	if err != nil && attemptCount > 1 {
		return nil, fmt.Errorf("%w (after %d attempts)", err, attemptCount)
	}
	return body, err
}

func (d downloader) fetchOnce(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, backoff.Permanent(err)
	}
	response, err := (&http.Client{Timeout: d.attemptTimeout}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	status := response.StatusCode
	if status == http.StatusOK {
		return io.ReadAll(io.LimitReader(response.Body, maxDownloadBytes))
	}
	err = fmt.Errorf("%s returned %s", url, response.Status)
	if status < http.StatusInternalServerError && status != http.StatusRequestTimeout && status != http.StatusTooManyRequests {
		return nil, backoff.Permanent(err)
	}
	if seconds, parseErr := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 31); parseErr == nil {
		return nil, fmt.Errorf("%w; %w", err, backoff.RetryAfter(int(seconds)))
	}
	return nil, err
}
