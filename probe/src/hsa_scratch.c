// Scratch memory, which the runtime allocates while a queue waits. ROCm 6.0 and older tell no tool.
#include "hsa.h"

enum { EVENTS = 6 };

static hsa_status_t (*earlier_tools[EVENTS])(const struct scratch_event *);
static __thread uint64_t starts[EVENTS / 2] __attribute__((tls_model("initial-exec")));

static void record_scratch(const struct scratch_event *event, enum activity kind) {
    struct queue *q = queue_of(event->queue);
    struct activity_record record = {.start = starts[kind], .end = now(), .bytes = kind == SCRATCH_ALLOCATION ? event->bytes : 0,
                                     .queue = (uint64_t)event->queue, .gpu = q ? q->gpu->serial : 0, .kind = kind, .flags = event->flags};
    define(RECORD_ACTIVITY, &record, sizeof record, "", 0);
}

static hsa_status_t on_scratch(const struct scratch_event *event) {
    uint32_t slot = (event->kind - 1) % EVENTS;
    if (slot % 2 == 0)
        starts[slot / 2] = recording() & DOMAIN_SCRATCH ? now() : 0;
    else if (starts[slot / 2])
        record_scratch(event, slot / 2);
    return earlier_tools[slot] ? earlier_tools[slot](event) : HSA_STATUS_SUCCESS;
}

// Without slots, the runtime is too old. The recorder minds only if a kernel uses scratch.
void scratch_install(void **slots) {
    if (!slots)
        return define_gap(GAP_SCRATCH);
    for (int i = 0; i < EVENTS; i++) {
        if (slots[i] != on_scratch)
            earlier_tools[i] = slots[i];
        slots[i] = on_scratch;
    }
}
