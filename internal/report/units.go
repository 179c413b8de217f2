// Package report prints summaries and tables, for people and for programs.
package report

import (
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// scaled gives three significant digits in the largest unit that leaves a whole part.
func scaled(value int64, step float64, units ...string) string {
	x, unit := float64(value), 0
	for ; math.Abs(x) >= 999.5 && unit < len(units)-1; unit++ {
		x /= step
	}
	if unit == 0 {
		return strconv.FormatInt(value, 10) + " " + units[0]
	}
	return significant(x) + " " + units[unit]
}

// significant gives three digits, or the whole part if that has more.
func significant(x float64) string {
	decimals := 0
	switch size := math.Abs(x); {
	case size < 9.995:
		decimals = 2
	case size < 99.95:
		decimals = 1
	}
	return strconv.FormatFloat(x, 'f', decimals, 64)
}

func duration(ns int64) string { return scaled(ns, 1000, "ns", "µs", "ms", "s") }

func size(bytes int64) string { return scaled(bytes, 1024, "B", "KiB", "MiB", "GiB", "TiB") }

func rate(bytesPerSecond int64) string {
	return scaled(bytesPerSecond, 1000, "B/s", "kB/s", "MB/s", "GB/s")
}

// measured takes the unit from the metric's last word.
func measured(metric string, value int64) string {
	switch metric[strings.LastIndexByte(metric, '_')+1:] {
	case "microwatts":
		return significant(float64(value)/1e6) + " W"
	case "hertz":
		return significant(float64(value)/1e6) + " MHz"
	case "millicelsius":
		return significant(float64(value)/1e3) + " °C"
	case "bytes":
		return size(value)
	case "percent":
		return count(value) + "%"
	}
	return count(value)
}

// counted puts a number before the right form of a noun.
func counted(n int64, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return count(n) + " " + many
}

func percent(p float64) string { return strconv.FormatFloat(p, 'f', 1, 64) + "%" }

// count groups digits in threes.
func count(n int64) string {
	digits := strconv.FormatInt(n, 10)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Printable spells out whatever a terminal would take as a command or a line break.
func Printable(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		return text
	}
	quoted := strconv.QuoteToGraphic(text)
	return quoted[1 : len(quoted)-1]
}
