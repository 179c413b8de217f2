package rocpd

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/roclens/roclens/internal/formats"
	"github.com/roclens/roclens/internal/formats/sqlite"
	"github.com/roclens/roclens/trace"
)

// A Session has rocpd's views over any number of databases.
type Session struct {
	*sqlite.Session
	// Schema has the columns of the rocpd_ views.
	Schema sqlite.Schema

	sources map[string]string // of those views
	only    *sqlite.DB
	// The definitions of the inputs' other views, by name.
	theirViews map[string]string
	fileOfSet  map[string]string
}

// NewSession takes rocpd files, and has the views of schema 3.0.0 whatever theirs are. Close it afterwards.
func NewSession(files []*formats.File) (_ *Session, err error) {
	s := &Session{Schema: sqlite.Schema{}, sources: map[string]string{}, theirViews: map[string]string{}, fileOfSet: map[string]string{}}
	if s.Session, err = sqlite.NewSession(); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	for _, f := range files {
		if err := s.add(f, len(files) == 1); err != nil {
			return nil, err
		}
	}
	var script strings.Builder
	for _, t := range tables { // a file from another schema may lack some
		for _, column := range t.names() {
			if err := s.widen(prefix+t.name, column); err != nil {
				return nil, err
			}
		}
	}
	for _, v := range views() {
		fmt.Fprintf(&script, "CREATE TEMP VIEW %s AS %s;", v.name, v.query)
	}
	if err := s.Narrow(trace.Always, false); err != nil {
		return nil, err
	}
	return s, s.Exec(script.String())
}

// Close removes what was temporary.
func (s *Session) Close() {
	if s.Session.Close(); s.only != nil {
		s.only.Close()
	}
}

// add reads a lone process in place. Several are copied into one set of tables: SQLite attaches only ten files, and joins unions slowly.
func (s *Session) add(f *formats.File, alone bool) error {
	db, err := sqlite.Open(f)
	if err != nil {
		return err
	}
	sets, err := readableSets(db)
	if alone && len(sets) == 1 {
		s.only = db
	} else {
		defer db.Close()
	}
	if err := cmp.Or(err, s.Attach(db, "input")); err != nil {
		return err
	}
	for _, suffix := range sets {
		if other := s.fileOfSet[suffix]; other != "" && suffix != "" {
			return fmt.Errorf("%s and %s hold the same process: name only one of them", other, f.Path)
		}
		s.fileOfSet[suffix] = f.Path
	}
	for _, table := range slices.Sorted(maps.Keys(db.Schema)) {
		if view := viewOf(table, sets); view != "" {
			if err := s.addTable(view, "input."+sqlite.Name(table), db.Schema[table]); err != nil {
				return fmt.Errorf("%s: table %s: %w", f.Path, table, err)
			}
		}
	}
	err = s.Query("SELECT name, sql FROM input.sqlite_schema WHERE type = 'view' AND name NOT GLOB 'rocpd_*'", func(row *sqlite.Row) error {
		s.theirViews[row.Text(0)] = row.Text(1)
		return nil
	})
	if err != nil || s.only != nil {
		return err
	}
	return s.Exec("DETACH input")
}

func viewOf(table string, sets []string) (view string) {
	for _, suffix := range sets { // the empty one is first
		if name, inSet := strings.CutSuffix(table, suffix); inSet && strings.HasPrefix(name, prefix) {
			view = name
		}
	}
	return view
}

func (s *Session) addTable(view, table string, columns []string) error {
	if s.only != nil {
		s.Schema[view], s.sources[view] = slices.Clone(columns), "SELECT * FROM "+table
		return nil
	}
	quoted := make([]string, len(columns))
	for i, column := range columns {
		if err := s.widen(view, column); err != nil {
			return err
		}
		quoted[i] = sqlite.Name(column)
	}
	return s.Exec(fmt.Sprintf("INSERT INTO %s (%s) SELECT %[2]s FROM %s", copyOf(view), strings.Join(quoted, ","), table))
}

func copyOf(view string) string { return sqlite.Name("all_" + view) }

// widen gives a view a column, if it lacks it.
func (s *Session) widen(view, column string) error {
	if s.Schema.Has(view, column) {
		return nil
	}
	s.Schema[view] = append(s.Schema[view], column)
	definition := sqlite.Name(column)
	if strings.HasSuffix(column, "id") && column != "guid" && column != "machine_id" { // or no index would serve a join
		definition += " INTEGER"
	}
	switch source := s.sources[view]; {
	case source == "":
		s.sources[view] = "SELECT * FROM " + copyOf(view)
		return s.Exec("CREATE TABLE " + copyOf(view) + "(" + definition + ")")
	case source != "SELECT * FROM "+copyOf(view):
		s.sources[view] = "SELECT *, NULL AS " + sqlite.Name(column) + " FROM (" + source + ")"
		return nil
	case column == "guid" && s.Schema.Has(view, "id"):
		return s.Exec(fmt.Sprintf("ALTER TABLE %s ADD guid TEXT; CREATE INDEX %s ON %[1]s (guid, id)", copyOf(view), sqlite.Name("ids_"+view)))
	}
	return s.Exec("ALTER TABLE " + copyOf(view) + " ADD " + definition)
}

// Narrow leaves the events that lie wholly inside a window, or else those that touch it.
func (s *Session) Narrow(w trace.Window, wholly bool) error {
	var script strings.Builder
	for _, view := range slices.Sorted(maps.Keys(s.sources)) {
		start, end := "start", `"end"`
		if s.Schema.Has(view, "timestamp") {
			start, end = "timestamp", "timestamp"
		}
		if !wholly {
			start, end = end, start
		}
		fmt.Fprintf(&script, "DROP VIEW IF EXISTS temp.%s; CREATE TEMP VIEW %[1]s AS %s", sqlite.Name(view), s.sources[view])
		if isTimed := s.Schema.Has(view, "start", "end") || start == end; isTimed && w != trace.Always && !strings.HasPrefix(view, prefix+"info_") {
			fmt.Fprintf(&script, " WHERE %s >= %d AND %s <= %d", start, w.From, end, w.To)
		}
		script.WriteString(";")
	}
	return s.Exec(script.String())
}

// UseTheirViews puts the inputs' own views in place of ours, for queries that were written for a later schema.
func (s *Session) UseTheirViews() error {
	for _, name := range slices.Sorted(maps.Keys(s.theirViews)) {
		if definition, isView := strings.CutPrefix(s.theirViews[name], "CREATE VIEW "); isView {
			if err := s.Exec("DROP VIEW IF EXISTS temp." + sqlite.Name(name)); err != nil {
				return err
			}
			if err := s.Query("CREATE TEMP VIEW "+definition, nil); err != nil {
				return fmt.Errorf("the view %s: %w", name, err)
			}
		}
	}
	return nil
}
