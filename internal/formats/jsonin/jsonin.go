// Package jsonin walks through JSON files of any size.
package jsonin

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/roclens/roclens/internal/formats"
	"github.com/roclens/roclens/trace"
)

// A Decoder reads values in order. After an error its loops end and its values are zero.
// Whatever value a loop's body does not read is passed over.
type Decoder struct {
	json       *jsontext.Decoder
	name, text []byte
	err        error
	errAt      int64
}

// Read gives the file's value to use. Its errors name the line.
func Read(f *formats.File, use func(*Decoder)) error {
	content, err := f.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	d := &Decoder{json: jsontext.NewDecoder(content, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))}
	if use(d); d.err == nil && d.json.InputOffset() > 0 {
		if _, err := d.json.ReadToken(); !errors.Is(err, io.EOF) {
			d.Fail("the JSON is broken: there is more after its end")
		}
	}
	if d.err != nil {
		return fmt.Errorf("%s, line %d: %w", f.Path, lineAt(f, d.errAt), d.err)
	}
	return nil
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

// Fail ends the reading.
func (d *Decoder) Fail(format string, args ...any) {
	if d.err == nil {
		d.err, d.errAt = fmt.Errorf(format, args...), d.json.InputOffset()
	}
}

// Failed reports whether the reading has ended with an error.
func (d *Decoder) Failed() bool { return d.err != nil }

func (d *Decoder) check(err error) bool {
	if err == nil || d.err != nil {
		return d.err == nil
	}
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		d.Fail("the JSON is broken: it stops in the middle, so the file may be cut short")
	case isSyntax:
		d.Fail("the JSON is broken: %w", syntax.Err)
		d.errAt = syntax.ByteOffset
	default:
		d.Fail("%w", err)
	}
	return false
}

// Kind is the first byte of the next value: { [ " t f n, or the digit 0 for any number.
func (d *Decoder) Kind() byte { return byte(d.json.PeekKind()) }

// enter takes null for an empty object or array.
func (d *Decoder) enter(kind jsontext.Kind) bool {
	if d.err != nil {
		return false
	}
	token, err := d.json.ReadToken()
	if d.check(err) && token.Kind() != kind && token.Kind() != 'n' {
		d.Fail("%v is here, where %v must be", token.Kind(), kind)
	}
	return d.err == nil && token.Kind() == kind
}

func (d *Decoder) more(end jsontext.Kind) bool {
	if d.err == nil && d.json.PeekKind() == end {
		_, err := d.json.ReadToken()
		d.check(err)
		return false
	}
	return d.err == nil
}

func (d *Decoder) skipIfUnread(offset int64) {
	if d.err == nil && d.json.InputOffset() == offset {
		d.check(d.json.SkipValue())
	}
}

// Skip passes over a value.
func (d *Decoder) Skip() { d.skipIfUnread(d.json.InputOffset()) }

// Object yields the names of an object. A name is valid until the next is read, in any object.
func (d *Decoder) Object() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if !d.enter('{') {
			return
		}
		for wanted := true; d.more('}'); {
			d.name = append(d.name[:0], d.Text()...)
			offset := d.json.InputOffset()
			wanted = wanted && d.err == nil && yield(d.name)
			d.skipIfUnread(offset)
		}
	}
}

// Array yields the indexes of an array.
func (d *Decoder) Array() iter.Seq[int] {
	return func(yield func(int) bool) {
		if !d.enter('[') {
			return
		}
		for i, wanted := 0, true; d.more(']'); i++ {
			offset := d.json.InputOffset()
			wanted = wanted && yield(i)
			d.skipIfUnread(offset)
		}
	}
}

// Text returns a string's content, nothing for null, and any other value as it is written. It is valid until the next read.
func (d *Decoder) Text() []byte {
	if d.err != nil {
		return nil
	}
	value, err := d.json.ReadValue()
	switch {
	case !d.check(err) || value[0] == 'n':
		return nil
	case value[0] != '"':
		return value
	case bytes.IndexByte(value, '\\') < 0:
		return value[1 : len(value)-1]
	}
	d.text, _ = jsontext.AppendUnquote(d.text[:0], value) // it is valid, but for its UTF-8
	return d.text
}

// Int reads a whole number, also from a string. Null and "" are trace.Unknown, and numbers up to 2^64 wrap.
func (d *Decoder) Int() int64 { return d.Scaled(0) }

// Scaled reads a number times a power of ten, exactly: 3 turns microseconds into nanoseconds. Further decimals are rounded.
func (d *Decoder) Scaled(power int) int64 {
	text := d.Text()
	if len(text) == 0 {
		return trace.Unknown
	}
	n, ok := scaled(text, power)
	if !ok {
		d.Fail("%.40q is not a number that fits in 64 bits", text)
	}
	return n
}

func scaled(text []byte, power int) (int64, bool) {
	digits, negative := bytes.CutPrefix(text, []byte("-"))
	var n uint64
	i, decimals := 0, -1
	for ; i < len(digits) && decimals < power; i++ {
		if digit := digits[i] - '0'; digit <= 9 && n <= (math.MaxUint64-9)/10 {
			if n = 10*n + uint64(digit); decimals >= 0 {
				decimals++
			}
		} else if digits[i] == '.' && decimals < 0 {
			decimals = 0
		} else {
			return unusual(text, power)
		}
	}
	if rest := digits[i:]; len(bytes.Trim(rest, "0123456789")) > 0 || len(digits) == 0 {
		return unusual(text, power)
	} else if len(rest) > 0 && rest[0] >= '5' {
		n++
	}
	for range power - max(decimals, 0) {
		if n > math.MaxInt64/10 {
			return 0, false
		}
		n *= 10
	}
	if negative {
		return -int64(n), true
	}
	return int64(n), true
}

func unusual(text []byte, power int) (int64, bool) {
	if n, err := strconv.ParseUint(string(text), 0, 64); err == nil && power == 0 {
		return int64(n), true
	}
	x, err := strconv.ParseFloat(string(text), 64)
	x = math.Round(x * math.Pow10(power))
	return int64(x), err == nil && math.Abs(x) < math.MaxInt64
}
