package hostcode

import (
	"cmp"
	"encoding/hex"
	"hash/crc32"
	"path/filepath"
)

// findSeparate returns the debug file that was split off an image, from the places where debuggers look.
func findSeparate(m *image, root string) *image {
	root = cmp.Or(root, "/usr/lib/debug")
	var paths []string
	id := m.buildID()
	if len(id) > 2 {
		paths = append(paths, filepath.Join(root, ".build-id", id[:2], id[2:]+".debug"))
	}
	name, sum := m.debugLink()
	if path, err := filepath.EvalSymlinks(m.path); name != "" && err == nil {
		dir := filepath.Dir(path)
		paths = append(paths, filepath.Join(dir, name), filepath.Join(dir, ".debug", name), filepath.Join(root, dir, name))
	}
	for _, path := range paths {
		other := openImage(path)
		if other == nil {
			continue
		}
		// The checksum needs the whole file read, so it is the last resort.
		if path != m.path && (id != "" && other.buildID() == id || id == "" && crc32.ChecksumIEEE(other.data) == sum) {
			return other
		}
		other.close()
	}
	return nil
}

func (m *image) buildID() string {
	const header = 16 // two lengths, a type and "GNU"
	note := m.contents(m.Section(".note.gnu.build-id"))
	return hex.EncodeToString(note[min(header, len(note)):])
}

func (m *image) debugLink() (name string, sum uint32) {
	link := m.contents(m.Section(".gnu_debuglink"))
	if len(link) < 8 {
		return "", 0
	}
	return text(link), order.Uint32(link[len(link)-4:])
}
