// Package rocpd reads and writes rocpd, the SQLite database that rocprofv3 makes by default.
//
// A file has a set of tables for each process, whose names end in its uuid. Views without that ending join the sets.
package rocpd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/roclens/roclens/internal/formats/sqlite"
)

const prefix = "rocpd_"

// Each table begins with id and guid. A column is an integer unless it has a :type; >table refers to one, and ! forbids NULL.
const (
	ofProcess = "nid>info_node! pid>info_process! "
	ofThread  = ofProcess + "tid>info_thread "
	timed     = "start:BIGINT! end:BIGINT! "
	extra     = " extdata:JSONB!"
)

type table struct{ name, columns string }

// tables is schema 3.0.0.
var tables = [...]table{
	{"metadata", "tag:TEXT! value:TEXT!"},
	{"string", "string:TEXT!"},
	{"info_node", "hash:BIGINT! machine_id:TEXT! system_name:TEXT hostname:TEXT release:TEXT version:TEXT hardware_name:TEXT domain_name:TEXT"},
	{"info_process", "nid>info_node! ppid pid! init:BIGINT fini:BIGINT start:BIGINT end:BIGINT command:TEXT environment:JSONB!" + extra},
	{"info_thread", "nid>info_node! ppid pid>info_process! tid! name:TEXT start:BIGINT end:BIGINT" + extra},
	{"info_agent", ofProcess + "type:TEXT absolute_index logical_index type_index uuid name:TEXT model_name:TEXT vendor_name:TEXT product_name:TEXT user_name:TEXT" + extra},
	{"info_queue", ofProcess + "name:TEXT" + extra},
	{"info_stream", ofProcess + "name:TEXT" + extra},
	{"info_pmc", ofProcess + "agent_id>info_agent target_arch:TEXT event_code instance_id name:TEXT! symbol:TEXT! description:TEXT long_description:TEXT " +
		"component:TEXT units:TEXT value_type:TEXT block:TEXT expression:TEXT is_constant is_derived" + extra},
	{"info_code_object", ofProcess + "agent_id>info_agent uri:TEXT load_base:BIGINT load_size:BIGINT load_delta:BIGINT storage_type:TEXT" + extra},
	{"info_kernel_symbol", ofProcess + "code_object_id>info_code_object! kernel_name:TEXT display_name:TEXT kernel_object kernarg_segment_size " +
		"kernarg_segment_alignment group_segment_size private_segment_size sgpr_count arch_vgpr_count accum_vgpr_count" + extra},
	{"track", "nid>info_node! pid>info_process tid>info_thread name_id>string" + extra},
	{"event", "category_id>string stack_id parent_stack_id correlation_id call_stack:JSONB! line_info:JSONB!" + extra},
	{"arg", "event_id>event! position! type:TEXT! name:TEXT! value:TEXT" + extra},
	{"pmc_event", "event_id>event pmc_id>info_pmc! value:REAL extdata:JSONB"},
	{"region", ofProcess + "tid>info_thread! " + timed + "name_id>string! event_id>event" + extra},
	{"sample", "track_id>track! timestamp:BIGINT! event_id>event" + extra},
	{"kernel_dispatch", ofThread + "agent_id>info_agent! kernel_id>info_kernel_symbol! dispatch_id! queue_id>info_queue! stream_id>info_stream! " + timed +
		"private_segment_size group_segment_size workgroup_size_x! workgroup_size_y! workgroup_size_z! grid_size_x! grid_size_y! grid_size_z! " +
		"region_name_id>string event_id>event" + extra},
	{"memory_copy", ofThread + timed + "name_id>string! dst_agent_id>info_agent dst_address src_agent_id>info_agent src_address size! " +
		"queue_id>info_queue stream_id>info_stream region_name_id>string event_id>event" + extra},
	{"memory_allocate", ofThread + "agent_id>info_agent type:TEXT level:TEXT " + timed + "address size! queue_id>info_queue stream_id>info_stream event_id>event" + extra},
}

func (t table) names() []string {
	names := []string{"id"}
	if t.name != "metadata" {
		names = append(names, "guid")
	}
	for spec := range strings.FieldsSeq(t.columns) {
		names = append(names, spec[:strings.IndexAny(spec+"!", ":>!")])
	}
	return names
}

func (t table) create(suffix, guid string) string {
	columns := []string{"id INTEGER NOT NULL PRIMARY KEY"}
	if t.name != "metadata" {
		columns = append(columns, "guid TEXT NOT NULL DEFAULT "+sqlite.Quote(guid))
	}
	for spec := range strings.FieldsSeq(t.columns) {
		spec, required := strings.CutSuffix(spec, "!")
		spec, target, refers := strings.Cut(spec, ">")
		name, kind, hasKind := strings.Cut(spec, ":")
		if !hasKind {
			kind = "INTEGER"
		} else if kind == "JSONB" {
			kind += " DEFAULT '{}'"
		}
		if required {
			kind += " NOT NULL"
		}
		if refers {
			kind += " REFERENCES " + sqlite.Name(prefix+target+suffix) + "(id)"
		}
		columns = append(columns, sqlite.Name(name)+" "+kind)
	}
	return fmt.Sprintf("CREATE TABLE %s (%s);\n", sqlite.Name(prefix+t.name+suffix), strings.Join(columns, ", "))
}

// suffixes finds the sets of tables in a database.
func suffixes(schema sqlite.Schema) (found []string) {
	for name := range schema {
		if suffix, isSet := strings.CutPrefix(name, prefix+"kernel_dispatch"); isSet && schema.Has(prefix+"info_process"+suffix) {
			found = append(found, suffix)
		}
	}
	slices.Sort(found)
	return found
}

// union joins any number of queries, although SQLite allows only 500 in one list.
func union(queries []string) string {
	const most = 400
	if len(queries) <= most {
		return strings.Join(queries, " UNION ALL ")
	}
	var groups []string
	for group := range slices.Chunk(queries, most) {
		groups = append(groups, "SELECT * FROM ("+union(group)+" LIMIT -1)")
	}
	return union(groups)
}
