//go:build unix

package cache

import "golang.org/x/sys/unix"

// touch sets the file's modification time to now. With nil times, Utimes uses the file server's clock and does not require ownership. On
// failure, the file is merely pruned sooner.
func touch(path string) { _ = unix.Utimes(path, nil) }
