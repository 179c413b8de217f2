// Sees each packet before the GPU does, in place. The program reserves slots on
// a write index of ours, and the real one moves only when it rings the doorbell.
#include <stdlib.h>

#include "hsa.h"

struct queue {
    amd_queue_t *hsa; // NULL while the entry is free
    hsa_signal_t doorbell;
    struct gpu *gpu;
    uint32_t users; // a GPU's cooperative queue is handed out more than once
    // Who reserved each slot. Another thread's doorbell may be the one that publishes it.
    struct origin *origins;
    uint64_t origin_mask;

    uint64_t reserved;
    uint32_t rings; // doorbell rings not yet served; whoever raises it from 0 serves them all
    uint64_t published, lap_end;
    struct track track;
};

// Entries are reused but never freed, so that looking one up needs no lock.
static struct queue *queues[MAX_QUEUES];
static uint32_t queue_count;
static pthread_mutex_t queues_lock = PTHREAD_MUTEX_INITIALIZER;

static struct queue *search(const void *hsa) {
    for (uint32_t i = 0, count = LOAD(queue_count, ACQUIRE); i < count; i++)
        if (LOAD(queues[i]->hsa, ACQUIRE) == hsa)
            return self.last_queue = queues[i];
    return NULL;
}

HOT struct queue *queue_of(const void *hsa) {
    struct queue *last = self.last_queue;
    return likely(last && LOAD(last->hsa, ACQUIRE) == hsa) ? last : search(hsa);
}

HOT const amd_signal_t *as_doorbell(hsa_signal_t signal) {
    const amd_signal_t *s = (const amd_signal_t *)signal.handle;
    return s && (s->kind == AMD_SIGNAL_KIND_DOORBELL || s->kind == AMD_SIGNAL_KIND_LEGACY_DOORBELL) ? s : NULL;
}

HOT void note_origin(struct queue *q, uint64_t from, uint64_t to) {
    if (unlikely(!attached()))
        return;
    for (uint64_t i = from; i < to && i - from <= q->origin_mask; i++)
        q->origins[i & q->origin_mask] = self.origin;
}

HOT hsa_kernel_dispatch_packet_t *packet_at(amd_queue_t *hsa, uint64_t index) {
    return (hsa_kernel_dispatch_packet_t *)hsa->hsa_queue.base_address + (index & (hsa->hsa_queue.size - 1));
}

// blit_kind returns BLIT_KINDS for anything but one of HIP's copy kernels.
HOT enum blit blit_kind(struct queue *q, const hsa_kernel_dispatch_packet_t *packet) {
    enum blit kind = 0;
    while (kind < BLIT_KINDS && packet->kernel_object != LOAD(q->gpu->copy_kernels[kind].address, ACQUIRE))
        kind++;
    return kind < BLIT_KINDS && packet->kernel_object ? kind : BLIT_KINDS;
}

HOT void record_dispatch(struct queue *q, const hsa_kernel_dispatch_packet_t *packet, uint64_t index) {
    enum blit kind = blit_kind(q, packet);
    if (unlikely(kind != BLIT_KINDS))
        record_blit(q->gpu, kind, packet->kernarg_address);
    struct dispatch_record *record = reserve(&self.writer, RECORD_DISPATCH, sizeof *record, q->gpu->serial);
    if (unlikely(!record))
        return;
    record->work = (struct work){q->track.last_ticket, now(), q->origins[index & q->origin_mask]};
    record->kernel = packet->kernel_object;
    memcpy(record->grid, &packet->grid_size_x, sizeof record->grid);
    memcpy(record->workgroup, &packet->workgroup_size_x, sizeof record->workgroup);
    record->lds_bytes = packet->group_segment_size;
    record->scratch_bytes = packet->private_segment_size;
    commit(&self.writer, sizeof *record);
}

// Every kind of packet has its completion signal where a dispatch has it.
HOT void observe(struct queue *q, hsa_kernel_dispatch_packet_t *packet, uint64_t index) {
    enum { BARRIER_VALUE_FORMAT = 2 };
    uint8_t type = packet->header;
    bool is_kernel = type == HSA_PACKET_TYPE_KERNEL_DISPATCH;
    // A barrier stamps its signal too, which a kernel may share.
    bool is_barrier = type == HSA_PACKET_TYPE_BARRIER_AND || type == HSA_PACKET_TYPE_BARRIER_OR ||
                      (type == HSA_PACKET_TYPE_VENDOR_SPECIFIC && (uint8_t)packet->setup == BARRIER_VALUE_FORMAT);
    if (!is_kernel && !(is_barrier && packet->completion_signal.handle))
        return;
    q->track.last_ticket++;
    if (is_kernel)
        record_dispatch(q, packet, index);
    packet->completion_signal = track_add(&q->track, is_kernel ? WORK_KERNEL : WORK_BARRIER, packet->completion_signal,
                                          packet->header & 1 << HSA_PACKET_HEADER_BARRIER);
}

// publish hands the GPU every packet that is complete, up to the first that is not.
HOT void publish(struct queue *q) {
    amd_queue_t *hsa = q->hsa;
    uint64_t size = hsa->hsa_queue.size, index = q->published;
    bool traced = tracing();
    for (uint64_t end = LOAD(q->reserved, SEQ_CST); index < end; index++) {
        // A slot that the GPU has not read yet still holds the packet of the lap before.
        if (index >= q->lap_end && index >= (q->lap_end = LOAD(hsa->read_dispatch_id, ACQUIRE) + size))
            break;
        hsa_kernel_dispatch_packet_t *packet = packet_at(hsa, index);
        if ((uint8_t)LOAD(packet->header, ACQUIRE) == HSA_PACKET_TYPE_INVALID)
            break;
        if (likely(traced))
            observe(q, packet, index);
    }
    if (index == q->published)
        return;
    q->published = index;
    STORE(hsa->write_dispatch_id, index, RELEASE);
    real.hsa_signal_store_screlease(q->doorbell, index - 1);
}

// ring_doorbell never waits for another thread: if one is publishing, that one looks again.
static void ring_doorbell(struct queue *q) {
    if (FETCH_ADD(q->rings, 1))
        return;
    uint32_t served = 1;
    do
        publish(q);
    while (!SWAP_IF(q->rings, served, 0));
}

// A GPU may also run a packet that became valid after its doorbell was rung.
void publish_unrung(void) {
    pthread_mutex_lock(&queues_lock);
    for (uint32_t i = 0; i < queue_count; i++) {
        struct queue *q = queues[i];
        if (q->hsa && LOAD(q->reserved, RELAXED) > LOAD(q->hsa->write_dispatch_id, RELAXED))
            ring_doorbell(q);
    }
    pthread_mutex_unlock(&queues_lock);
}

HOT bool rang_ours(hsa_signal_t signal, uint64_t index) {
    const amd_signal_t *doorbell = as_doorbell(signal);
    struct queue *q = doorbell && doorbell->queue_ptr ? queue_of(doorbell->queue_ptr) : NULL;
    if (!q)
        return false;
    // The hardware goes by the doorbell, even if the program never moved the write index.
    for (uint64_t reserved = LOAD(q->reserved, RELAXED); unlikely(index + 1 > reserved);)
        if (SWAP_IF(q->reserved, reserved, index + 1)) {
            note_origin(q, reserved, index + 1);
            break;
        }
    if (unlikely(self.cpu_copy_from) && blit_kind(q, packet_at(q->hsa, index)) != BLIT_KINDS)
        self.cpu_copy_from = 0;
    ring_doorbell(q);
    return true;
}

#define WRAP_SIGNAL_STORE(name)                                       \
    void wrap_##name(hsa_signal_t signal, hsa_signal_value_t value) { \
        if (!rang_ours(signal, value))                                \
            real.name(signal, value);                                 \
    }
WRAP_SIGNAL_STORE(hsa_signal_store_relaxed)
WRAP_SIGNAL_STORE(hsa_signal_store_screlease)
WRAP_SIGNAL_STORE(hsa_signal_silent_store_relaxed)
WRAP_SIGNAL_STORE(hsa_signal_silent_store_screlease)

#define WRAP_LOAD(name)                                            \
    uint64_t wrap_##name(const hsa_queue_t *hsa) {                 \
        struct queue *q = queue_of(hsa);                           \
        return q ? LOAD(q->reserved, ACQUIRE) : real.name(hsa);    \
    }
WRAP_LOAD(hsa_queue_load_write_index_relaxed)
WRAP_LOAD(hsa_queue_load_write_index_scacquire)

#define WRAP_STORE(name)                                       \
    void wrap_##name(const hsa_queue_t *hsa, uint64_t index) { \
        struct queue *q = queue_of(hsa);                       \
        if (!q)                                                \
            return real.name(hsa, index);                      \
        note_origin(q, LOAD(q->reserved, RELAXED), index);     \
        STORE(q->reserved, index, SEQ_CST);                    \
    }
WRAP_STORE(hsa_queue_store_write_index_relaxed)
WRAP_STORE(hsa_queue_store_write_index_screlease)

#define WRAP_ADD(name)                                             \
    uint64_t wrap_##name(const hsa_queue_t *hsa, uint64_t count) { \
        struct queue *q = queue_of(hsa);                           \
        if (!q)                                                    \
            return real.name(hsa, count);                          \
        uint64_t index = FETCH_ADD(q->reserved, count);            \
        note_origin(q, index, index + count);                      \
        return index;                                              \
    }
WRAP_ADD(hsa_queue_add_write_index_relaxed)
WRAP_ADD(hsa_queue_add_write_index_scacquire)
WRAP_ADD(hsa_queue_add_write_index_screlease)
WRAP_ADD(hsa_queue_add_write_index_scacq_screl)

#define WRAP_CAS(name)                                                                \
    uint64_t wrap_##name(const hsa_queue_t *hsa, uint64_t expected, uint64_t index) { \
        struct queue *q = queue_of(hsa);                                              \
        if (!q)                                                                       \
            return real.name(hsa, expected, index);                                   \
        if (SWAP_IF(q->reserved, expected, index))                                    \
            note_origin(q, expected, index);                                          \
        return expected;                                                              \
    }
WRAP_CAS(hsa_queue_cas_write_index_relaxed)
WRAP_CAS(hsa_queue_cas_write_index_scacquire)
WRAP_CAS(hsa_queue_cas_write_index_screlease)
WRAP_CAS(hsa_queue_cas_write_index_scacq_screl)

static struct queue *free_entry(void) {
    struct queue *q = search(NULL);
    if (q || queue_count == MAX_QUEUES || !(q = aligned_alloc(_Alignof(struct queue), sizeof *q)))
        return q;
    *q = (struct queue){0};
    queues[queue_count] = q;
    STORE(queue_count, queue_count + 1, RELEASE);
    return q;
}

static bool adopt(hsa_queue_t *hsa, struct gpu *gpu) {
    struct queue *q = search(hsa);
    if (q)
        return ++q->users;
    // Another tool's proxy queue has a software doorbell, and would trip over our signals.
    if (!as_doorbell(hsa->doorbell_signal) || !(q = free_entry()))
        return false;
    // Threads reserve before they wait for room, so reservations run past the ring's size.
    uint64_t origins = hsa->size < 2048 ? 4096 : 2 * hsa->size;
    if (!(q->origins = calloc(origins, sizeof *q->origins)))
        return false;
    q->origin_mask = origins - 1;
    q->doorbell = hsa->doorbell_signal;
    q->gpu = gpu;
    q->users = 1;
    q->reserved = q->published = q->lap_end = real.hsa_queue_load_write_index_relaxed(hsa);
    // A packet leaves the ring when it starts, so more than a ringful can be unfinished.
    track_open(&q->track, hsa->size + 256, gpu);
    real.hsa_amd_profiling_set_profiler_enabled(hsa, true);
    follow_clock(gpu);
    STORE(q->hsa, (amd_queue_t *)hsa, RELEASE);
    return true;
}

hsa_status_t wrap_hsa_queue_create(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                                   void (*on_error)(hsa_status_t, hsa_queue_t *, void *), void *data,
                                   uint32_t private_bytes, uint32_t group_bytes, hsa_queue_t **hsa) {
    hsa_status_t status = real.hsa_queue_create(agent, size, type, on_error, data, private_bytes, group_bytes, hsa);
    struct gpu *gpu = gpu_of(agent);
    if (status != HSA_STATUS_SUCCESS || !gpu)
        return status;
    pthread_mutex_lock(&queues_lock);
    bool adopted = adopt(*hsa, gpu);
    pthread_mutex_unlock(&queues_lock);
    after_delay();
    if (!adopted)
        define(RECORD_UNTRACED_QUEUE, &(struct head){0}, sizeof(struct head), NULL, 0);
    return status;
}

static void release(struct queue *q) {
    STORE(q->hsa, NULL, RELEASE);
    free(q->origins);
    q->origins = NULL;
}

hsa_status_t wrap_hsa_queue_destroy(hsa_queue_t *hsa) {
    pthread_mutex_lock(&queues_lock);
    struct queue *q = hsa ? search(hsa) : NULL;
    // The GPU may write to the queue's signals until the queue is gone.
    hsa_status_t status = real.hsa_queue_destroy(hsa);
    if (q && status == HSA_STATUS_SUCCESS && !--q->users) {
        track_close(&q->track);
        release(q);
    }
    pthread_mutex_unlock(&queues_lock);
    return status;
}

// The GPU stamps signals only while this is on, whatever the program wants.
hsa_status_t wrap_hsa_amd_profiling_set_profiler_enabled(hsa_queue_t *hsa, int enable) {
    return real.hsa_amd_profiling_set_profiler_enabled(hsa, enable || queue_of(hsa));
}

void queues_forget(void) {
    queues_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    for (uint32_t i = 0; i < queue_count; i++)
        release(queues[i]);
}
