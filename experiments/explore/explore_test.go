package explore

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"xilab/experiments"
	"xilab/internal/must"
	"xilab/stimuli/outline"
)

func TestSavedSceneReproducesXi(t *testing.T) {
	if testing.Short() {
		t.Skip("slow and single-threaded")
	}
	dotted, dotless := saveTinyModel(t, true), saveTinyModel(t, false)
	b := newTestServer(t, Options{Models: []string{dotted, dotless}})
	imageID := postRequest[uploadResponse](b, "upload", encodeOutlinePNG(700)).Upload
	maskID := postRequest[uploadResponse](b, "upload", encodeOutlinePNG(700)).Upload
	triangle := []outline.Polygon{{Points: [][]float64{{10.1, 20}, {140, 30.7}, {60, 150}}}}
	seen := map[float64]bool{}
	for _, q := range []sceneRequest{
		{Model: dotted, Kind: "shapes", Seed: 7},
		{Model: dotted, Kind: "shapes", Seed: 7, Dots: [][2]int{{0, 149}, {149, 0}}},
		{Model: dotted, Kind: "wedge"},
		{Model: dotted, Kind: "maze", Seed: 3},
		{Model: dotted, Kind: "drawing", Objects: triangle},
		{Model: dotted, Kind: "upload", Upload: imageID, Style: "drawing"},
		{Model: dotted, Kind: "upload", Upload: maskID, Style: "mask"},
		{Model: dotless, Kind: "planko", Seed: 2},
		{Model: dotless, Kind: "upload", Upload: imageID, Style: "unchanged"},
	} {
		if v := postRequest[sceneResponse](b, "scene", q); q.Dots == nil {
			q.Dots = v.Dots
		}
		response, file := postRequest[trialResponse](b, "trial", q), postRequest[saveResponse](b, "save", q)
		if run := b.runExperiment(file.Path); run.Xi != response.Xi || run.Choice != response.Choice {
			t.Errorf("the page has ξ = %v and choice %d, and the run %v and %d, of\n%s", response.Xi, response.Choice, run.Xi, run.Choice, file.Text)
		}
		if len(response.Mean.Levels) != 5*30*30 || seen[response.Xi] {
			t.Errorf("%s: %d levels of activity, and ξ = %v, after %v", q.Kind, len(response.Mean.Levels), response.Xi, seen)
		}
		seen[response.Xi] = true
	}
}

// The hGRU's receptive field grows by a bounded amount per step, so the state in the far corner must equal the baseline.
func TestBaselineDifferenceIsLocalToDots(t *testing.T) {
	path := saveTinyModel(t, true)
	b := newTestServer(t, Options{Models: []string{path}})
	for seed := range uint32(2) { // the second scene must not get the first one's baseline
		difference := postRequest[trialResponse](b, "trial", sceneRequest{Model: path, Kind: "maze", Seed: seed, Dots: [][2]int{{9, 9}, {15, 9}}}).Difference
		last := difference.Levels[4*30*30:]
		if near, far := slices.Max(last[:5*30]), slices.Max(last[20*30:]); near < 128 || far != 0 {
			t.Errorf("seed %d: the level is %d near the dots, and %d outside their receptive fields", seed, near, far)
		}
	}
}

func TestSaveDoesNotOverwrite(t *testing.T) {
	b := newTestServer(t, Options{})
	existingPath := filepath.Join(b.outputDirectory, "scene-1.yaml")
	if err := os.WriteFile(existingPath, []byte("mine"), 0o666); err != nil {
		t.Fatal(err)
	}
	file := postRequest[saveResponse](b, "save", sceneRequest{Model: "grouping", Kind: "wedge", Dots: [][2]int{{70, 70}, {90, 75}}})
	if filepath.Base(file.Path) != "scene-2.yaml" || string(must.Get(os.ReadFile(existingPath))) != "mine" {
		t.Errorf("saved as %s, and scene-1.yaml has %q", file.Path, must.Get(os.ReadFile(existingPath)))
	}
}

func TestMapIsCoarseToFineAndMatchesMapCommand(t *testing.T) {
	path := saveTinyModel(t, true)
	b := newTestServer(t, Options{Models: []string{path}})
	messages := json.NewDecoder(b.serveRequest(newPostRequest("map", sceneRequest{Model: path, Kind: "wedge", Dots: [][2]int{{80, 75}, {0, 0}}})).Body)
	var plan mapPlan
	if err := messages.Decode(&plan); err != nil {
		t.Fatal(err)
	}
	for _, cue := range plan.Cues[:16] {
		if cue[0]%40 != 2 || cue[1]%40 != 2 {
			t.Errorf("the cue %v is among the first 16, but not on the grid of 40 units", cue)
		}
	}
	xi := map[[2]int]float64{}
	for part := (mapBatchResponse{}); messages.Decode(&part) == nil; {
		for _, v := range part.Xi {
			xi[plan.Cues[len(xi)]] = v
		}
	}
	options := experiments.MapOptions{Source: "wedge", Fix: &[2]int{80, 75}, Step: 5, Model: path, Out: t.TempDir(), Set: []string{"figures=[]"}}
	expected := must.Get(b.lab.Map(t.Context(), options)).Trials
	x, y := must.Get(expected.Floats("cue_x")), must.Get(expected.Floats("cue_y"))
	for row, v := range must.Get(expected.Floats("xi")) {
		if got := xi[[2]int{int(x[row]), int(y[row])}]; got != v {
			t.Fatalf("at (%v, %v) ξ is %v; xilab map has %v", x[row], y[row], got, v)
		}
	}
}

// cancelingRecorder cancels the request's context after a given number of messages.
type cancelingRecorder struct {
	*httptest.ResponseRecorder
	remainingCount int
	cancel         context.CancelFunc
}

func (l *cancelingRecorder) Flush() {
	if l.remainingCount--; l.remainingCount == 0 {
		l.cancel()
	}
}

func TestCanceledRequestStops(t *testing.T) {
	path := saveTinyModel(t, true)
	b, q := newTestServer(t, Options{Models: []string{path}}), sceneRequest{Model: path, Kind: "wedge", Dots: [][2]int{{80, 75}, {90, 75}}}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	w := &cancelingRecorder{httptest.NewRecorder(), 3, cancel}
	b.ServeHTTP(w, newPostRequest("map", q).WithContext(ctx))
	if got := strings.Count(w.Body.String(), `"xi"`); got != 2 {
		t.Errorf("the map sent %d batches; expected 2", got)
	}
	if w := b.serveRequest(newPostRequest("trial", q).WithContext(ctx)); !strings.Contains(w.Body.String(), "canceled") {
		t.Errorf("a canceled trial gave %.80s", w.Body)
	}
}

func TestForeignHostAndOriginAreRejected(t *testing.T) {
	b := newTestServer(t, Options{})
	for _, c := range []struct {
		host, origin string
		expected     int
	}{
		{"127.0.0.1:8000", "", http.StatusOK},
		{"localhost:9000", "http://localhost:9000", http.StatusOK},
		{"site.example:8000", "http://site.example:8000", http.StatusForbidden},
		{"localhost.site.example", "", http.StatusForbidden},
		{"127.0.0.1:8000", "http://site.example", http.StatusForbidden},
		{"127.0.0.1:8000", "http://127.0.0.1:8001", http.StatusForbidden},
		{"127.0.0.1:8000", "null", http.StatusForbidden},
	} {
		for _, r := range []*http.Request{httptest.NewRequest(http.MethodGet, "/", nil), newPostRequest("upload", encodeOutlinePNG(20))} {
			if r.Host = c.host; c.origin != "" {
				r.Header.Set("Origin", c.origin)
			}
			if got := b.serveRequest(r).Code; got != c.expected {
				t.Errorf("%s with Host %q and Origin %q: status %d; expected %d", r.Method, c.host, c.origin, got, c.expected)
			}
		}
	}
}

func TestInvalidRequestErrors(t *testing.T) {
	b := newTestServer(t, Options{})
	existing, dots := must.Write(t, "ring.png", encodeOutlinePNG(100)), [][2]int{{70, 70}, {90, 75}}
	oversized := encodeOutlinePNG(20) // the header is edited to claim 6,000 x 6,000 px
	binary.BigEndian.PutUint64(oversized[16:], 6000<<32|6000)
	binary.BigEndian.PutUint32(oversized[29:], crc32.ChecksumIEEE(oversized[12:29]))
	speckled := image.NewRGBA(image.Rect(0, 0, 40, 40))
	for i := range 1600 {
		speckled.SetRGBA(i%40, i/40, color.RGBA{R: uint8(i), G: uint8(i >> 8), A: 255})
	}
	relativePath := strings.TrimSuffix(must.Get(filepath.Rel(b.uploads.dir, existing)), ".png")
	speckledID := postRequest[uploadResponse](b, "upload", encodePNG(speckled)).Upload
	for _, c := range []struct {
		path     string
		body     any
		expected string
	}{
		{"upload", oversized, "6000 x 6000 px; the limit is 25 million"},
		{"upload", make([]byte, maxUploadBytes+1), "over the limit of 16384 kB"},
		{"upload", encodeOutlinePNG(100)[:90], "the upload cannot be read as an image"},
		{"trial", bytes.Repeat([]byte(" "), maxRequestBytes+1), "over the limit of 256 kB"},
		{"trial", sceneRequest{Model: saveTinyModel(t, true), Kind: "wedge", Dots: dots}, "unknown model"},
		{"trial", sceneRequest{Model: "grouping", Kind: "upload", Style: "drawing", Upload: existing, Dots: dots}, "no such upload"},
		{"trial", sceneRequest{Model: "grouping", Kind: "upload", Style: "drawing", Upload: relativePath, Dots: dots}, "no such upload"},
		{"trial", map[string]string{"model": "grouping", "kind": "upload", "file": existing}, "unknown field"},
		{"scene", sceneRequest{Model: "grouping", Kind: "upload", Style: "drawing", Upload: speckledID}, "choose another image type"},
		{"scene", sceneRequest{Model: "grouping", Kind: "upload", Style: "mask", Upload: speckledID}, "the upload has over"},
		{"trial", sceneRequest{Model: "grouping", Kind: "mase", Dots: dots}, "maze"},
		{"scene", sceneRequest{Model: "grouping", Kind: "planko"}, "needs dots"},
		{"trial", sceneRequest{Model: "grouping", Kind: "wedge", Dots: dots[:1]}, "needs 2 dots"},
		{"trial", sceneRequest{Model: "grouping", Kind: "shapes", Dots: [][2]int{{70, 70}, {150, 3}}}, "the cue [150 3]"},
		{"map", sceneRequest{Model: "grouping", Kind: "wedge", Dots: [][2]int{{math.MinInt32, 70}, {3, 3}}}, "off the scene"},
		{"save", sceneRequest{Model: "grouping", Kind: "drawing", Dots: dots, Objects: []outline.Polygon{{Points: [][]float64{{1, 1}}}}}, "3 points or more"},
	} {
		if w := b.serveRequest(newPostRequest(c.path, c.body)); w.Code < 400 || !strings.Contains(w.Body.String(), c.expected) {
			t.Errorf("%s: %d %.200s; expected %q", c.path, w.Code, w.Body, c.expected)
		}
	}
}

func FuzzRequest(f *testing.F) {
	validSeeds := []string{
		`{"kind":"maze","seed":1,"dots":[[9,9],[15,9]]}`,
		`{"kind":"drawing","objects":[{"points":[[1,1],[90,5],[9,90]]}],"dots":[[9,9],[149,0]]}`,
	}
	for _, seed := range validSeeds {
		f.Add(seed)
	}
	path := saveTinyModel(f, true)
	e := must.Get(New(f.Context(), experiments.Lab{Threads: 1}, Options{Models: []string{path}}))
	defer e.Close()
	f.Fuzz(func(t *testing.T, text string) {
		body := strings.Replace(text, "{", fmt.Sprintf(`{"model":%s,`, must.Get(json.Marshal(path))), 1)
		w := httptest.NewRecorder()
		e.ServeHTTP(w, newPostRequest("trial", []byte(body)))
		succeeded, hasError := w.Code == http.StatusOK, strings.HasPrefix(w.Body.String(), `{"error"`)
		if !json.Valid(w.Body.Bytes()) || succeeded == hasError || !succeeded && slices.Contains(validSeeds, text) {
			t.Errorf("status %d: %.200s", w.Code, w.Body)
		}
	})
}

func TestUploadCountIsBounded(t *testing.T) {
	b := newTestServer(t, Options{})
	for range maxUploads + 2 {
		postRequest[uploadResponse](b, "upload", encodeOutlinePNG(10))
	}
	if n := len(must.Get(os.ReadDir(b.uploads.dir))); n != maxUploads {
		t.Errorf("%d uploads are kept; expected %d", n, maxUploads)
	}
}

// BenchmarkTrial times the request that follows the move of a dot, on one thread.
func BenchmarkTrial(b *testing.B) {
	e := must.Get(New(b.Context(), experiments.Lab{Threads: 1}, Options{}))
	defer e.Close()
	for b.Loop() {
		w := httptest.NewRecorder()
		e.ServeHTTP(w, newPostRequest("trial", sceneRequest{Model: "grouping", Kind: "shapes", Seed: 1, Dots: [][2]int{{70, 70}, {90, 75}}}))
		if w.Code != http.StatusOK {
			b.Fatal(w.Body)
		}
	}
}
