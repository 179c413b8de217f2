package rocpd

import (
	"fmt"
	"strings"
)

// A view is a query of one table, known as x, and of the rows that it refers to.
type view struct{ name, query string }

// join adds the row that a column refers to, as in join("info_process p", "x.pid"). Ids count only within one guid.
func join(table, id string) string {
	_, alias, _ := strings.Cut(table, " ")
	return fmt.Sprintf(" JOIN %s%s ON %s.id = %s AND %[3]s.guid = x.guid", prefix, table, alias, id)
}

func maybe(table, id string) string { return " LEFT" + join(table, id) }

// agent has the columns that number an agent.
func agent(alias, lead string) string {
	return fmt.Sprintf("%s.absolute_index AS %sagent_abs_index, %[1]s.logical_index AS %[2]sagent_log_index, "+
		"%[1]s.type_index AS %[2]sagent_type_index, %[1]s.type AS %[2]sagent_type", alias, lead)
}

func fromJSON(keys ...string) string {
	var columns string
	for _, key := range keys {
		path, name, renamed := strings.Cut(key, " ")
		if !renamed {
			name = path
		}
		columns += fmt.Sprintf(", json_extract(x.extdata, '$.%s') AS %s", path, name)
	}
	return columns
}

func statistics(events string) string {
	return `SELECT name, count(*) AS total_calls, sum(ns) / 1000.0 AS total_duration, sum(ns) / count(*) / 1000.0 AS average,
  sum(ns) * 100.0 / sum(sum(ns)) OVER () AS percentage FROM (` + events + `) GROUP BY name ORDER BY total_duration DESC`
}

// views has the names and columns that AMD's schema 3.0.0 has.
func views() []view {
	const (
		category = "c.string AS category"
		span     = `x.start, x."end", x."end" - x.start AS duration`
		stack    = "e.stack_id, e.parent_stack_id, e.correlation_id AS corr_id"
		details  = "x.event_id, " + stack + ", e.extdata, e.call_stack, e.line_info"
		machine  = "n.id AS nid, n.machine_id, n.system_name, n.hostname, n.release AS system_release, n.version AS system_version"
	)
	process, thread := join("info_process p", "x.pid"), join("info_thread t", "x.tid")
	event := join("event e", "x.event_id") + maybe("string c", "e.category_id")
	lanes := maybe("info_queue q", "x.queue_id") + maybe("info_stream st", "x.stream_id")
	sample := " FROM rocpd_sample x" + join("track k", "x.track_id") + event + join("info_process p", "k.pid") + join("info_thread t", "k.tid") + maybe("string s", "k.name_id")
	memory := " FROM rocpd_memory_allocate x" + event + process + thread + maybe("info_agent a", "x.agent_id")
	counted := " FROM rocpd_pmc_event x" + join("info_pmc i", "x.pmc_id") + event + " JOIN rocpd_kernel_dispatch k ON k.event_id = x.event_id AND k.guid = x.guid" +
		join("info_process p", "k.pid") + join("info_kernel_symbol s", "k.kernel_id")
	kernelTimes := `SELECT s.display_name AS name, x."end" - x.start AS ns FROM rocpd_kernel_dispatch x` + join("info_kernel_symbol s", "x.kernel_id")
	namedTimes := func(table string) string {
		return ` UNION ALL SELECT s.string, x."end" - x.start FROM ` + prefix + table + " x" + join("string s", "x.name_id")
	}
	return []view{
		{"code_objects", "SELECT x.id, x.guid, x.nid, p.pid, a.absolute_index AS agent_abs_index, x.uri, x.load_base, x.load_size, x.load_delta, x.storage_type AS storage_type_str" +
			fromJSON("size code_object_size", "storage_type", "memory_base", "memory_size") + " FROM rocpd_info_code_object x" + join("info_agent a", "x.agent_id") + process},
		{"kernel_symbols", `SELECT x.id, x.guid, x.nid, p.pid, x.code_object_id, x.kernel_name, x.display_name, x.kernel_object, x.kernarg_segment_size,
  x.kernarg_segment_alignment, x.group_segment_size, x.private_segment_size, x.sgpr_count, x.arch_vgpr_count, x.accum_vgpr_count` +
			fromJSON("size kernel_symbol_size", "kernel_id", "kernel_code_entry_byte_offset", "formatted_kernel_name", "demangled_kernel_name",
				"truncated_kernel_name", "kernel_address.handle kernel_address") + " FROM rocpd_info_kernel_symbol x" + process},
		{"processes", "SELECT " + machine + `, x.guid, x.ppid, x.pid, x.init, x.start, x."end", x.fini, x.command FROM rocpd_info_process x` + join("info_node n", "x.nid")},
		{"threads", "SELECT " + machine + `, x.guid, p.ppid, p.pid, x.tid, x.start, x."end", x.name FROM rocpd_info_thread x` + process + join("info_node n", "x.nid")},
		{"regions", "SELECT x.id, x.guid, " + category + ", s.string AS name, x.nid, p.pid, t.tid, " + span + ", " + details +
			" FROM rocpd_region x" + event + join("string s", "x.name_id") + process + thread},
		{"region_args", "SELECT x.id, x.guid, x.nid, p.pid, a.type, a.name, a.value FROM rocpd_region x JOIN rocpd_arg a ON a.event_id = x.event_id AND a.guid = x.guid" + process},
		{"samples", "SELECT x.id, x.guid, " + category + ", s.string AS name, k.nid, p.pid, t.tid, x.timestamp, " + details + sample},
		{"sample_regions", "SELECT x.id, x.guid, " + category + `, s.string AS name, k.nid, p.pid, t.tid, x.timestamp AS start, x.timestamp AS "END", 0 AS duration, ` + details + sample},
		{"regions_and_samples", "SELECT * FROM regions UNION ALL SELECT * FROM sample_regions"},
		{"kernels", "SELECT x.id, x.guid, t.tid, " + category + ", r.string AS region, s.display_name AS name, x.nid, p.pid, " + agent("a", "") + `,
  s.code_object_id, x.kernel_id, x.dispatch_id, x.stream_id, x.queue_id, q.name AS queue, st.name AS stream, ` + span + `,
  x.grid_size_x AS grid_x, x.grid_size_y AS grid_y, x.grid_size_z AS grid_z, x.workgroup_size_x AS workgroup_x, x.workgroup_size_y AS workgroup_y,
  x.workgroup_size_z AS workgroup_z, x.group_segment_size AS lds_size, x.private_segment_size AS scratch_size, s.arch_vgpr_count AS vgpr_count,
  s.accum_vgpr_count, s.sgpr_count, s.group_segment_size AS static_lds_size, s.private_segment_size AS static_scratch_size, ` + stack +
			" FROM rocpd_kernel_dispatch x" + event + join("info_agent a", "x.agent_id") + join("info_kernel_symbol s", "x.kernel_id") + process + thread +
			maybe("string r", "x.region_name_id") + lanes},
		{"pmc_info", "SELECT x.id, x.guid, x.nid, p.pid, a.absolute_index AS agent_abs_index, x.is_constant, x.is_derived, x.name, x.description, x.block, x.expression" +
			" FROM rocpd_info_pmc x" + join("info_agent a", "x.agent_id") + process},
		{"pmc_events", "SELECT x.id, x.guid, x.pmc_id, x.event_id, " + category + `, s.display_name AS name, k.nid, p.pid, k.dispatch_id,
  k.start, k."end", k."end" - k.start AS duration, i.name AS counter_name, x.value AS counter_value` + counted},
		{"events_args", "SELECT x.event_id, " + category + `, e.stack_id, e.parent_stack_id, e.correlation_id, x.position AS arg_position,
  x.type AS arg_type, x.name AS arg_name, x.value AS arg_value, e.call_stack, e.line_info, x.extdata FROM rocpd_arg x` + event},
		{"stream_args", `SELECT x.id AS argument_id, x.event_id, x.position AS arg_position, x.type AS arg_type, x.value AS arg_value, st.id AS stream_id,
  st.nid, p.pid, st.name AS stream_name, st.extdata FROM rocpd_arg x` + join("info_stream st", "json_extract(x.extdata, '$.stream_id')") +
			join("info_process p", "st.pid") + " WHERE x.name = 'stream'"},
		{"memory_copies", "SELECT x.id, x.guid, " + category + ", x.nid, p.pid, t.tid, " + span + `, s.string AS name, r.string AS region_name, x.stream_id, x.queue_id,
  st.name AS stream_name, q.name AS queue_name, x.size, dst.name AS dst_device, ` + agent("dst", "dst_") + ", x.dst_address, src.name AS src_device, " +
			agent("src", "src_") + ", x.src_address, " + stack + " FROM rocpd_memory_copy x" + event + join("string s", "x.name_id") + process + thread +
			maybe("string r", "x.region_name_id") + maybe("info_agent dst", "x.dst_agent_id") + maybe("info_agent src", "x.src_agent_id") + lanes},
		{"memory_allocations", "SELECT x.id, x.guid, " + category + ", x.nid, p.pid, t.tid, " + span + ", x.type, x.level, a.name AS agent_name, " + agent("a", "") +
			", x.address, x.size, x.queue_id, q.name AS queue_name, x.stream_id, st.name AS stream_name, " + stack + memory + lanes},
		{"scratch_memory", "SELECT x.id, x.guid, x.nid, p.pid, x.type AS operation, a.name AS agent_name, " + agent("a", "") + ", x.queue_id, t.tid" + fromJSON("flags alloc_flags") +
			", " + span + ", x.size, x.address, e.correlation_id, " + stack + ", " + category + ", e.extdata AS event_extdata" + memory + " WHERE x.level = 'SCRATCH' ORDER BY x.start"},
		{"counters_collection", "SELECT min(x.id) AS id, x.guid, k.dispatch_id, k.kernel_id, x.event_id, e.correlation_id, e.stack_id, e.parent_stack_id, p.pid, t.tid, k.agent_id, " +
			agent("a", "") + `, k.queue_id, k.grid_size_x, k.grid_size_y, k.grid_size_z, k.grid_size_x * k.grid_size_y * k.grid_size_z AS grid_size,
  s.display_name AS kernel_name, r.string AS kernel_region, k.workgroup_size_x, k.workgroup_size_y, k.workgroup_size_z,
  k.workgroup_size_x * k.workgroup_size_y * k.workgroup_size_z AS workgroup_size, k.group_segment_size AS lds_block_size, k.private_segment_size AS scratch_size,
  s.arch_vgpr_count AS vgpr_count, s.accum_vgpr_count, s.sgpr_count, i.name AS counter_name, i.symbol AS counter_symbol, i.component, i.description, i.block,
  i.expression, i.value_type, i.id AS counter_id, sum(x.value) AS value, k.start, k."end", i.is_constant, i.is_derived, k."end" - k.start AS duration, ` +
			category + ", k.nid, e.extdata, s.code_object_id" + counted + join("info_agent a", "k.agent_id") + join("info_thread t", "k.tid") +
			maybe("string r", "k.region_name_id") + " GROUP BY x.guid, k.dispatch_id, i.name, k.agent_id"},
		{"top_kernels", statistics(kernelTimes)},
		{"busy", `SELECT x.agent_id, a.type, GpuTime, WallTime, 1.0 * GpuTime / WallTime AS Busy FROM (
  SELECT agent_id, guid, sum("end" - start) AS GpuTime, max(max("end")) OVER () - min(min(start)) OVER () AS WallTime FROM (
    SELECT agent_id, guid, start, "end" FROM rocpd_kernel_dispatch UNION ALL SELECT dst_agent_id, guid, start, "end" FROM rocpd_memory_copy)
  GROUP BY agent_id, guid) x` + join("info_agent a", "x.agent_id")},
		{"top", statistics(kernelTimes + namedTimes("memory_copy") + namedTimes("region"))},
	}
}
