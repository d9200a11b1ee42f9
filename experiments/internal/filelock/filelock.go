// Package filelock provides exclusive file locks between processes, including those on hosts that share a file system. The operating system
// releases a lock when its process exits.
package filelock

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// The retry interval doubles, so that hundreds of waiting tasks do not overload a file server.
const minRetryInterval, maxRetryInterval = 10 * time.Millisecond, 2 * time.Second

// A Lock is an acquired file lock. The methods of a nil Lock do nothing.
type Lock struct{ file *flock.Flock }

// TryAcquire acquires the lock at path without blocking, and creates its file and directory if necessary. It returns nil if the lock is held
// elsewhere. If the file system has no locks, the error wraps errors.ErrUnsupported.
func TryAcquire(path string) (*Lock, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	// NFS grants an exclusive lock only on a file that is open for writing. The umask determines which other users can lock it.
	file := flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
	acquired, err := file.TryLock()
	switch {
	case errors.Is(err, syscall.ENOLCK), errors.Is(err, errors.ErrUnsupported):
		return nil, fmt.Errorf("the file system of %s has no locks (%w)", filepath.Dir(path), errors.ErrUnsupported)
	case errors.Is(err, syscall.ESTALE): // another host has just called Remove
		return nil, nil
	case !acquired:
		return nil, err
	}
	l := &Lock{file}
	lockedInfo, statErr := file.Stat()
	if pathInfo, err := os.Stat(path); statErr != nil || err != nil || !os.SameFile(lockedInfo, pathInfo) { // removed since it was opened
		l.Release()
		return nil, nil
	}
	return l, nil
}

// Acquire calls TryAcquire until it succeeds or ctx is canceled. If the first attempt fails, it calls onWait once.
func Acquire(ctx context.Context, path string, onWait func()) (*Lock, error) {
	for interval := minRetryInterval; ; interval = min(2*interval, maxRetryInterval) {
		if l, err := TryAcquire(path); l != nil || err != nil {
			return l, err
		}
		if interval == minRetryInterval {
			onWait()
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(interval):
		}
	}
}

// Release releases the lock and keeps its empty file.
func (l *Lock) Release() {
	if l != nil {
		_ = l.file.Unlock() // on failure, it is released when the process exits
	}
}

// Remove releases the lock and deletes its file.
func (l *Lock) Remove() {
	if l == nil {
		return
	}
	err := os.Remove(l.file.Path())
	if l.Release(); err != nil {
		_ = os.Remove(l.file.Path()) // Windows cannot delete an open file
	}
}
