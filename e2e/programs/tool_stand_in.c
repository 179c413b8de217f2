// An HSA tool that stands in for what no package has. STAND_IN chooses:
//
//   register  a runtime built with rocprofiler-register, which offers its table that way
//   rocm10    the same with ROCm 10's longer table and hsa_amd_queue_create
//   future    the same with a table of an unknown version
//   profiler  a second profiler that, like rocprofiler-sdk, intercepts queues,
//             gives each kernel a signal of its own, and adds a barrier
#include <hsa/hsa_ext_amd.h>

#include "check.h"
#include "queue_descriptor.h"

struct table {
    uint32_t major, bytes, step, reserved;
    void *slots[128];
};

static struct root {
    uint32_t major, bytes, step, reserved;
    struct table *core, *amd;
} *root;

#define CORE(slot, name) ((__typeof__(name) *)root->core->slots[slot])
#define AMD(old, new) root->amd->slots[root->amd->major == 1 ? old : new]

__attribute__((weak)) int rocprofiler_register_library_api_table(const char *, void *, uint32_t, void **, uint64_t, void *);

static void offer(struct root *tables) {
    if (rocprofiler_register_library_api_table)
        rocprofiler_register_library_api_table("hsa", NULL, 1, &(void *){tables}, 1, NULL);
}

enum { QUEUE_CREATE = 7, DESCRIBED_QUEUE_CREATE = 86, ROCM10_SLOTS = 93 };
static struct table longer;
static __typeof__(hsa_queue_create) *plain_create;

static hsa_status_t create_described(hsa_agent_t agent, struct queue_descriptor *all, uint32_t count) {
    hsa_status_t first_error = HSA_STATUS_SUCCESS;
    for (struct queue_descriptor *d = all; d < all + count; d++) {
        d->queue = NULL;
        hsa_status_t status = plain_create(agent, d->bytes / 64, HSA_QUEUE_TYPE_MULTI, NULL, NULL, 0, 0, &d->queue);
        first_error = first_error ? first_error : status;
    }
    return first_error;
}

hsa_status_t hsa_amd_queue_create(hsa_agent_t agent, struct queue_descriptor *all, uint32_t count) {
    return ((__typeof__(create_described) *)longer.slots[DESCRIBED_QUEUE_CREATE])(agent, all, count);
}

static void offer_rocm10(void) {
    struct root copy = *root;
    memcpy(&longer, root->amd, root->amd->bytes);
    longer.bytes = 16 + 8 * ROCM10_SLOTS;
    longer.slots[DESCRIBED_QUEUE_CREATE] = create_described;
    plain_create = root->core->slots[QUEUE_CREATE];
    copy.amd = &longer;
    offer(&copy);
    memcpy(root->amd->slots, longer.slots, root->amd->bytes - 16);
}

static hsa_signal_t signals[4096];
static uint32_t kernels;

static void intercept(const void *packets, uint64_t count, uint64_t index, void *data, void (*write)(const void *, uint64_t)) {
    (void)index, (void)data;
    hsa_kernel_dispatch_packet_t both[2] = {*(const hsa_kernel_dispatch_packet_t *)packets};
    EXPECT(count == 1);
    if ((uint8_t)both[0].header != HSA_PACKET_TYPE_KERNEL_DISPATCH)
        return write(packets, 1);
    both[1].header = HSA_PACKET_TYPE_BARRIER_AND | 1 << HSA_PACKET_HEADER_BARRIER;
    both[1].completion_signal = both[0].completion_signal;
    hsa_signal_t *own = &signals[__atomic_fetch_add(&kernels, 1, __ATOMIC_RELAXED)];
    OK(CORE(37, hsa_signal_create)(1, 0, NULL, own));
    both[0].completion_signal = *own;
    write(both, 2);
}

static hsa_status_t create_intercepted(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                                       void (*on_error)(hsa_status_t, hsa_queue_t *, void *), void *data,
                                       uint32_t scratch, uint32_t lds, hsa_queue_t **queue) {
    OK(((__typeof__(hsa_queue_create) *)AMD(35, 37))(agent, size, type, on_error, data, scratch, lds, queue));
    OK(((hsa_status_t(*)(hsa_queue_t *, void *, void *))AMD(36, 38))(*queue, intercept, NULL));
    return ((__typeof__(hsa_amd_profiling_set_profiler_enabled) *)AMD(2, 2))(*queue, 1);
}

// The end stamp is the sixth word of a signal. HIP's hsa_shut_down or the exit may come first.
void OnUnload(void) {
    uint32_t timed = 0;
    for (uint32_t i = 0; i < kernels; i++)
        timed += ((uint64_t *)signals[i].handle)[5] != 0;
    if (kernels)
        printf("the other profiler timed %u kernels\n", timed);
    kernels = 0;
}

__attribute__((destructor)) static void at_exit(void) { OnUnload(); }

_Bool OnLoad(struct root *tables) {
    const char *role = getenv("STAND_IN");
    root = tables;
    if (!strcmp(role, "register"))
        offer(root);
    if (!strcmp(role, "rocm10"))
        offer_rocm10();
    if (!strcmp(role, "future"))
        offer(&(struct root){.major = 9, .core = root->core, .amd = root->amd});
    if (!strcmp(role, "profiler")) {
        offer(root);
        root->core->slots[QUEUE_CREATE] = create_intercepted;
    }
    return 1;
}
