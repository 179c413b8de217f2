package hostcode

import (
	"bytes"
	"debug/dwarf"
	"encoding/binary"
	"path"
)

// lines is a compilation unit's line table.
type lines struct {
	files []string
	rows  spans[lineRow]
}

type lineRow struct{ file, line uint32 }

func (l *lines) file(index int64) string {
	if index < 0 || index >= int64(len(l.files)) {
		return ""
	}
	return l.files[index]
}

func (s *source) readLines(root *dwarf.Entry) (l lines) {
	if !plausibleHeader(s.lineBytes[min(uint64(number(root, dwarf.AttrStmtList)), uint64(len(s.lineBytes))):]) {
		return l
	}
	r, err := s.LineReader(root)
	if r == nil || err != nil {
		return l
	}
	indexes := map[*dwarf.LineFile]uint32{}
	dir, _ := root.Val(dwarf.AttrCompDir).(string)
	for i, file := range r.Files() {
		name := ""
		if file != nil {
			if name = file.Name; !path.IsAbs(name) && path.IsAbs(dir) {
				name = path.Join(dir, name)
			}
		}
		l.files, indexes[file] = append(l.files, name), uint32(i)+1
	}
	var entry dwarf.LineEntry
	for last, kept := (dwarf.LineEntry{EndSequence: true}), false; r.Next(&entry) == nil; last = entry {
		if last.EndSequence {
			kept = s.image.isCode(entry.Address)
		} else if kept {
			l.rows.add(last.Address, entry.Address, lineRow{indexes[last.File] - 1, uint32(last.Line)})
		}
	}
	l.rows.index()
	return l
}

// plausibleHeader checks a DWARF 5 table's counts of folders and files. Go
// allocates for them unchecked, and running out of memory cannot be survived.
func plausibleHeader(table []byte) bool {
	in := bytes.NewBuffer(table)
	uleb := func() uint64 {
		value, err := binary.ReadUvarint(in)
		if err != nil {
			in.Reset()
		}
		return value
	}
	fixed := func(size int) uint64 {
		var value [8]byte
		copy(value[:], in.Next(size))
		return order.Uint64(value[:])
	}
	offsetBytes := 4
	if fixed(4) == 1<<32-1 {
		offsetBytes = 8
		in.Next(8)
	}
	if version := fixed(2); version < 5 {
		return true
	}
	in.Next(2 + offsetBytes + 5)
	in.Next(max(int(fixed(1))-1, 0)) // the lengths of the opcodes
	// Compilers describe a folder by its path alone: in place, or as an offset.
	const formString, formStrp, formLineStrp = 0x08, 0x0e, 0x1f
	fields, _, form, folders := fixed(1), uleb(), uleb(), uleb()
	if fields != 1 || form != formString && form != formStrp && form != formLineStrp || folders > uint64(in.Len()) {
		return false
	}
	for range folders {
		if form == formString {
			_, _ = in.ReadBytes(0) // at the end, the count below is refused
		} else {
			in.Next(offsetBytes)
		}
	}
	for range 2 * fixed(1) {
		uleb()
	}
	return uleb() < uint64(in.Len())
}
