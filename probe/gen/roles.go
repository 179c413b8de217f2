package main

import (
	"regexp"
	"slices"
	"strings"

	"github.com/roclens/roclens/probe/api"
)

// A rule gives the functions whose names match a hook, in hooks.c, and says which parameters it reads.
type rule struct {
	names         *regexp.Regexp
	hook, variant string
	// The domains that need the hook.
	wakes string
	// A role goes to the last parameter that has one of its names or types.
	roles map[string]string
}

func named(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(` + pattern + `)(_spt)?$`) }

var (
	copyRoles = map[string]string{"DESTINATION": "dst", "SOURCE": "src", "SYMBOL": "symbol", "COUNT": "sizeBytes width", "ROWS": "height"}
	fillRoles = map[string]string{"DESTINATION": "dst dest", "COUNT": "sizeBytes count width", "ROWS": "height"}
	event     = map[string]string{"HANDLE": "hipEvent_t"}
	allocated = map[string]string{"DESTINATION": "void** hipDeviceptr_t*", "COUNT": "size"}
)

// The first rule that matches counts. The variant of a copy or fill is the size of its items.
var rules = []rule{
	{named(`hip(Stream|GraphExec)Destroy`), "DESTROY", "0", "HANDLES", map[string]string{"HANDLE": "hipStream_t hipGraphExec_t"}},
	{named(`hipEventDestroy`), "DESTROY", "0", "HANDLES", event},
	{named(`ncclComm(Destroy|Abort)`), "DESTROY", "0", "HANDLES", map[string]string{"HANDLE": "ncclComm_t"}},

	{named(`hipMemcpy(2D|HtoD|DtoH|DtoD|Peer|ToSymbol|FromSymbol)?(Async|WithStream)?`), "COPY", "1", "COPIES", copyRoles},
	{named(`hipMemset(D8|2D)?(Async)?`), "FILL", "1", "COPIES", fillRoles},
	{named(`hipMemsetD16(Async)?`), "FILL", "2", "COPIES", fillRoles},
	{named(`hipMemsetD32(Async)?`), "FILL", "4", "COPIES", fillRoles},
	{named(`hipMemcpyParam2D(Async)?|hipDrvMemcpy2DUnaligned`), "COPY_2D", "0", "COPIES", map[string]string{"HANDLE": "pCopy"}},
	{named(`hipMemcpy3D(Async)?`), "COPY_3D", "0", "COPIES", map[string]string{"HANDLE": "p"}},
	{named(`hipMemcpy(3D)?BatchAsync`), "NONE", "0", "COPIES", nil}, // each of its copies is shown by itself
	{named(`hip(Drv)?Mem(cpy|set)\w*`), "TRANSFER", "0", "COPIES", nil},

	{named(`hipGraphLaunch`), "GRAPH", "0", "KERNELS COPIES", map[string]string{"HANDLE": "hipGraphExec_t"}},

	{named(`hipEventRecord(WithFlags)?|hip(ExtLaunch|ExtModuleLaunch|HccModuleLaunch)Kernel`), "SYNC", "SYNC_RECORDS", "EVENTS", event},
	{named(`hipStreamWaitEvent`), "SYNC", "SYNC_STREAM_WAITS", "EVENTS", event},
	{named(`hipEventSynchronize`), "SYNC", "SYNC_HOST_WAITS", "EVENTS", event},

	{named(`hip(HostMalloc|HostAlloc|MallocHost|MemAllocHost|ExtHostAlloc)`), "ALLOCATE", "MEMORY_GIVEN_PINNED", "HANDLES", allocated},
	{named(`hipMallocManaged`), "ALLOCATE", "MEMORY_GIVEN_MANAGED", "HANDLES", allocated},
	{named(`hipHostRegister`), "ALLOCATE", "MEMORY_REGISTERED", "HANDLES", map[string]string{"HANDLE": "hostPtr"}},
	{named(`hip(Malloc(Pitch|3D|Array|3DArray|MipmappedArray)?|ExtMallocWithFlags|MemAllocPitch|MemCreate|Array(3D)?Create)`),
		"ALLOCATE", "MEMORY_GIVEN", "ALLOCATIONS", allocated},
	{named(`hip(Free|FreeHost|HostFree|HostUnregister)`), "FREE", "0", "HANDLES", map[string]string{"HANDLE": "ptr hostPtr"}},

	{named(`nccl(AllReduce|AllGather|All[Tt]o[Aa]llv?|Bcast|Broadcast|Gather|Scatter|Reduce|ReduceScatter|Send|Recv|AllReduceWithBias)`),
		"COLLECTIVE", "0", "RCCL", map[string]string{"HANDLE": "ncclComm_t", "COUNT": "count sendcount recvcount", "COUNTS": "sendcounts",
			"TYPE": "ncclDataType_t", "PEER": "root peer"}},
}

func ruleFor(f *api.Function) rule {
	if i := slices.IndexFunc(rules, func(r rule) bool { return r.names.MatchString(f.Name()) }); i >= 0 {
		return rules[i]
	}
	return rule{hook: "NONE", variant: "0"}
}

// rolesOf gives each role's word.
func rolesOf(f *api.Function, r rule) map[string]int {
	roles := map[string]int{}
	for _, p := range f.Signature().Parameters {
		spelt := strings.TrimPrefix(strings.ReplaceAll(p.Type, " ", ""), "const")
		if _, taken := roles["STREAM"]; spelt == "hipStream_t" && !taken {
			roles["STREAM"] = p.Word
		}
		for role, names := range r.roles {
			if wanted := strings.Fields(names); slices.Contains(wanted, p.Name) || slices.Contains(wanted, spelt) {
				roles[role] = p.Word
			}
		}
	}
	return roles
}

// defaultStream is where a call's GPU work goes if no argument names a stream.
func defaultStream(f *api.Function, hasStream bool) string {
	switch name := f.Name(); {
	case f.Domain != "hip" && !hasStream, !hasStream && strings.Contains(name, "Launch"): // it is inside an argument, or in an earlier call
		return "STREAM_UNKNOWN"
	case strings.HasSuffix(name, "_spt"):
		return "STREAM_PER_THREAD"
	}
	return "0"
}
