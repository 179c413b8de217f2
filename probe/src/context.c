// What GPU work is launched within. Another thread's doorbell may be the one
// that records the work, so the launching thread says it beforehand.
#include <execinfo.h>

#include "hsa.h"

enum { MAX_FRAMES = 512, LAUNCH_COUNTERS = 4096 };

static void write_context(void *const *frames, int count) {
    size_t size = sizeof(struct context_record);
    struct context_record *record = reserve_text(&self.writer, RECORD_CONTEXT, &size, (const char *)frames, count * sizeof *frames);
    if (!record)
        return;
    record->time = now();
    record->graph = self.graph;
    record->serial = ++self.origin.context;
    commit(&self.writer, size);
}

__attribute__((noinline)) static void write_context_with_stack(void) {
    void *frames[MAX_FRAMES];
    int count = backtrace(frames, MAX_FRAMES);
    define_libraries();
    write_context(frames, count);
}

void record_context(uint32_t domains) {
    uint32_t stops = LOAD(range_stops, ACQUIRE);
    bool same_call = self.origin.call && self.stack_call == self.origin.caller;
    if (!self.context_stale && self.stops_seen == stops && same_call)
        return;
    self.context_stale = false;
    self.stops_seen = stops;
    self.stack_call = self.origin.caller;
    if (domains & DOMAIN_STACKS)
        write_context_with_stack();
    else
        write_context((void *[]){NULL}, 0);
}

// The first backtrace loads the unwinder, which must not happen under a runtime's locks.
__attribute__((constructor)) static void load_unwinder(void) {
    if (settings.wanted & DOMAIN_STACKS)
        backtrace((void *[]){NULL}, 1);
}

// A counter is free again long before its turn comes round. The first is not used.
static uint32_t nodes[LAUNCH_COUNTERS];

uint16_t new_launch(void) {
    static uint32_t launches;
    uint16_t launch = 1 + FETCH_ADD(launches, 1) % (LAUNCH_COUNTERS - 1);
    STORE(nodes[launch], 0, RELAXED);
    return launch;
}

uint32_t next_node(uint16_t launch) { return launch ? FETCH_ADD(nodes[launch], 1) + 1 : 0; }
