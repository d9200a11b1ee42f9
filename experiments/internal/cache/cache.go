// Package cache stores the results of completed stages, keyed by a hash of their inputs. Concurrent runs may share one cache.
package cache

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"xilab/internal/atomicfile"
)

// A Stage is a kind of cached computation. Increment Version whenever its results change.
type Stage struct {
	Name    string
	Version int
}

// A Key identifies one result of a stage.
type Key struct{ Stage, Hash string }

// Key hashes the stage's version and its inputs, which must encode as JSON.
func (s Stage) Key(inputs ...any) Key {
	text, err := json.Marshal(append([]any{s.Version}, inputs...))
	if err != nil {
		panic(err)
	}
	return Key{s.Name, Hash(text)}
}

// Hash returns the SHA-256 of data, in hexadecimal.
func Hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// HashFile returns the Hash of the contents of the file at path.
func HashFile(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	h := sha256.New()
	_, err = io.Copy(h, f)
	return hex.EncodeToString(h.Sum(nil)), err
}

// A Cache is a directory of results.
type Cache struct{ Dir string }

// Path returns the path of the file of k with the given suffix.
func (c Cache) Path(k Key, suffix string) string {
	return filepath.Join(c.Dir, k.Stage, k.Hash[:2], k.Hash[2:]+suffix)
}

// Put stores value under k as JSON, prefixed with a checksum.
func (c Cache) Put(k Key, value any) error {
	text, err := json.Marshal(value)
	if err == nil {
		err = atomicfile.Write(c.Path(k, ".entry"), append([]byte(Hash(text)), text...))
	}
	if err != nil {
		return fmt.Errorf("caching a result (XILAB_CACHE names the directory to use): %w", err)
	}
	return nil
}

// Get returns the value stored under k, and updates its last-use time. A corrupt entry is a cache miss.
func Get[T any](c Cache, k Key) (value T, ok bool) {
	const checksumLength = 2 * sha256.Size
	entry, err := os.ReadFile(c.Path(k, ".entry"))
	if err != nil || len(entry) < checksumLength || string(entry[:checksumLength]) != Hash(entry[checksumLength:]) {
		return value, false
	}
	touch(c.Path(k, ".entry"))
	err = json.Unmarshal(entry[checksumLength:], &value)
	return value, err == nil
}
