package explore

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"slices"
)

//go:embed page
var pageFiles embed.FS

// maxRequestBytes limits the body of any request but an upload. A drawing with 10,000 vertices fits.
const maxRequestBytes = 256 << 10

func (e *Explorer) buildRouter() http.Handler {
	files, _ := fs.Sub(pageFiles, "page") // the name is valid
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(files))
	mux.Handle("GET /api/options", newStreamHandler(maxRequestBytes, e.handleOptions))
	mux.Handle("POST /api/upload", newStreamHandler(maxUploadBytes, e.uploads.handleUpload))
	mux.Handle("POST /api/scene", e.newSceneHandler(e.handleScene))
	mux.Handle("POST /api/trial", e.newSceneHandler(e.handleTrial))
	mux.Handle("POST /api/map", e.newSceneHandler(e.handleMap))
	mux.Handle("POST /api/save", e.newSceneHandler(e.handleSave))
	return requireLocalOrigin(mux)
}

// requireLocalOrigin rejects requests that another site could make a browser send: DNS rebinding, which shows in the
// Host header, and cross-origin requests, which show in the Origin header. Any port is accepted, so that ssh port forwarding works.
func requireLocalOrigin(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host, origin := (&url.URL{Host: r.Host}).Hostname(), r.Header.Get("Origin")
		if !slices.Contains([]string{"127.0.0.1", "localhost", "::1"}, host) || origin != "" && origin != "http://"+r.Host {
			http.Error(w, "xilab explore accepts requests only from its own page, at 127.0.0.1 or localhost", http.StatusForbidden)
			return
		}
		w.Header().Set("Content-Security-Policy", "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

// A messageSender writes message to the response as one line of JSON, and flushes it.
type messageSender func(message any) error

// errorResponse is the last message of a request that failed.
type errorResponse struct {
	Error string `json:"error"`
}

// newStreamHandler returns a handler that calls handle with a request body of at most limit bytes, and sends any error as an errorResponse.
func newStreamHandler(limit int64, handle func(*http.Request, messageSender) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, limit)
		w.Header().Set("Content-Type", "application/x-ndjson")
		encoder, started := json.NewEncoder(w), false
		err := handle(r, func(message any) error {
			started = true
			return errors.Join(encoder.Encode(message), http.NewResponseController(w).Flush())
		})
		if err == nil {
			return
		}
		status := http.StatusBadRequest
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			status, err = http.StatusRequestEntityTooLarge, fmt.Errorf("the request body is over the limit of %d kB", limit>>10)
		}
		if !started {
			w.WriteHeader(status)
		}
		_ = encoder.Encode(errorResponse{err.Error()}) // the client may have disconnected
	}
}

// newSceneHandler returns a handler that decodes a sceneRequest and calls handle. The context is canceled when the client disconnects.
func (e *Explorer) newSceneHandler(handle func(context.Context, *scene, messageSender) error) http.HandlerFunc {
	return newStreamHandler(maxRequestBytes, func(r *http.Request, send messageSender) error {
		var q sceneRequest
		decoder := json.NewDecoder(r.Body)
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&q); err != nil {
			return err
		}
		s, err := e.newScene(r.Context(), q)
		if err != nil {
			return err
		}
		return handle(r.Context(), s, send)
	})
}
