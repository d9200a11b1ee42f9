package explore

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"xilab/internal/imageio"
)

// Limits on uploads.
const (
	maxUploadBytes  = 16 << 20
	maxUploadPixels = 25_000_000
	maxUploads      = 32 // stored at a time; the oldest is removed first
)

// uploadStore holds the uploaded images, in files named by server-generated IDs.
type uploadStore struct {
	dir string

	mu  sync.Mutex // also serializes decoding, to bound memory use
	ids []string
}

// uploadResponse holds the ID of an upload.
type uploadResponse struct {
	Upload string `json:"upload"`
}

// handleUpload stores the image in the body of r.
func (u *uploadStore) handleUpload(r *http.Request, send messageSender) error {
	data, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	id := rand.Text()
	if err := saveImage(data, u.getPath(id)); err != nil {
		_ = os.Remove(u.getPath(id)) // on failure, Close removes it
		return redactUploadPath(err, u.getPath(id))
	}
	if u.ids = append(u.ids, id); len(u.ids) > maxUploads {
		_ = os.Remove(u.getPath(u.ids[0])) // on failure, Close removes it
		u.ids = u.ids[1:]
	}
	return send(uploadResponse{id})
}

// saveImage writes data to path unchanged, so that it keeps its bit depth and palette, and checks that it can be decoded.
func saveImage(data []byte, path string) error {
	if err := os.WriteFile(path, data, 0o600); err != nil {
		return err
	}
	size, err := imageio.ReadImageSize(path)
	if err != nil {
		return fmt.Errorf("%w; it may be a PNG, JPEG, GIF, BMP, TIFF or WebP file", err)
	}
	if size.X*size.Y > maxUploadPixels {
		return fmt.Errorf("the image is %d x %d px; the limit is %d million pixels", size.X, size.Y, maxUploadPixels/1_000_000)
	}
	_, err = imageio.ReadImage(path)
	return err
}

// redactUploadPath replaces path in the message of err, because the temporary path is meaningless to the user.
func redactUploadPath(err error, path string) error {
	if err == nil || path == "" || !strings.Contains(err.Error(), path) {
		return err
	}
	return errors.New(strings.ReplaceAll(err.Error(), path, "the upload"))
}

func (u *uploadStore) getPath(id string) string { return filepath.Join(u.dir, id) }

// findPath returns the path of the upload id. Only an ID that handleUpload generated becomes part of a path.
func (u *uploadStore) findPath(id string) (string, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if !slices.Contains(u.ids, id) {
		return "", errors.New("there is no such upload; choose the image again")
	}
	return u.getPath(id), nil
}
