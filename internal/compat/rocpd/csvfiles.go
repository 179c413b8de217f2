package rocpd

import (
	"fmt"
	"strings"
)

type csvFile struct{ name, query string }

// csvFiles has the layout of ROCm 7.1. Headers are the columns' names with capitals.
func csvFiles(numbering string, rename bool) []csvFile {
	agent := func(lead string) string {
		return strings.ReplaceAll(map[string]string{
			"absolute": "'Agent ' || *abs_index", "relative": "'Agent ' || *log_index", "type-relative": "*type || ' ' || *type_index",
		}[numbering], "*", lead+"agent_")
	}
	kernel := "name"
	if rename {
		kernel = "coalesce(nullif(region, ''), name)"
	}
	const (
		correlation = "stack_id AS correlation_id"
		times       = `start AS start_timestamp, "end" AS end_timestamp`
		registers   = "scratch_size, vgpr_count, accum_vgpr_count, sgpr_count"
	)
	events := func(name, view string, columns ...string) csvFile {
		return csvFile{name + "_trace", "SELECT guid, " + strings.Join(columns, ", ") + " FROM " + view + ` ORDER BY guid, start, "end" DESC`}
	}
	return []csvFile{
		{"agent_info", agentsQuery()},
		events("counter_collection", "counters_collection", correlation, "dispatch_id", agent("")+" AS agent_id",
			"queue_id, pid AS process_id, tid AS thread_id, grid_size, kernel_id, kernel_name, workgroup_size, lds_block_size", registers, "counter_name, value AS counter_value", times),
		events("kernel", "kernels", "'KERNEL_DISPATCH' AS kind", agent("")+" AS agent_id", "queue_id, stream_id, tid AS thread_id, dispatch_id, kernel_id",
			kernel+" AS kernel_name", correlation, times, "lds_size AS lds_block_size", registers,
			"workgroup_x AS workgroup_size_x, workgroup_y AS workgroup_size_y, workgroup_z AS workgroup_size_z, grid_x AS grid_size_x, grid_y AS grid_size_y, grid_z AS grid_size_z"),
		events("memory_allocation", "memory_allocations", "'MEMORY_ALLOCATION' AS kind",
			"CASE level WHEN 'SCRATCH' THEN 'SCRATCH_MEMORY_' WHEN 'VIRTUAL' THEN 'MEMORY_ALLOCATION_VMEM_' ELSE 'MEMORY_ALLOCATION_' END || iif(type = 'ALLOC', 'ALLOCATE', type) AS operation",
			"iif(type = 'FREE', NULL, "+agent("")+") AS agent_id", "size AS allocation_size, printf('0x%016X', address) AS address", correlation, times),
		events("memory_copy", "memory_copies", "'MEMORY_COPY' AS kind, name AS direction, stream_id",
			agent("src_")+" AS source_agent_id", agent("dst_")+" AS destination_agent_id", correlation, times),
		events("regions", "regions_and_samples", "category AS domain", regionName+" AS function", "pid AS process_id, tid AS thread_id", correlation, times),
		events("scratch_memory", "scratch_memory", "'SCRATCH_MEMORY' AS kind, 'SCRATCH_MEMORY_' || operation AS operation", agent("")+" AS agent_id",
			"queue_id, tid AS thread_id, alloc_flags", times),
	}
}

func agentsQuery() string {
	properties := func(path, lead, keys string) (columns string) {
		for key := range strings.FieldsSeq(keys) {
			columns += fmt.Sprintf(", json_extract(extdata, '$.%s%s') AS %s%[2]s", path, key, lead)
		}
		return columns
	}
	return "SELECT guid" + properties("", "", "node_id logical_node_id") + ", type AS agent_type" +
		properties("", "", `cpu_cores_count simd_count cpu_core_id_base simd_id_base max_waves_per_simd lds_size_in_kb gds_size_in_kb num_gws wave_front_size
			num_xcc cu_count array_count num_shader_banks simd_arrays_per_engine cu_per_simd_array simd_per_cu max_slots_scratch_cu gfx_target_version vendor_id
			device_id location_id domain drm_render_minor num_sdma_engines num_sdma_xgmi_engines num_sdma_queues_per_engine num_cp_queues
			max_engine_clk_ccompute max_engine_clk_fcompute`) +
		", json_extract(extdata, '$.sdma_fw_version.uCodeSDMA') AS sdma_fw_version, json_extract(extdata, '$.fw_version.uCode') AS fw_version" +
		properties("capability.", "cap_", `HotPluggable HSAMMUPresent SharedWithGraphics QueueSizePowerOfTwo QueueSize32bit QueueIdleEvent VALimit
			WatchPointsSupported WatchPointsTotalBits DoorbellType AQLQueueDoubleMap DebugTrapSupported WaveLaunchTrapOverrideSupported WaveLaunchModeSupported
			PreciseMemoryOperationsSupported DEPRECATED_SRAM_EDCSupport Mem_EDCSupport RASEventNotify ASICRevision SRAM_EDCSupport SVMAPISupported
			CoherentHostAccess DebugSupportedFirmware`) +
		properties("", "", "cu_per_engine max_waves_per_cu workgroup_max_size family_id grid_max_size local_mem_size hive_id gpu_id") +
		properties("workgroup_max_dim.", "workgroup_max_dim_", "x y z") + properties("grid_max_dim.", "grid_max_dim_", "x y z") +
		", name, vendor_name, product_name, model_name FROM rocpd_info_agent"
}
