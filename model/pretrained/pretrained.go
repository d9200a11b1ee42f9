// Package pretrained opens trained models by name: those bundled in the binary, and the authors', which it downloads.
package pretrained

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"xilab/internal/atomicfile"
	"xilab/internal/suggest"
	"xilab/model"
	"xilab/model/bundled"
)

// Entry describes a pretrained model that can be opened by name.
type Entry struct {
	Name, About string
	Bundled     bool // embedded in the binary; other models are downloaded on first use
	SeedCount   int  // of a bundled model, which was trained from each of the seeds 1 to SeedCount

	path, sha256 string // of the file in the authors' repository
	options      model.PyTorchOptions
}

// authorsRepository is the base URL of the authors' files, pinned to the commit that the reference results come from.
const authorsRepository = "https://raw.githubusercontent.com/serre-lab/rnn_rts/bc0283434ee814936a26e2668909bd0310b74003/"

// List returns the pretrained models.
func List() []Entry {
	return []Entry{
		{Name: "grouping", About: "Are two dots on one object? Trained on procedural outlines.", Bundled: true, SeedCount: 5},
		{Name: "grouping-multiscale", About: "The same task, with four coupled hGRUs at halving resolutions.", Bundled: true, SeedCount: 1},
		{Name: "mazes", About: "Does a path join two cues? Trained on 21 x 21 mazes.", Bundled: true, SeedCount: 3},
		{Name: "planko", About: "In which basket will the ball land? Trained on simulated boards.", Bundled: true, SeedCount: 1},
		{Name: "curves", About: "Are two dots on one curve? Trained on random solid curves.", Bundled: true, SeedCount: 1},
		{
			Name: "paper-grouping", About: "The authors' grouping model, trained on COCO outlines.",
			path:    "results/hgru_grouping/saved_models/model_acc_9757_epoch_24_checkpoint.pth.tar",
			sha256:  "dbeb0e1d340ff55bec58a8a30b8f4dd63bd5300e78a38a2fb2c640506f0052c6",
			options: model.PyTorchOptions{Model: "hgru", Activation: "softplus", Steps: 40, Size: 150},
		},
		{
			Name: "paper-mazes", About: "The authors' maze model.",
			path:    "results/hgru_mazes/saved_models/model_acc_9820_epoch_51_checkpoint.pth.tar",
			sha256:  "974dffa41c2f832fb0d9bbc511e7c4778e8ebc7604c36347bc4a58246d55e7c4",
			options: model.PyTorchOptions{Model: "hgru", Activation: "softplus", Steps: 80, Size: 144},
		},
	}
}

// GetSeedName returns the name of the bundled model e as trained from seed: NAME for seed 1, and otherwise NAME-seedN.
func (e Entry) GetSeedName(seed int) string {
	if seed == 1 {
		return e.Name
	}
	return fmt.Sprintf("%s-seed%d", e.Name, seed)
}

// Find returns the pretrained model with the given name, which may be that of a further seed.
func Find(name string) (Entry, bool) {
	for _, e := range List() {
		if e.Name == name {
			return e, true
		}
		for seed := 2; seed <= e.SeedCount; seed++ {
			if e.GetSeedName(seed) == name {
				return Entry{Name: name, About: e.About, Bundled: true, SeedCount: 1}, true
			}
		}
	}
	return Entry{}, false
}

// Open returns the pretrained model named nameOrPath, or else loads the file at that path. Downloads are stored in cacheDirectory.
func Open(ctx context.Context, nameOrPath, cacheDirectory string) (*model.Model, error) {
	switch e, found := Find(nameOrPath); {
	case found && e.Bundled:
		data, err := bundled.Files.ReadFile(e.Name + ".safetensors")
		if err != nil {
			return nil, err
		}
		return model.Decode(data)
	case found:
		return e.openRemote(ctx, defaultDownloader, authorsRepository, cacheDirectory)
	}
	m, err := model.Load(nameOrPath)
	if errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(nameOrPath, `./\`) {
		var names []string
		for _, e := range List() {
			for seed := range max(e.SeedCount, 1) {
				names = append(names, e.GetSeedName(seed+1))
			}
		}
		return nil, suggest.NewUnknownError("model", nameOrPath, names)
	}
	return m, err
}

// openRemote opens one of the authors' models. It downloads the file from baseURL unless cacheDirectory has a copy with the expected checksum.
func (e Entry) openRemote(ctx context.Context, d downloader, baseURL, cacheDirectory string) (*model.Model, error) {
	cachePath := filepath.Join(cacheDirectory, path.Base(e.path))
	data, err := os.ReadFile(cachePath)
	if err != nil || e.verifyChecksum(data) != nil {
		if data, err = d.download(ctx, baseURL+e.path, e.verifyChecksum); err != nil {
			return nil, fmt.Errorf("cannot download %s: %w\nWith a local copy of github.com/serre-lab/rnn_rts, use --model COPY/%s, or put that file at %s",
				e.Name, err, e.path, cachePath)
		}
		if err := atomicfile.Write(cachePath, data); err != nil {
			return nil, err
		}
	}
	return model.DecodePyTorch(data, e.options)
}

func (e Entry) verifyChecksum(data []byte) error {
	if actual := fmt.Sprintf("%x", sha256.Sum256(data)); actual != e.sha256 {
		return fmt.Errorf("the file's sha256 is %s; expected %s", actual, e.sha256)
	}
	return nil
}
