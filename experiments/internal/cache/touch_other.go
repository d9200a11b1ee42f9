//go:build !unix

package cache

import (
	"os"
	"time"
)

// touch sets the file's modification time to now. On failure, the file is merely pruned sooner.
func touch(path string) { _ = os.Chtimes(path, time.Now(), time.Now()) }
