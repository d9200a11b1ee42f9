package cache

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"xilab/experiments/internal/filelock"
)

// cacheFilePattern matches the files that this package writes, and captures the stage, the two parts of the hash, and the suffix. A partial file
// left by a crash has neither the second part nor a suffix.
var cacheFilePattern = regexp.MustCompile(`^([a-z]+)/([0-9a-f]{2})/(?:([0-9a-f]{62})(\.entry|\.safetensors|\.checkpoint|\.log)|\.partial-[A-Z2-7]{26})$`)

// An Item is the set of files of one key, or a single partial file.
type Item struct {
	Key       // Hash is empty for a partial file
	Suffixes  []string
	ByteCount int64
	LastUsed  time.Time // when it was last read or written

	paths []string
}

// List returns the items of stages, least recently used first, and the total size of all other files. It does not follow symlinks.
func (c Cache) List(stages []string) (items []*Item, otherBytes int64, err error) {
	byKey := map[Key]*Item{}
	err = fs.WalkDir(os.DirFS(c.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		if errors.Is(err, fs.ErrNotExist) { // the cache does not exist yet, or a run has just renamed the file
			return nil
		} else if err != nil || !info.Mode().IsRegular() {
			return err
		}
		parts := cacheFilePattern.FindStringSubmatch(name)
		if parts == nil || !slices.Contains(stages, parts[1]) {
			otherBytes += info.Size()
			return nil
		}
		key := Key{Stage: parts[1]}
		if parts[3] != "" {
			key.Hash = parts[2] + parts[3]
		}
		if key.Hash == "" || byKey[key] == nil {
			byKey[key] = &Item{Key: key}
			items = append(items, byKey[key])
		}
		item := byKey[key]
		item.Suffixes = append(item.Suffixes, parts[4])
		item.paths = append(item.paths, filepath.Join(c.Dir, name))
		item.ByteCount += info.Size()
		if info.ModTime().After(item.LastUsed) {
			item.LastUsed = info.ModTime()
		}
		return nil
	})
	slices.SortStableFunc(items, func(a, b *Item) int { return a.LastUsed.Compare(b.LastUsed) })
	return items, otherBytes, err
}

// Remove deletes item unless it is in use: locked, used at or after busySince, or used since it was listed. With dryRun, it only reports
// whether it would.
func (c Cache) Remove(item *Item, busySince time.Time, dryRun bool) (removed bool, err error) {
	if !busySince.IsZero() && !item.LastUsed.Before(busySince) {
		return false, nil
	}
	if item.Hash != "" && fileExists(c.lockPath(item.Hash)) {
		itemLock, err := filelock.TryAcquire(c.lockPath(item.Hash))
		if itemLock == nil {
			return false, err
		}
		defer itemLock.Release()
	}
	for _, path := range item.paths {
		if info, err := os.Lstat(path); err == nil && info.ModTime().After(item.LastUsed) {
			return false, nil
		}
	}
	for i := 0; i < len(item.paths) && !dryRun; i++ {
		if err := os.Remove(item.paths[i]); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return false, err
		}
	}
	return true, nil
}
