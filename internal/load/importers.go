package load

import "github.com/roclens/roclens/internal/formats/build"

// importers are tried in order, so one that takes any file of its kind comes after those that take some.
var importers = []*build.Importer{
	// SQLite

	// rocprofv3

	// rocprof

	// Chrome's JSON, from anywhere
}
