// Package jsonin walks through JSON files of any size.
//
// It has a scanner of its own, for speed, and because profilers write what strict readers refuse: inf and nan,
// bytes that are not UTF-8, and tabs and stray backslashes in strings.
package jsonin

import (
	"bytes"
	"fmt"
	"io"
	"iter"

	"github.com/roclens/roclens/internal/formats"
)

// A Decoder reads values in order. After an error its loops end and its values are zero.
// Whatever value a loop's body does not read is passed over.
type Decoder struct {
	scanner
	name, text []byte
	unread     bool // the value that a loop has yielded
}

// Read gives the file's value to use. Its errors name the line.
func Read(f *formats.File, use func(*Decoder)) error {
	content, err := f.Open()
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }() // it was only read
	if d := decode(content, use); d.err != nil {
		return fmt.Errorf("%s, line %d: %w", f.Path, lineAt(f, d.errAt), d.err)
	}
	return nil
}

// ReadHead gives the start of the file's value to use, which then meets an error where the head ends.
func ReadHead(f *formats.File, use func(*Decoder)) { decode(bytes.NewReader(f.Head), use) }

func decode(content io.Reader, use func(*Decoder)) *Decoder {
	d := &Decoder{scanner: scanner{in: content, keep: -1}, unread: true}
	if use(d); !d.unread && !d.atEnd() {
		d.Fail("the JSON is broken: there is more after its end")
	}
	return d
}

type lineCount int

func (c *lineCount) Write(data []byte) (int, error) {
	*c += lineCount(bytes.Count(data, []byte("\n")))
	return len(data), nil
}

func lineAt(f *formats.File, offset int64) lineCount {
	line := lineCount(1)
	if content, err := f.Open(); err == nil {
		_, _ = io.CopyN(&line, content, offset) // the error that is being reported may come again
		_ = content.Close()
	}
	return line
}

// Kind is the first byte of the next value: { [ " t f n, or the digit 0 for any number.
func (d *Decoder) Kind() byte {
	switch c := d.peek(); c {
	case 0, '{', '[', '"', 't', 'f', 'n':
		return c
	}
	return '0'
}

var kindNames = [...]string{'{': "an object", '[': "an array", '"': "a string", 't': "true", 'f': "false", 'n': "nan", '0': "a number"}

// enter reports whether there is a first member. It takes null for an empty object or array.
func (d *Decoder) enter(opening, closing byte) bool {
	if d.unread = false; d.peek() == opening {
		return d.first(closing)
	}
	if kind := d.Kind(); kind == '{' || kind == '[' || d.Text() != nil {
		d.Fail("%s is here, where %s must be", kindNames[kind], kindNames[opening])
	}
	return false
}

// Skip passes over a value.
func (d *Decoder) Skip() {
	d.unread = false
	d.skip(0)
}

func (d *Decoder) nextMember(closing byte) bool {
	if d.unread {
		d.Skip()
	}
	return d.next(closing)
}

func (d *Decoder) readName() bool {
	if d.peek() != '"' {
		d.unexpected("a name")
	} else if name, escaped := d.quoted(); escaped {
		d.name = appendUnescaped(d.name[:0], name)
	} else {
		d.name = append(d.name[:0], name...)
	}
	d.unread = true
	return d.colon()
}

// Object yields the names of an object. A name is valid until the next is read, in any object.
func (d *Decoder) Object() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		wanted := true
		for more := d.enter('{', '}'); more && d.readName(); more = d.nextMember('}') {
			wanted = wanted && yield(d.name)
		}
	}
}

// Array yields the indexes of an array.
func (d *Decoder) Array() iter.Seq[int] {
	return func(yield func(int) bool) {
		wanted := true
		for i, more := 0, d.enter('[', ']'); more; i, more = i+1, d.nextMember(']') {
			d.unread = true
			wanted = wanted && yield(i)
		}
	}
}

// OpenArray reads an array that may end with the file, after any of its values. It reports whether it was closed.
func (d *Decoder) OpenArray(value func()) (closed bool) {
	for more := d.enter('[', ']'); more; more = d.next(']') {
		if d.atEnd() {
			return false
		}
		d.unread = true
		if value(); d.unread {
			d.Skip()
		}
		if d.atEnd() {
			return false
		}
	}
	return true
}

// Text returns a string's content, nothing for null, and any other value as it is written. It is valid until the next read.
func (d *Decoder) Text() []byte {
	d.unread = false
	switch d.peek() {
	case '"':
		text, escaped := d.quoted()
		if escaped {
			d.text = appendUnescaped(d.text[:0], text)
			return d.text
		}
		return text
	case '{', '[':
		return d.whole()
	}
	if word := d.word(); string(word) != "null" {
		return word
	}
	return nil
}
