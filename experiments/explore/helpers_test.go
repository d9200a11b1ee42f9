package explore

import (
	"bytes"
	"encoding/json"
	"image"
	"image/draw"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"xilab/experiments"
	"xilab/internal/must"
	"xilab/model"
)

const baseURL = "http://127.0.0.1:8000"

// A testServer is an Explorer that is called directly, without a socket.
type testServer struct {
	*Explorer
	t   *testing.T
	lab experiments.Lab
}

func newTestServer(t *testing.T, o Options) testServer {
	lab := experiments.Lab{Cache: t.TempDir(), Threads: 1}
	o.OutputDirectory = t.TempDir()
	e := must.Get(New(t.Context(), lab, o))
	t.Cleanup(func() { _ = e.Close() })
	return testServer{e, t, lab}
}

// saveTinyModel saves an untrained model, and returns its path.
func saveTinyModel(t testing.TB, dots bool) string {
	m := must.Get(model.New(model.Architecture{Cell: "hgru", Channels: 2, Kernel: 3, Steps: 4, Classes: 2},
		model.Input{Height: 30, Width: 30, Copies: 1, Dots: dots}, model.InitPaper, 1))
	path := filepath.Join(t.TempDir(), "a #1 <model>.safetensors")
	if err := m.Save(path); err != nil {
		t.Fatal(err)
	}
	return path
}

func newPostRequest(path string, body any) *http.Request {
	data, raw := body.([]byte)
	if !raw {
		data = must.Get(json.Marshal(body))
	}
	return httptest.NewRequest(http.MethodPost, baseURL+"/api/"+path, bytes.NewReader(data))
}

func (b testServer) serveRequest(r *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	b.ServeHTTP(w, r)
	return w
}

// postRequest returns the first message of a request that must succeed.
func postRequest[T any](b testServer, path string, body any) (message T) {
	b.t.Helper()
	w := b.serveRequest(newPostRequest(path, body))
	if w.Code != http.StatusOK {
		b.t.Fatalf("%s: %d %s", path, w.Code, w.Body)
	}
	if err := json.NewDecoder(w.Body).Decode(&message); err != nil {
		b.t.Fatal(err)
	}
	return message
}

// runExperiment runs the saved scene at path as xilab run does, and returns its only trial.
func (b testServer) runExperiment(path string) model.Response {
	b.t.Helper()
	results, err := b.lab.Run(b.t.Context(), path, experiments.RunOptions{Out: b.t.TempDir(), Set: []string{"figures=[]"}})
	if err != nil {
		b.t.Fatalf("%v\n%s", err, must.Get(os.ReadFile(path)))
	}
	if results.Trials.Len() != 1 {
		b.t.Fatalf("%s gives %d trials", path, results.Trials.Len())
	}
	return model.Response{Xi: must.Get(results.Trials.Floats("xi"))[0], Choice: int(must.Get(results.Trials.Floats("choice"))[0])}
}

// encodeOutlinePNG returns a PNG file of a black square outline on white.
func encodeOutlinePNG(side int) []byte {
	img := image.NewGray(image.Rect(0, 0, side, side))
	draw.Draw(img, img.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(img, img.Rect.Inset(side/10), image.Black, image.Point{}, draw.Src)
	draw.Draw(img, img.Rect.Inset(side/10+side/100), image.White, image.Point{}, draw.Src)
	return encodePNG(img)
}

func encodePNG(img image.Image) []byte {
	var file bytes.Buffer
	if err := png.Encode(&file, img); err != nil {
		panic(err)
	}
	return file.Bytes()
}
