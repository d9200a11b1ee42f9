package cache

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"xilab/experiments/internal/filelock"
)

// locksDirectory holds the empty lock files. They are never removed, because on NFS another host may be about to lock one.
const locksDirectory = "locks"

// runLockPrefix starts the name of the lock that a run holds while it uses the cache. The file's modification time is the run's start
// time.
const runLockPrefix = "run-"

func (c Cache) lockPath(name string) string { return filepath.Join(c.Dir, locksDirectory, name) }

// Lock acquires the exclusive lock on k. If it must wait, it first calls onWait.
func (c Cache) Lock(ctx context.Context, k Key, onWait func()) (*filelock.Lock, error) {
	return filelock.Acquire(ctx, c.lockPath(k.Hash), onWait)
}

// Refresh makes entries that other hosts have just stored under k visible. NFS caches a negative lookup for up to a minute, unless the
// parent directory is opened.
func (c Cache) Refresh(k Key) {
	for _, dir := range []string{c.Dir, filepath.Join(c.Dir, k.Stage), filepath.Dir(c.Path(k, ""))} {
		if f, err := os.Open(dir); err == nil {
			f.Close()
		}
	}
}

// ProtectEntries protects every entry that is read or stored from now on against Remove, until release is called.
func (c Cache) ProtectEntries() (release func()) {
	for lockIndex := 0; ; lockIndex++ {
		path := c.lockPath(fmt.Sprint(runLockPrefix, lockIndex))
		switch runLock, err := filelock.TryAcquire(path); {
		case runLock != nil:
			touch(path)
			return runLock.Release
		case errors.Is(err, fs.ErrPermission) && fileExists(path): // owned by another user
		case err != nil:
			return func() {} // a read-only cache needs no lock, and Put reports the error
		}
	}
}

func fileExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// FindOldestRunStart returns the start time of the oldest run that is using the cache, or the zero time if there is none.
func (c Cache) FindOldestRunStart() (since time.Time, err error) {
	locks, err := os.ReadDir(c.lockPath(""))
	if errors.Is(err, fs.ErrNotExist) {
		return since, nil
	}
	for _, entry := range locks {
		if !strings.HasPrefix(entry.Name(), runLockPrefix) {
			continue
		}
		runLock, err := filelock.TryAcquire(c.lockPath(entry.Name()))
		if err != nil {
			return since, err
		} else if runLock != nil {
			runLock.Release()
			continue
		}
		info, err := entry.Info()
		if err != nil {
			return since, err
		}
		if since.IsZero() || info.ModTime().Before(since) {
			since = info.ModTime()
		}
	}
	return since, err
}
