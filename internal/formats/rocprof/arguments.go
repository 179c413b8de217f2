package rocprof

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/roclens/roclens/trace"
)

// A trace has a call's arguments as "a=1, b=2". rocprof has HIP's as "( a(1) b(2))", and HSA's as "(1, 2) = result".

// appendArguments turns rocprof's form into the trace's.
func appendArguments(out, text []byte) (arguments []byte, result int64) {
	list, isHIP := bytes.CutPrefix(text, []byte("( "))
	if !isHIP {
		end := bytes.LastIndex(text, []byte(") = "))
		if end < 1 {
			return append(out, text...), trace.Unknown
		}
		result, err := strconv.ParseInt(string(text[end+len(") = "):]), 10, 64)
		if err != nil {
			result = trace.Unknown
		}
		return append(out, text[1:end]...), result
	}
	list = bytes.TrimSuffix(list, []byte("))"))
	// The kernel's name has brackets of its own.
	if name, found := bytes.CutPrefix(list, []byte("kernel(")); found {
		end := closingBracket(name)
		out, list = append(append(out, "kernel="...), name[:end]...), name[end:]
	}
	first := len(out)
	out = append(out, list...)
	for i, c := range out[first:] {
		switch c {
		case '(':
			out[first+i] = '='
		case ')':
			out[first+i] = ','
		}
	}
	return out, trace.Unknown
}

func closingBracket(text []byte) int {
	depth := 0
	for i, c := range text {
		switch c {
		case '(':
			depth++
		case ')':
			if depth--; depth < 0 {
				return i
			}
		}
	}
	return len(text)
}

// cutArgument takes the first argument off a trace's list. The value of an output is what the call stored there.
func cutArgument(list string) (name, value, rest string) {
	name, list, _ = strings.Cut(list, "=")
	start, end, depth, quoted := 0, 0, 0, false
	for ; end < len(list) && (list[end] != ',' || quoted || depth > 0); end++ {
		switch c := list[end]; {
		case c > '}' || c < '>' && c != '"': // most
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			end++
		case quoted:
		case c == '{':
			depth++
		case c == '}':
			depth--
		case c == '>' && end > 0 && list[end-1] == '-':
			start = end + 1
		}
	}
	end = min(end, len(list))
	return name, list[start:end], strings.TrimLeft(list[end:], ", ")
}

func appendHIPArguments(out []byte, c *trace.Call) []byte {
	out = append(out, '(')
	if c.Arguments == "" {
		return append(out, " ))"...)
	}
	for list := c.Arguments; list != ""; {
		var name, value string
		name, value, list = cutArgument(list)
		out = append(append(append(append(append(out, ' '), name...), '('), value...), ')')
	}
	return append(out, ')')
}

func appendHSAArguments(out []byte, c *trace.Call) []byte {
	out = append(out, '(')
	first := len(out)
	for list := c.Arguments; list != ""; {
		var name, value string
		if name, value, list = cutArgument(list); name == "return" {
			return append(append(out, ") = "...), value...)
		} else if len(out) > first {
			out = append(out, ", "...)
		}
		out = append(out, value...)
	}
	if !c.HasResult() {
		return append(out, ") = void"...)
	}
	return strconv.AppendInt(append(out, ") = "...), c.Result, 10)
}
