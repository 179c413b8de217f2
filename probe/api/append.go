package api

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
	"unicode/utf8"
)

// Append adds a call's arguments to out, as "name=value, name=value". It allocates only to grow out.
//
// words is the frame. outputs has a value for each parameter with OutputBytes, or is nil if
// the call failed. texts has an entry for each parameter with IsString. returned is rax.
// None of them is trusted: a missing word is shown as "?", and a missing output or text
// leaves only its pointer.
func (f *Function) Append(out []byte, words, outputs []uint64, texts [][]byte, returned uint64) []byte {
	s := f.Signature()
	for i := range s.Parameters {
		p := &s.Parameters[i]
		out = append(out, p.label...)
		var word uint64
		present := p.Word < len(words)
		if present {
			word = words[p.Word]
		}
		switch {
		case p.IsString && len(texts) > 0:
			if word != 0 {
				out = appendQuoted(out, texts[0])
			} else {
				out = appendPointer(out, word, present)
			}
			texts = texts[1:]
		case p.OutputBytes != 0:
			out = appendPointer(out, word, present)
			if len(outputs) > 0 {
				if word != 0 {
					out = p.format.appendScalar(append(out, "->"...), outputs[0])
				}
				outputs = outputs[1:]
			}
		case !present:
			out = append(out, '?')
		case p.format.kind == structure:
			out = p.format.appendStruct(out, words[p.Word:])
		default:
			out = p.format.appendScalar(out, word)
		}
	}
	if s.resultLabel != "" {
		out = s.result.appendScalar(append(out, s.resultLabel...), returned)
	}
	return out
}

func appendPointer(out []byte, word uint64, present bool) []byte {
	if !present {
		return append(out, '?')
	}
	return appendHex(out, word)
}

func (f *format) appendStruct(out []byte, words []uint64) []byte {
	separator := byte('{')
	for i := range f.fields {
		field := &f.fields[i]
		out, separator = append(out, separator), ','
		if word := field.offset / 8; word < len(words) {
			out = field.appendScalar(out, words[word]>>(field.offset%8*8))
		} else {
			out = append(out, '?')
		}
	}
	return append(out, '}')
}

// appendScalar shows the low bits of a word. A caller may leave anything in the rest.
func (f *format) appendScalar(out []byte, word uint64) []byte {
	spare := uint(64-f.bits) % 64
	value := word << spare >> spare
	switch f.kind {
	case hexadecimal, quoted:
		return appendHex(out, value)
	case unsigned:
		if value < 10 {
			return append(out, '0'+byte(value))
		}
		return strconv.AppendUint(out, value, 10)
	case enumerated:
		if name := f.enum.name(int32(value)); name != "" {
			return append(out, name...)
		}
		fallthrough
	case signed:
		return strconv.AppendInt(out, int64(word<<spare)>>spare, 10)
	case boolean:
		return strconv.AppendBool(out, value != 0)
	case floating:
		if f.bits == 32 {
			return strconv.AppendFloat(out, float64(math.Float32frombits(uint32(value))), 'g', -1, 32)
		}
		return strconv.AppendFloat(out, math.Float64frombits(value), 'g', -1, 64)
	default:
		return append(out, "{...}"...)
	}
}

// appendHex makes eight digits at a time, as most arguments are pointers.
func appendHex(out []byte, value uint64) []byte {
	digits := (bits.Len64(value|1) + 3) / 4
	if cap(out)-len(out) < 18 {
		return strconv.AppendUint(append(out, "0x"...), value, 16)
	}
	value <<= uint(64-4*digits) % 64
	room := out[len(out) : len(out)+18]
	room[0], room[1] = '0', 'x'
	binary.BigEndian.PutUint64(room[2:], hexDigits(value>>32))
	binary.BigEndian.PutUint64(room[10:], hexDigits(value&math.MaxUint32))
	return out[:len(out)+2+digits]
}

// hexDigits spreads eight nibbles over eight bytes, and turns each into its character.
func hexDigits(x uint64) uint64 {
	const ones = 0x0101010101010101
	x = (x | x<<16) & 0x0000ffff0000ffff
	x = (x | x<<8) & 0x00ff00ff00ff00ff
	x = (x | x<<4) & (0x0f * ones)
	letters := (x + 6*ones) >> 4 & ones
	return x + '0'*ones + letters*('a'-'0'-10)
}

func appendQuoted(out, text []byte) []byte {
	for _, c := range text {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			return appendEscaped(out, text)
		}
	}
	return append(append(append(out, '"'), text...), '"')
}

// appendEscaped works a character at a time: strconv would copy all of out to make room for a whole text.
func appendEscaped(out, text []byte) []byte {
	out = append(out, '"')
	for len(text) > 0 {
		var buffer [16]byte
		_, size := utf8.DecodeRune(text)
		escaped := strconv.AppendQuote(buffer[:0], string(text[:size]))
		out, text = append(out, escaped[1:len(escaped)-1]...), text[size:]
	}
	return append(out, '"')
}
