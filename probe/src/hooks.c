// What the probe reads from the arguments of HIP's and RCCL's calls.
#include <stdlib.h>

#include "calls.h"
#include "hsa.h"

static bool capturing(uint64_t stream) {
    uint32_t (*query)(uint64_t, int *) = real_function(ID_hipStreamIsCapturing, NULL);
    int state = 0;
    return stream > STREAM_LEGACY && query && !query(stream, &state) && state;
}

static uint64_t stream_of(const struct call *call) { return argument(call, STREAM) ?: call->function->default_stream; }

// With AMD_DIRECT_DISPATCH=0 another thread does a call's work, and we cannot tell what it was.
static bool dispatches_directly;

__attribute__((constructor)) static void read_dispatch_mode(void) {
    const char *mode = getenv("AMD_DIRECT_DISPATCH");
    dispatches_directly = !mode || atoi(mode) || !strcmp(mode, "true");
}

static uint64_t address_of(uint64_t symbol) {
    uint32_t (*find)(uint64_t *, uint64_t) = real_function(ID_hipGetSymbolAddress, NULL);
    uint64_t address = 0;
    return symbol && find && !find(&address, symbol) ? address : 0;
}

struct request {
    uint64_t to, from, bytes;
};

// The structs are read as words. One that names an array has no addresses.
static struct request request_of(const struct call *call) {
    const struct description *f = call->function;
    const uint64_t *p = (const uint64_t *)argument(call, HANDLE);
    switch (f->hook) {
    case HOOK_COPY_3D: // array, position and pitched pointer for each side, then the extent
        return p[0] || p[8] ? (struct request){0} : (struct request){p[12], p[4], p[16] * p[17] * p[18]};
    case HOOK_COPY_2D: // x, y, type, host, device, array and pitch for each side, then width and height
        // The types' numbers changed in HIP 6, so only a side with one address is understood.
        if (!p[3] == !p[4] || !p[10] == !p[11])
            return (struct request){0};
        return (struct request){p[10] | p[11], p[3] | p[4], p[14] * p[15]};
    case HOOK_TRANSFER:
        return (struct request){0};
    }
    uint64_t symbol = self.cpu_copy_from ? address_of(argument(call, SYMBOL)) : 0; // only the CPU's copy needs it
    return (struct request){argument(call, DESTINATION) ?: symbol, argument(call, SOURCE) ?: symbol,
                            argument(call, COUNT) * f->variant * (f->at[ROWS] ? argument(call, ROWS) : 1)};
}

static void transferred(const struct call *call, bool succeeded) {
    bool is_real = succeeded && !(self.cpu_copy_from && capturing(stream_of(call)));
    struct request request = is_real ? request_of(call) : (struct request){0};
    end_transfer((void *)request.to, (void *)request.from, request.bytes, call->function->hook == HOOK_FILL);
}

static void used_event(const struct call *call) {
    if (!argument(call, HANDLE) || capturing(stream_of(call)))
        return;
    struct sync_record record = {.head.value = call->function->variant, .work = {0, now(), self.origin}, .event = argument(call, HANDLE)};
    define(RECORD_SYNC, &record, sizeof record, NULL, 0);
}

static void allocated(const struct call *call) {
    enum memory_change change = call->function->variant;
    uint64_t address = argument(call, HANDLE), *output = (uint64_t *)argument(call, DESTINATION);
    address = output ? *output : address ?: self.last_allocation;
    if (address)
        define_memory(change, address, argument(call, COUNT), change == MEMORY_GIVEN ? (struct place){0} : place_of((void *)address, 0));
}

static void communicated(const struct call *call) {
    typedef int question(uint64_t communicator, uint32_t *answer);
    question *rank = real_function(ID_ncclCommUserRank, NULL), *ranks = real_function(ID_ncclCommCount, NULL);
    struct collective_record made = {.items = argument(call, COUNT), .communicator = argument(call, HANDLE), .call = self.origin.call,
                                     .peer = call->function->at[PEER] ? argument(call, PEER) : UINT32_MAX};
    if (!made.communicator || !rank || !ranks || rank(made.communicator, &made.rank) || ranks(made.communicator, &made.ranks))
        return;
    const size_t *counts = (const size_t *)argument(call, COUNTS);
    for (uint32_t i = 0; counts && i < made.ranks; i++)
        made.items += counts[i];
    struct collective_record *record = reserve(&self.writer, RECORD_COLLECTIVE, sizeof *record, argument(call, TYPE));
    if (!record)
        return;
    made.head = record->head;
    *record = made;
    commit(&self.writer, sizeof *record);
}

static void set_graph(uint64_t graph) {
    self.graph = graph;
    self.origin.launch = graph ? new_launch() : 0;
    self.context_stale = true;
}

static bool records_transfer(const struct call *call) {
    return call->function->hook >= HOOK_COPY && call->function->hook <= HOOK_TRANSFER && call->domains & DOMAIN_COPIES;
}

// An address is given up before the call: after it, another thread may have been given the same.
void before_call(struct call *call) {
    uint64_t handle = argument(call, HANDLE);
    switch (call->function->hook) {
    case HOOK_DESTROY:
        return define(RECORD_HANDLE_END, &(struct handle_end_record){.handle = handle, .time = now()}, sizeof(struct handle_end_record), NULL, 0);
    case HOOK_GRAPH:
        return set_graph(handle);
    case HOOK_ALLOCATE:
        self.last_allocation = 0;
        return;
    case HOOK_FREE:
        return handle ? define_memory(MEMORY_RETURNED, handle, 0, place_of((void *)handle, 0)) : (void)0;
    }
    if (records_transfer(call))
        begin_transfer(dispatches_directly);
}

void after_call(struct call *call, bool succeeded) {
    enum hook hook = call->function->hook;
    if (records_transfer(call))
        transferred(call, succeeded);
    else if (hook == HOOK_GRAPH)
        set_graph(0);
    else if (succeeded && hook == HOOK_SYNC && call->domains & DOMAIN_EVENTS)
        used_event(call);
    else if (succeeded && hook == HOOK_ALLOCATE)
        allocated(call);
    else if (succeeded && hook == HOOK_COLLECTIVE && call->domains & DOMAIN_RCCL)
        communicated(call);
}
