package rocpd

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/internal/compat/argparse"
	"github.com/roclens/roclens/internal/formats/sqlite"
)

func summaryFlags() argparse.Flags {
	return argparse.Flags{
		{Names: "-f --format", Arity: argparse.One, Choices: "console csv html json md pdf", Help: "console by default; pdf is refused"},
		{Names: "--domain-summary", Help: "add a table with a row for each of the others"},
		{Names: "--summary-by-rank", Help: "add each table again, by process"},
		{Names: "--region-categories", Arity: argparse.Many, Help: "the calls and ranges to total, such as HIP, HSA or MARKER, or NONE; all by default"},
		{Names: "--mangled-kernels", Help: "name kernels by their symbols"},
		{Names: "--truncate-kernels", Help: "name kernels without namespaces, template arguments and parameters"},
	}
}

// A rank is a process, or all of them.
type rank struct {
	pid        int64
	guid, host string
}

var allRanks = rank{pid: -1}

// totals has the timings of each rank.
type totals map[rank]*analysis.Timings

func (t totals) add(r rank, name string, ns int64) {
	if t[r] == nil {
		const roomForNames = 64 << 20
		t[r] = analysis.NewTimings(roomForNames)
	}
	t[r].Add(name, 1, 1+max(ns, 0))
}

type summary struct {
	*job
	hosts  map[string]string // by guid
	order  []string
	tables map[string]totals
}

const domains = "domain"

func summarize(j *job) error {
	if err := j.openViews(); err != nil {
		return err
	}
	s := &summary{job: j, hosts: map[string]string{}, tables: map[string]totals{domains: {}}}
	if err := s.read(); err != nil {
		return err
	}
	if j.On("domain_summary") && len(s.order) > 0 {
		s.order = append(s.order, domains)
	}
	fmt.Fprintln(j.stdout, "\nSummary files:")
	if err := s.write(false); err != nil || !j.On("summary_by_rank") {
		return err
	}
	fmt.Fprintln(j.stdout, "\nSummary files by rank:")
	return s.write(true)
}

func (s *summary) read() error {
	err := s.views.Query("SELECT guid, hostname FROM processes", func(row *sqlite.Row) error {
		s.hosts[row.Text(0)] = row.Text(1)
		return nil
	})
	const ofSymbol = "coalesce((SELECT %s FROM kernel_symbols s WHERE s.id = kernels.kernel_id AND s.guid = kernels.guid), name)"
	kernel := "name"
	if s.On("mangled_kernels") {
		kernel = fmt.Sprintf(ofSymbol, "kernel_name")
	} else if s.On("truncate_kernels") {
		kernel = fmt.Sprintf(ofSymbol, "truncated_kernel_name")
	}
	for _, source := range [][2]string{{"kernels", kernel}, {"memory_copies", "name"}, {"memory_allocations", "type"}, {"scratch_memory", "operation"}} {
		err = cmp.Or(err, s.count(source[0], source[1], "''", func(string) string { return source[0] }))
	}
	wanted := strings.Fields(strings.ToLower(strings.Join(s.Values["region_categories"], " ")))
	if err != nil || slices.Equal(wanted, []string{"none"}) {
		return err
	}
	work := len(s.order)
	err = s.count("regions_and_samples", regionName, "category", func(category string) string { return tableOf(category, wanted) })
	slices.SortFunc(s.order[work:], func(a, b string) int { // AMD's order is left to chance, but has the markers last
		return cmp.Compare(strings.Replace(a, "markers", "~", 1), strings.Replace(b, "markers", "~", 1))
	})
	return err
}

// tableOf names a table after a category's first word, or after the beginning that was asked for. It is "" for the unwanted.
func tableOf(category string, wanted []string) string {
	category = strings.ToLower(category)
	rest := strings.TrimPrefix(category, "rocm_") // rocprof-sys puts this first
	word, _, _ := strings.Cut(rest, "_")
	name := category[:len(category)-len(rest)+len(word)]
	if word == "marker" {
		name = "markers"
	}
	if len(wanted) > 0 && !slices.Contains(wanted, name) && !slices.Contains(wanted, word) {
		name = ""
		if i := slices.IndexFunc(wanted, func(w string) bool { return strings.HasPrefix(category+"_", w+"_") }); i >= 0 {
			name = wanted[i]
		}
	}
	return strings.Map(func(c rune) rune { // it becomes a file's name
		if c < 'a' && (c < '0' || c > '9') || c > 'z' {
			return '_'
		}
		return c
	}, name)
}

func (s *summary) count(view, name, category string, tableOf func(category string) string) error {
	type target struct {
		totals
		domain string
	}
	targets, byRank := map[string]target{}, s.On("summary_by_rank")
	var r rank
	return s.views.Query(fmt.Sprintf("SELECT %s, duration, pid, guid, %s FROM %s", category, name, view), func(row *sqlite.Row) error {
		to, known := targets[string(row.Bytes(0))]
		if !known {
			if table := tableOf(row.Text(0)); table != "" {
				if s.tables[table] == nil {
					s.tables[table], s.order = totals{}, append(s.order, table)
				}
				to = target{s.tables[table], strings.ToUpper(table)}
			}
			targets[row.Text(0)] = to
		}
		if to.totals == nil {
			return nil
		}
		ns, name := row.Int(1), row.Text(4)
		if byRank {
			if r.pid != row.Int(2) || r.guid != string(row.Bytes(3)) {
				r = rank{row.Int(2), row.Text(3), s.hosts[row.Text(3)]}
			}
			to.add(r, name, ns)
			s.tables[domains].add(r, to.domain, ns)
		}
		to.add(allRanks, name, ns)
		s.tables[domains].add(allRanks, to.domain, ns)
		return nil
	})
}

func (s *summary) write(byRank bool) error {
	columns := []string{"ProcessID", "Hostname", "Name", "Calls", "DURATION (nsec)", "AVERAGE (nsec)", "PERCENT (INC)", "MIN (nsec)", "MAX (nsec)", "STD_DEV"}
	skip, suffix, format := 2, "_summary", cmp.Or(s.Get("format"), "console")
	if byRank {
		skip, suffix = 0, "_summary_by_rank"
	}
	for _, name := range s.order {
		if format == "console" {
			fmt.Fprintf(s.stdout, "\n%s:\n", strings.ToUpper(name+suffix))
		}
		t, err := s.newTable(format, s.path("", "_"+name+suffix+"."+format), columns[skip:])
		if err != nil {
			return err
		}
		for _, row := range s.tables[name].rows(byRank) {
			err = cmp.Or(err, t.add(row[skip:]))
		}
		if err := cmp.Or(err, t.close()); err != nil {
			return err
		}
	}
	return nil
}

func (t totals) rows(byRank bool) (rows [][]any) {
	for _, r := range slices.SortedFunc(maps.Keys(t), func(a, b rank) int { return cmp.Or(cmp.Compare(a.pid, b.pid), cmp.Compare(a.guid, b.guid)) }) {
		if byRank == (r == allRanks) {
			continue
		}
		var whole int64
		ranked := t[r].Ranked()
		for _, timing := range ranked {
			whole += timing.Total
		}
		for _, timing := range ranked {
			var share, deviation any
			if whole > 0 {
				share = float64(timing.Total) / float64(whole) * 100
			}
			if timing.Count > 1 {
				deviation = timing.Deviation()
			}
			rows = append(rows, []any{r.pid, r.host, timing.Name, timing.Count, timing.Total, timing.Mean(), share, timing.Min, timing.Max, deviation})
		}
	}
	return rows
}
