package outfile

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
)

// A Set is the files of one output. None gets its name before all are written. Call Discard when done with it.
type Set struct {
	Overwrite bool
	// Inputs are never replaced.
	Inputs []string
	Files  []*File

	folders []*Folder
}

// Create prepares a file, and makes its folder if need be.
func (s *Set) Create(path string) (*File, error) { return s.create(path, false) }

// CreateNamed is for a library that opens the file itself, at its Name.
func (s *Set) CreateNamed(path string) (*File, error) { return s.create(path, true) }

func (s *Set) create(path string, named bool) (*File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, (&File{Path: path}).Explain(err)
	}
	f := &File{Path: path, named: named}
	if err := f.prepare(s.Overwrite, s.Inputs); err != nil {
		return nil, err
	}
	if s.Files = append(s.Files, f); named && !f.isTemporary {
		return nil, fmt.Errorf("cannot write %s: this format needs a regular file", path)
	}
	return f, nil
}

// Move changes where the set's files will go, within their file system, and looks again at what they will replace.
func (s *Set) Move(to func(path string) string) error {
	for _, f := range s.folders {
		f.path = filepath.Clean(to(f.path))
	}
	for _, f := range s.Files {
		if f.source == "" { // a device or a pipe
			continue
		}
		if f.Path, f.replaces = to(f.Path), ""; s.Overwrite {
			f.replaces, _ = filepath.EvalSymlinks(f.Path) // it is empty if there is nothing there
		}
		if err := os.MkdirAll(filepath.Dir(f.Path), 0o777); err != nil {
			return f.Explain(err)
		}
	}
	return nil
}

// Keep names and closes the files.
func (s *Set) Keep() (err error) {
	for _, f := range s.folders {
		if err := f.keep(); err != nil {
			return f.Explain(err)
		}
	}
	for _, f := range s.Files {
		err = cmp.Or(err, f.Keep(), f.Explain(f.Close()))
	}
	return err
}

// Discard removes the files that were not kept.
func (s *Set) Discard() {
	for _, f := range s.folders {
		os.RemoveAll(f.Draft)
	}
	for _, f := range s.Files {
		f.Discard()
	}
}
