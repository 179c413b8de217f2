// Copies and fills, by HSA's copy functions, by HIP's copy kernels, and on the host.
#include "hsa.h"

// The runtime's copy functions take locks of their own, so one more costs little.
static pthread_mutex_t copies_lock = PTHREAD_MUTEX_INITIALIZER;
static struct track copies;

static const hsa_agent_t no_agent;

// The agents given to a copy only choose its engine, so they count only for memory that the runtime does not know.
struct place place_of(const void *address, uint32_t if_unknown) {
    hsa_amd_pointer_info_t info = {.size = sizeof info};
    if (!LOAD(runtime.running, ACQUIRE) || real.hsa_amd_pointer_info(address, &info, NULL, NULL, NULL) ||
        info.type == HSA_EXT_POINTER_TYPE_UNKNOWN)
        return (struct place){.gpu = if_unknown};
    uint32_t gpu = info.type == HSA_EXT_POINTER_TYPE_LOCKED ? 0 : serial_of(info.agentOwner);
    return (struct place){gpu, !gpu, gpu ? 0 : (uint64_t)(info.hostBaseAddress ?: info.agentBaseAddress)};
}

struct copy {
    uint64_t bytes; // 0 if it is not to be recorded
    struct place source, destination;
    bool by_cpu, fill;
    uint64_t ticket;
    hsa_signal_t signal;
};

static void describe(struct copy_record *record, const struct copy *copy, struct work work) {
    record->work = work;
    record->bytes = copy->bytes;
    record->source = copy->source;
    record->destination = copy->destination;
    record->fill = copy->fill;
    record->node = next_node(work.origin.launch);
}

// announce needs copies_lock, and an origin that is up to date.
static void announce(struct copy *copy, enum copier copier, uint64_t time) {
    copy->ticket = ++copies.last_ticket | (uint64_t)WORK_COPY << KIND_SHIFT;
    struct copy_record *record = reserve(&self.writer, RECORD_COPY, sizeof *record, copier);
    if (!record)
        return;
    describe(record, copy, (struct work){copies.last_ticket, time, self.origin});
    commit(&self.writer, sizeof *record);
}

// begin returns the signal that the copy should complete.
static hsa_signal_t begin(struct copy *copy) {
    // An empty copy succeeds without touching its signal.
    if (!copy->bytes || !copy->signal.handle || !attached() || !tracing()) {
        before_change(copy->signal);
        return copy->signal;
    }
    pthread_mutex_lock(&copies_lock);
    if (!runtime.times_copies) {
        runtime.times_copies = true;
        real.hsa_amd_profiling_async_copy_enable(true);
        track_open(&copies, 1 << 16, NULL);
    }
    announce(copy, copy->by_cpu ? COPIER_HOST : COPIER_ENGINE, now());
    hsa_signal_t signal = track_add(&copies, WORK_COPY, copy->signal, false);
    // ROCm 5 does not stamp the copies that it gives to the CPU.
    struct watch *watch = copy->by_cpu && signal.handle == copy->signal.handle ? watch_of(signal, false) : NULL;
    if (watch)
        STORE(watch->done_below, LOAD(((amd_signal_t *)signal.handle)->value, RELAXED), RELEASE);
    pthread_mutex_unlock(&copies_lock);
    return signal;
}

static hsa_status_t submitted(struct copy *copy, hsa_status_t status) {
    if (copy->ticket && status != HSA_STATUS_SUCCESS)
        track_cancel(&copies, copy->ticket, copy->signal);
    return status;
}

static struct copy linear(const void *to, hsa_agent_t to_agent, const void *from, hsa_agent_t from_agent, size_t bytes,
                          hsa_signal_t signal) {
    self.cpu_copy_from = 0;
    if (!(work_domains() & DOMAIN_COPIES))
        return (struct copy){.signal = signal};
    launch_origin();
    return (struct copy){.bytes = bytes, .signal = signal, .by_cpu = !gpu_of(from_agent) && !gpu_of(to_agent),
                         .source = place_of(from, serial_of(from_agent)), .destination = place_of(to, serial_of(to_agent))};
}

hsa_status_t wrap_hsa_amd_memory_async_copy(void *to, hsa_agent_t to_agent, const void *from, hsa_agent_t from_agent,
                                            size_t bytes, uint32_t count, const hsa_signal_t *after,
                                            hsa_signal_t signal) {
    struct copy copy = linear(to, to_agent, from, from_agent, bytes, signal);
    signal = begin(&copy);
    return submitted(&copy, real.hsa_amd_memory_async_copy(to, to_agent, from, from_agent, bytes, count, after, signal));
}

hsa_status_t wrap_hsa_amd_memory_async_copy_on_engine(void *to, hsa_agent_t to_agent, const void *from,
                                                      hsa_agent_t from_agent, size_t bytes, uint32_t count,
                                                      const hsa_signal_t *after, hsa_signal_t signal, uint32_t engine,
                                                      bool force) {
    struct copy copy = linear(to, to_agent, from, from_agent, bytes, signal);
    signal = begin(&copy);
    return submitted(&copy, real.hsa_amd_memory_async_copy_on_engine(to, to_agent, from, from_agent, bytes, count, after,
                                                               signal, engine, force));
}

hsa_status_t wrap_hsa_amd_memory_async_copy_rect(const hsa_pitched_ptr_t *to, const hsa_dim3_t *to_offset,
                                                 const hsa_pitched_ptr_t *from, const hsa_dim3_t *from_offset,
                                                 const hsa_dim3_t *range, hsa_agent_t agent,
                                                 hsa_amd_copy_direction_t direction, uint32_t count,
                                                 const hsa_signal_t *after, hsa_signal_t signal) {
    struct copy copy = {0};
    if (to && from && range) {
        copy = linear(to->base, direction == hsaDeviceToHost ? no_agent : agent, from->base,
                      direction == hsaHostToDevice ? no_agent : agent, (uint64_t)range->x * range->y * range->z, signal);
        signal = begin(&copy);
    }
    return submitted(&copy, real.hsa_amd_memory_async_copy_rect(to, to_offset, from, from_offset, range, agent, direction,
                                                          count, after, signal));
}

hsa_status_t wrap_hsa_amd_memory_async_batch_copy(const void *batch, uint32_t size, uint32_t count,
                                                  const hsa_signal_t *after) {
    self.cpu_copy_from = 0;
    if (work_domains() & DOMAIN_COPIES)
        define_gap(GAP_BATCH_COPY);
    return real.hsa_amd_memory_async_batch_copy(batch, size, count, after);
}

// The copy engines stamp signals only while this is on, whatever the program wants.
hsa_status_t wrap_hsa_amd_profiling_async_copy_enable(bool enable) {
    pthread_mutex_lock(&copies_lock);
    hsa_status_t status = real.hsa_amd_profiling_async_copy_enable(enable || runtime.times_copies);
    pthread_mutex_unlock(&copies_lock);
    return status;
}

// The runtime keeps a blocking copy's signal to itself, so the host's times stand for it.
static uint64_t begin_blocking(struct copy *copy) {
    uint64_t start = now();
    if (copy->bytes && attached()) {
        pthread_mutex_lock(&copies_lock);
        announce(copy, copy->source.gpu || copy->destination.gpu ? COPIER_ENGINE : COPIER_HOST, start);
        pthread_mutex_unlock(&copies_lock);
    }
    return start;
}

static hsa_status_t end_blocking(struct copy *copy, uint64_t start, hsa_status_t status) {
    if (copy->ticket)
        record_done(copy->ticket, status ? OUTCOME_REFUSED : OUTCOME_HOST_TICKS, start, now());
    return status;
}

hsa_status_t wrap_hsa_memory_copy(void *to, const void *from, size_t bytes) {
    struct copy copy = linear(to, no_agent, from, no_agent, bytes, (hsa_signal_t){0});
    uint64_t start = begin_blocking(&copy);
    return end_blocking(&copy, start, real.hsa_memory_copy(to, from, bytes));
}

hsa_status_t wrap_hsa_amd_memory_fill(void *to, uint32_t value, size_t count) {
    struct copy copy = linear(to, no_agent, NULL, no_agent, count * sizeof value, (hsa_signal_t){0});
    copy.fill = true;
    uint64_t start = begin_blocking(&copy);
    return end_blocking(&copy, start, real.hsa_amd_memory_fill(to, value, count));
}

void begin_transfer(bool maybe_by_cpu) {
    self.origin.mode |= IN_TRANSFER;
    self.cpu_copy_from = maybe_by_cpu ? now() : 0;
}

// HIP uses memcpy between host buffers, and HIP 5 for small copies to and from the GPU too. HSA never hears of those.
void end_transfer(const void *to, const void *from, uint64_t bytes, bool fill) {
    uint64_t end = now(), cpu_start = bytes && to != from ? self.cpu_copy_from : 0;
    struct copy copy = linear(to, no_agent, from, no_agent, bytes, (hsa_signal_t){0});
    copy.fill = fill;
    self.origin.mode &= ~IN_TRANSFER;
    struct transfer_record *record = reserve(&self.writer, RECORD_TRANSFER, sizeof *record, cpu_start ? COPIER_HOST : COPIER_ENGINE);
    if (!record)
        return;
    describe(&record->asked, &copy, (struct work){0, cpu_start ?: end, self.origin});
    record->end = end;
    commit(&self.writer, sizeof *record);
}

// The recorder works out the size.
void record_blit(struct gpu *gpu, enum blit kind, const void *arguments) {
    struct blit_record blit = {0};
    uint32_t bytes = gpu->copy_kernels[kind].argument_bytes;
    memcpy(blit.arguments, arguments, bytes < sizeof blit.arguments ? bytes : sizeof blit.arguments);
    // A copy takes its source and its destination first. A fill may have four pointers, of which one is set.
    const uint64_t *a = blit.arguments;
    if (kind < BLIT_FILL)
        blit.source = place_of((void *)a[0], gpu->serial);
    blit.destination = place_of((void *)(kind < BLIT_FILL ? a[1] : a[0] ?: a[1] ?: a[2] ?: a[3]), gpu->serial);
    struct blit_record *record = reserve(&self.writer, RECORD_BLIT, sizeof *record, kind);
    if (!record)
        return;
    blit.head = record->head;
    *record = blit;
    commit(&self.writer, sizeof *record);
}

void copies_forget(void) { copies_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER; }
