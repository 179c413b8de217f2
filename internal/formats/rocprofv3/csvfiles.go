package rocprofv3

import (
	"github.com/roclens/roclens/internal/formats"
	"github.com/roclens/roclens/internal/formats/build"
	"github.com/roclens/roclens/internal/formats/csvin"
)

// CSV imports every layout of the CSV files, and those of rocpd convert.
var CSV = &build.Importer{Origin: "rocprofv3's CSV", Rank: 10, Recognise: recogniseCSV, Import: importCSV}

// A table is a kind of CSV file. They are in the order of reading: each may need what earlier ones tell.
type table int

const (
	agentTable table = iota
	callTable
	counterTable
	kernelTable
	copyTable
	scratchTable
	allocationTable
	statisticsTable
	pcSampleTable
	streamedCounterTable
	otherTable
	noTable
)

func tableOf(h csvin.Header) table {
	timed := h.Has("Start_Timestamp", "End_Timestamp")
	switch {
	case h.Has("Node_Id", "Agent_Type"):
		return agentTable
	case h.Has("Name", "Calls", "TotalDurationNs", "MinNs", "MaxNs"):
		return statisticsTable
	case h.Has("Sample_Timestamp", "Exec_Mask"):
		return pcSampleTable
	case h.Has("Counter_Name", "Agent_Id", "Timestamp"):
		return streamedCounterTable
	case h.Has("Counter_Name", "Agent_Id", "Dispatch_Id", "Kernel_Name"):
		return counterTable
	case timed && h.Has("Domain", "Function") && !h.Has("Kind"):
		return callTable
	case timed && h.Has("Kernel_Name") && h.Column("Agent_Id", "Kind") >= 0:
		return kernelTable
	case timed && h.Has("Direction") && h.Column("Source_Agent_Id", "Kind") >= 0:
		return copyTable
	case timed && h.Has("Operation", "Alloc_Flags"):
		return scratchTable
	case timed && h.Has("Operation", "Allocation_Size", "Address"):
		return allocationTable
	case timed && h.Has("Kind", "Correlation_Id"):
		return otherTable
	}
	return noTable
}

type csvFile struct {
	*formats.File
	header csvin.Header
	table  table
}

func openCSV(f *formats.File) csvFile {
	if f.IsJSON() || f.IsSQLite() {
		return csvFile{table: noTable}
	}
	h, _ := csvin.FindHeader(f, func(h csvin.Header) bool { return tableOf(h) != noTable })
	return csvFile{f, h, tableOf(h)}
}

func recogniseCSV(f *formats.File) (string, build.Finding) {
	switch t := openCSV(f).table; {
	case t == noTable:
		return "", build.Foreign
	case t == counterTable:
		return runOfCSV(f.Path), build.Counters
	case t == agentTable || t >= statisticsTable:
		return runOfCSV(f.Path), build.Companion
	}
	return runOfCSV(f.Path), build.Events
}

func runOfCSV(path string) string {
	endings := []string{"agent_info.csv", "domain_stats.csv", "regions_trace.csv", "graph_launch_trace.csv", "hip_event_trace.csv",
		"spm_counter_collection.csv", "spm_counter_collection_trace.csv", "counter_collection.csv", "counter_collection_trace.csv",
		"pc_sampling_host_trap.csv", "pc_sampling_stochastic.csv"}
	for _, d := range domains {
		endings = append(endings, d.file+"_trace.csv", d.file+"_stats.csv")
	}
	return runOf(path, endings...)
}
