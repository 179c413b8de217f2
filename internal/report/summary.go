package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"syscall"

	"github.com/mattn/go-runewidth"
	"golang.org/x/sys/unix"

	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/internal/symbol"
	"github.com/roclens/roclens/trace"
)

// Summary writes the largest entries of each kind, on one screen of at least 80 by 24.
func Summary(w io.Writer, s *analysis.Summary, screen Screen) error {
	columns, lines := min(max(screen.Width, 80), 120), min(max(screen.Height, 24), 50)-1 // the prompt needs a line
	top, bottom := slices.Concat(headline(s), gpuLines(s.GPUs())), warnings(s, columns)
	sections := sectionsOf(s)
	if len(s.Sources) == 1 {
		bottom = append(endingLines(s.Sources[0], columns), bottom...)
	}
	for _, line := range slices.Concat(top, bottom) {
		lines -= 1 + max(0, width(line)-1)/columns
	}
	shareLines(sections, lines-2*len(sections))

	var text strings.Builder
	for _, line := range top {
		text.WriteString(line + "\n")
	}
	writeSections(&text, sections, columns)
	for _, line := range bottom {
		text.WriteString(line + "\n")
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func headline(s *analysis.Summary) []string {
	src := s.Sources[0]
	path, program := printable(src.Path), printable(src.Catalog.Run.Program)
	var line string
	switch end := src.Ending; {
	case len(s.Sources) > 1:
		line = fmt.Sprintf("%d traces: %s and others", len(s.Sources), path)
	case end == nil:
		line = fmt.Sprintf("%s: %s, up to where the trace ends", path, program)
	case end.Signal != 0:
		line = fmt.Sprintf("%s: %s was ended by %s after %s", path, program, unix.SignalName(syscall.Signal(end.Signal)), duration(end.End-src.Catalog.Run.Start))
	default:
		line = fmt.Sprintf("%s: %s exited with %d after %s", path, program, end.ExitCode, duration(end.End-src.Catalog.Run.Start))
	}
	if s.Simulated() {
		return []string{line, SimulatedNotice}
	}
	return []string{line}
}

func gpuLines(gpus []analysis.GPUTime) (lines []string) {
	gpus = slices.DeleteFunc(gpus, func(g analysis.GPUTime) bool { return g.Busy == 0 })
	if len(gpus) <= 2 {
		for _, g := range gpus {
			lines = append(lines, fmt.Sprintf("GPU %d (%s) was busy for %s of %s (%s).", g.Number, printable(g.Architecture),
				duration(g.Busy), duration(g.Busy+g.Idle), percent(g.BusyPercent())))
		}
		return lines
	}
	least, most := gpus[0], gpus[0]
	for _, g := range gpus {
		if g.BusyPercent() < least.BusyPercent() {
			least = g
		} else if g.BusyPercent() > most.BusyPercent() {
			most = g
		}
	}
	return []string{fmt.Sprintf("%d GPUs were busy for between %s (GPU %d) and %s (GPU %d) of their time.",
		len(gpus), percent(least.BusyPercent()), least.Number, percent(most.BusyPercent()), most.Number)}
}

// warnings has a line for failed calls and one for each note and loss, however many there are.
func warnings(s *analysis.Summary, columns int) (lines []string) {
	if failures := s.Failures(); len(failures) > 0 {
		var total int64
		for _, f := range failures {
			total += f.Count
		}
		lines = append(lines, runewidth.Truncate(fmt.Sprintf("Failed HIP calls: %s, most often %s with %s",
			count(total), printable(failures[0].Call), printable(failures[0].Error)), columns, "…"))
	}
	for _, src := range s.Sources {
		for _, note := range src.Catalog.Notes {
			if line := printable(note.Text); !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
	}
	for _, l := range s.Losses() {
		lines = append(lines, LossLine(l))
	}
	if len(lines) > 0 {
		return append([]string{""}, lines...)
	}
	return nil
}

// LossLine tells people of a loss.
func LossLine(l trace.Loss) string {
	return fmt.Sprintf("Missing (%s): %s", count(l.Count), printable(l.Cause))
}

// A section is the top of one ranking.
type section struct {
	title string
	all   []*analysis.Timing
	shown int
	// How many lines it gets for each one that others get.
	weight int
	// The last column's heading, and its cells.
	last     string
	lastCell func(*analysis.Timing) string
	fit      func(name string, width int) string
}

func sectionsOf(s *analysis.Summary) []*section {
	cut := func(name string, width int) string { return runewidth.Truncate(name, width, "…") }
	share := func(ts *analysis.Timings) func(*analysis.Timing) string {
		of := ts.Share()
		return func(t *analysis.Timing) string { return percent(of(t)) }
	}
	return slices.DeleteFunc([]*section{
		{"Kernels", s.Kernels.Ranked(), 0, 2, "share", share(&s.Kernels), symbol.Shorten},
		{"Copies", s.Copies.Ranked(), 0, 1, "bytes", func(t *analysis.Timing) string { return size(t.Bytes) }, cut},
		{"HIP calls", s.Calls.Ranked(), 0, 1, "share", share(&s.Calls), cut},
		{"Ranges", append(s.Ranges.Ranked(), s.Marks.Ranked()...), 0, 1, "max", func(t *analysis.Timing) string { return timeOf(t, t.Max) }, cut},
	}, func(sec *section) bool { return len(sec.all) == 0 })
}

func timeOf(t *analysis.Timing, ns int64) string {
	if t.Max == 0 { // a mark, or something that never ended
		return "-"
	}
	return duration(ns)
}

// shareLines deals the lines out in turns. Every section gets at least one.
func shareLines(sections []*section, lines int) {
	for _, sec := range sections {
		sec.shown, lines = 1, lines-1
	}
	for range max(lines, 0) {
		for _, sec := range sections {
			more := max(0, min(sec.weight, lines, len(sec.all)-sec.shown))
			sec.shown, lines = sec.shown+more, lines-more
		}
	}
}

func writeSections(text *strings.Builder, sections []*section, columns int) {
	g := grid{widths: make([]int, 5), leftAlign: []bool{0: true, 4: false}}
	tables := make([][][]string, len(sections))
	for i, sec := range sections {
		title := sec.title
		if sec.shown < len(sec.all) {
			title += fmt.Sprintf(" (top %d of %s)", sec.shown, count(int64(len(sec.all))))
		}
		tables[i] = [][]string{{title, "count", "total", "mean", sec.last}}
		for _, t := range sec.all[:sec.shown] {
			tables[i] = append(tables[i], []string{"  " + printable(t.Name), count(t.Count), timeOf(t, t.Total), timeOf(t, int64(t.Mean()+0.5)), sec.lastCell(t)})
		}
		for _, row := range tables[i] {
			g.measure(row)
		}
	}
	for _, w := range g.widths[1:] {
		columns -= w + 2
	}
	g.widths[0] = min(g.widths[0], columns)
	for i, rows := range tables {
		text.WriteString("\n" + g.line(rows[0]))
		for _, row := range rows[1:] {
			row[0] = "  " + sections[i].fit(row[0][2:], g.widths[0]-2)
			text.WriteString(g.line(row))
		}
	}
}
