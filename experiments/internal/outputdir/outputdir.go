// Package outputdir writes result files into a directory that may also hold previous results and the user's own files. A manifest lists the
// files written, and only those are ever replaced or removed.
package outputdir

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"xilab/experiments/internal/cache"
	"xilab/experiments/internal/filelock"
	"xilab/internal/atomicfile"
	"xilab/internal/interrupt"
)

// FormatVersion is the version of the directory layout.
const FormatVersion = 1

// A Directory is the output directory for one kind of result.
type Directory struct {
	Path         string
	ManifestName string // the manifest's file name; results with different manifests can share a directory
}

type manifest struct {
	Format     int               `json:"xilab_format"`
	Provenance any               `json:"provenance,omitempty"`
	Files      map[string]string `json:"files"` // SHA-256 by name
	// Pending is set while files are being renamed into the directory, so that after a crash the manifest lists both the previous and the new
	// files.
	Pending map[string]string `json:"pending,omitempty"`
}

func (f Directory) getPath(name string) string {
	return filepath.Join(f.Path, filepath.FromSlash(name))
}

// Check returns an error if Write could not write files with these names. It changes nothing.
func (f Directory) Check(names ...string) error {
	if _, err := f.readManifest(names); err != nil {
		return err
	}
	return f.checkWritable(names)
}

// CheckInputsNotOverwritten returns an error if one of names is the same file as one of the paths in inputs.
func (f Directory) CheckInputsNotOverwritten(inputs []string, names ...string) error {
	var inputInfos []fs.FileInfo
	for _, input := range inputs {
		if info, err := os.Stat(input); err == nil {
			inputInfos = append(inputInfos, info)
		}
	}
	for _, name := range names {
		previous, err := os.Stat(f.getPath(name))
		if err == nil && slices.ContainsFunc(inputInfos, func(input fs.FileInfo) bool { return os.SameFile(previous, input) }) {
			return fmt.Errorf("the results would replace %s, which they are made from; choose another directory with --out", f.getPath(name))
		}
	}
	return nil
}

// checkWritable tries to write in each directory that names need, or in its nearest existing ancestor.
func (f Directory) checkWritable(names []string) error {
	dirs := map[string]bool{filepath.Clean(f.Path): true}
	for _, name := range names {
		dirs[filepath.Dir(f.getPath(name))] = true
	}
	for _, dir := range slices.Sorted(maps.Keys(dirs)) {
		existing := dir
		for !fileExists(existing) && existing != filepath.Dir(existing) {
			existing = filepath.Dir(existing)
		}
		temporary, err := os.MkdirTemp(existing, ".partial-")
		if err == nil {
			err = os.Remove(temporary)
		}
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			return fmt.Errorf("cannot write in %s: %w; choose another directory with --out", dir, pathErr.Err)
		}
	}
	return nil
}

func fileExists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// readManifest returns the previous manifest, or an error if one of names is an existing file that it does not list.
func (f Directory) readManifest(names []string) (manifest, error) {
	conflictError := func(name string) error {
		return fmt.Errorf("%s is in the way, and xilab did not write it; move it or choose another directory with --out", f.getPath(name))
	}
	var m manifest
	text, err := os.ReadFile(f.getPath(f.ManifestName))
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return m, fmt.Errorf("cannot use %s as an output directory: %w", f.Path, err)
	case json.Unmarshal(text, &m) != nil || m.Format == 0:
		return m, conflictError(f.ManifestName)
	case m.Format > FormatVersion:
		return m, fmt.Errorf("%s has format %d, from a later xilab than this one (format %d); choose another directory with --out", f.Path, m.Format, FormatVersion)
	}
	for _, name := range names {
		if m.Files[name] == "" && m.Pending[name] == "" && fileExists(f.getPath(name)) {
			return m, conflictError(name)
		}
	}
	return m, nil
}

// Write replaces the previous results with files, whose names use slashes. All files are staged before any is renamed, so a full disk
// leaves the previous results intact. Previous results that the user has edited are renamed, and their new paths are returned. Concurrent
// writers are serialized by a lock.
func (f Directory) Write(files map[string][]byte, provenance any) (backupPaths []string, err error) {
	names := slices.Sorted(maps.Keys(files))
	staging := f.getPath(".partial-" + f.ManifestName)
	writeLock, err := filelock.Acquire(context.Background(), staging+".lock", func() {}) // blocks only for the duration of another Write
	if err != nil && !errors.Is(err, errors.ErrUnsupported) {
		return nil, err
	}
	defer interrupt.DelayExit()()
	defer writeLock.Remove()
	previous, err := f.readManifest(names)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(f.checkWritable(names), os.RemoveAll(staging)); err != nil { // a crash may have left the staging directory
		return nil, err
	}
	defer os.RemoveAll(staging)
	hashes := map[string]string{}
	for name, data := range files {
		if err := atomicfile.Write(filepath.Join(staging, name), data); err != nil {
			return nil, err
		}
		hashes[name] = cache.Hash(data)
	}

	intact, edited := f.classifyFiles(previous)
	pendingManifest, finalManifest := filepath.Join(staging, ".during"), filepath.Join(staging, ".after")
	err = cmp.Or(manifest{Files: intact, Pending: hashes}.save(pendingManifest), manifest{Provenance: provenance, Files: hashes}.save(finalManifest))
	if err != nil {
		return nil, err
	}
	for _, name := range edited {
		path, err := backUpEditedFile(f.getPath(name))
		if err != nil {
			return backupPaths, err
		}
		backupPaths = append(backupPaths, path)
	}
	if err := os.Rename(pendingManifest, f.getPath(f.ManifestName)); err != nil {
		return backupPaths, err
	}
	for _, name := range names {
		if err := os.MkdirAll(filepath.Dir(f.getPath(name)), 0o777); err != nil {
			return backupPaths, err
		}
		if err := os.Rename(filepath.Join(staging, name), f.getPath(name)); err != nil {
			return backupPaths, err
		}
	}
	for name := range intact {
		if hashes[name] == "" {
			if err := os.Remove(f.getPath(name)); err != nil {
				return backupPaths, err
			}
		}
	}
	return backupPaths, os.Rename(finalManifest, f.getPath(f.ManifestName))
}

// classifyFiles partitions the existing files of m by whether their hashes still match it.
func (f Directory) classifyFiles(m manifest) (intact map[string]string, edited []string) {
	intact = map[string]string{}
	names := slices.AppendSeq(slices.Collect(maps.Keys(m.Files)), maps.Keys(m.Pending))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if !filepath.IsLocal(name) || !fileExists(f.getPath(name)) {
			continue
		}
		if hash, err := cache.HashFile(f.getPath(name)); err == nil && (hash == m.Files[name] || hash == m.Pending[name]) {
			intact[name] = hash
		} else {
			edited = append(edited, name)
		}
	}
	return intact, edited
}

// backUpEditedFile renames trials.csv to trials.edited-N.csv, with the lowest unused N, and returns the new path.
func backUpEditedFile(path string) (string, error) {
	extension := filepath.Ext(path)
	for i := 1; ; i++ {
		if backupPath := fmt.Sprintf("%s.edited-%d%s", strings.TrimSuffix(path, extension), i, extension); !fileExists(backupPath) {
			return backupPath, os.Rename(path, backupPath)
		}
	}
}

func (m manifest) save(path string) error {
	m.Format = FormatVersion
	text, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.Write(path, append(text, '\n'))
}
