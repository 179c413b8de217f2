// Package outfile creates output files without destroying what is already there.
package outfile

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
)

// A File is an output that is not yet meant to stay. Call Keep or Discard.
type File struct {
	*os.File
	Path string // as the user knows it

	replaces string // the file that Keep puts this one in place of
	made     bool   // by us, and not yet kept
}

// Create makes a new file. It fails if the path exists, unless overwrite is
// set; even then the old file stays until Keep, and must not be one of the
// command's inputs. Devices and pipes are just opened.
func Create(path string, overwrite bool, inputs ...string) (*File, error) {
	f := &File{Path: path, made: true}
	name, flags := path, os.O_WRONLY|os.O_CREATE|os.O_EXCL
	switch existing, err := os.Stat(path); {
	case err != nil:
	case existing.IsDir():
		return nil, fmt.Errorf("cannot write %s: it is a folder", path)
	case !existing.Mode().IsRegular():
		f.made, flags = false, os.O_WRONLY
	case slices.ContainsFunc(inputs, func(input string) bool { return isFile(input, existing) }):
		return nil, fmt.Errorf("cannot write %s: it is this command's input", path)
	case overwrite:
		if f.replaces, err = filepath.EvalSymlinks(path); err != nil {
			return nil, err
		}
		name = filepath.Join(filepath.Dir(f.replaces), fmt.Sprintf(".roclens-%x", rand.Uint64()))
	}
	var err error
	f.File, err = os.OpenFile(name, flags, 0o666)
	switch {
	case errors.Is(err, fs.ErrExist):
		return nil, fmt.Errorf("%s: %w; choose another name, or replace it with --force", path, fs.ErrExist)
	case err != nil:
		return nil, fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	return f, nil
}

func isFile(path string, file fs.FileInfo) bool {
	info, err := os.Stat(path)
	return err == nil && os.SameFile(info, file)
}

// CreateNumbered makes stem+extension or, if that exists, the first of stem.2, stem.3… that does not.
func CreateNumbered(stem, extension string) (*File, error) {
	path := stem + extension
	for n := 2; ; n++ {
		if _, err := os.Lstat(path); err != nil {
			if f, err := Create(path, false); !errors.Is(err, fs.ErrExist) {
				return f, err
			}
		}
		path = fmt.Sprintf("%s.%d%s", stem, n, extension)
	}
}

// Keep puts the file in its place for good. It stays open.
func (f *File) Keep() error {
	if f.replaces != "" {
		if err := os.Rename(f.Name(), f.replaces); err != nil {
			return err
		}
	}
	f.made = false
	return nil
}

// Discard closes the file and, unless it was kept, removes it.
func (f *File) Discard() {
	_ = f.Close()
	if f.made {
		_ = os.Remove(f.Name())
	}
}
