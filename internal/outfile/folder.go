package outfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// A Folder is a part of a Set that has more files than can be open at once.
type Folder struct {
	// Draft is the hidden folder to write them in. Keep moves them from there.
	Draft string

	path  string
	stale []string // the files of an older output
}

// CreateFolder prepares a folder of files whose names pass a test. If the folder has
// such files already, Keep removes them all; whatever else it has stays.
func (s *Set) CreateFolder(path string, owns func(name string) bool) (*Folder, error) {
	path = filepath.Clean(path)
	f := &Folder{path: path, Draft: hiddenName(path)}
	entries, err := os.ReadDir(path)
	if errors.Is(err, fs.ErrNotExist) {
		f.Draft, err = hiddenName(filepath.Dir(path)), nil
	}
	if err != nil {
		return nil, f.Explain(err)
	}
	for _, entry := range entries {
		if !owns(entry.Name()) {
			continue
		}
		old := &File{Path: filepath.Join(path, entry.Name())}
		if !s.Overwrite {
			return nil, old.Explain(fs.ErrExist)
		}
		if info, err := entry.Info(); err == nil && slices.ContainsFunc(s.Inputs, func(input string) bool { return isFile(input, info) }) {
			return nil, old.Explain(errIsInput)
		}
		f.stale = append(f.stale, old.Path)
	}
	s.folders = append(s.folders, f)
	return f, f.Explain(os.MkdirAll(f.Draft, 0o777))
}

// Explain words an error for the user, who does not know of the draft.
func (f *Folder) Explain(err error) error { return (&File{Path: f.path}).Explain(err) }

func (f *Folder) keep() error {
	if filepath.Dir(f.Draft) != f.path {
		return os.Rename(f.Draft, f.path)
	}
	for _, path := range f.stale {
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	entries, err := os.ReadDir(f.Draft)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := os.Rename(filepath.Join(f.Draft, entry.Name()), filepath.Join(f.path, entry.Name())); err != nil {
			return err
		}
	}
	return os.Remove(f.Draft)
}
