package pretrained

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"xilab/internal/must"
	"xilab/internal/sharedtest"
	"xilab/model"
)

func TestDownloadIsVerifiedAndCached(t *testing.T) {
	data, requestCount := must.Get(os.ReadFile("../testdata/authors/saved_models/sample.pth.tar")), 0
	entry := List()[len(List())-1]
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requestCount++; r.URL.Path != "/commit/"+entry.path {
			http.NotFound(w, r)
			return
		}
		must.Get(w.Write(data))
	}))
	defer server.Close()
	cache := t.TempDir()
	openCommit := func(commit string) (*model.Model, error) {
		return entry.openRemote(t.Context(), fastDownloader, server.URL+commit, cache)
	}

	_, err := openCommit("/gone/")
	must.Fail(t, err, "404")
	_, err = openCommit("/commit/")
	must.Fail(t, err, "sha256")
	if files := must.Get(os.ReadDir(cache)); len(files) > 0 {
		t.Fatalf("a failed download left %v", files)
	}

	entry.sha256, requestCount = fmt.Sprintf("%x", sha256.Sum256(data)), 0
	must.Get(openCommit("/commit/"))
	must.Get(openCommit("/commit/"))
	local := filepath.Join(cache, filepath.Base(entry.path))
	if err := os.Truncate(local, 10); err != nil {
		t.Fatal(err)
	}
	must.Get(openCommit("/commit/"))
	if requestCount != 2 {
		t.Errorf("%d requests; expected the first download and one to replace the damaged copy", requestCount)
	}

	server.Close()
	cache = t.TempDir()
	_, err = openCommit("/commit/")
	must.Fail(t, err, "--model COPY/"+entry.path, cache)
}

func TestOpenSuggestsNearestName(t *testing.T) {
	_, err := Open(t.Context(), "groupin", t.TempDir())
	must.Fail(t, err, `did you mean "grouping"`)
}

func TestOpenBundledModels(t *testing.T) {
	for _, e := range List() {
		if e.Bundled && must.Get(Open(t.Context(), e.Name, "")).Provenance.Accuracy <= 0.5 {
			t.Errorf("%s does not record an accuracy above chance", e.Name)
		}
	}
}

func TestPretrainedOptionsMatchReleasedFiles(t *testing.T) {
	root := sharedtest.GetPublicPath(t, "authors")
	server := httptest.NewServer(http.StripPrefix("/results", http.FileServer(http.Dir(root))))
	defer server.Close()
	for _, e := range List() {
		if e.Bundled {
			continue
		}
		byName := must.Get(e.openRemote(t.Context(), fastDownloader, server.URL+"/", t.TempDir()))
		byPath := must.Get(model.Load(filepath.Join(root, strings.TrimPrefix(e.path, "results/"))))
		if byName.Digest() != byPath.Digest() {
			t.Errorf("%s is %+v by name but %+v by path", e.Name, byName.Input, byPath.Input)
		}
	}
}
