package outline

import (
	"encoding/json"
	"fmt"
	"os"

	"xilab/stimuli"
	"xilab/stimuli/internal/fifo"
)

// getFileKey returns a cache key that changes when the file at path does.
func getFileKey(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	return fmt.Sprint(path, " ", info.Size(), " ", info.ModTime().UnixNano()), nil
}

// singleFileScenes lets a program build many designs from one image without reading it again, as the explorer does whenever a dot moves.
var singleFileScenes = fifo.NewCache[string, *stimuli.Scene]()

// cacheSingleFileScene returns readScene(), which is cached by settings and by the file at path unless path is empty.
func cacheSingleFileScene(settings stimuli.Source, path string, readScene func() (*stimuli.Scene, error)) (*stimuli.Scene, error) {
	if path == "" {
		return readScene()
	}
	key, err := getFileKey(path)
	if err != nil {
		return nil, err
	}
	fields, err := json.Marshal(settings)
	if err != nil {
		return nil, err
	}
	return singleFileScenes.Get(fmt.Sprintf("%s %T%s", key, settings, fields), readScene)
}
