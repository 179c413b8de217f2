// Reads times from the program's own signals without writing to them. The work
// is done when the signal's end stamp has changed. We look whenever the program
// has waited, and at the latest when it reuses or destroys the signal.
#include <sys/mman.h>

#include "hsa.h"

enum { WATCH_BITS = 16, LONGEST_SEARCH = 64 };

// The ticket of a watch whose other fields are being written.
static const uint64_t ARMING = UINT64_MAX;

// A hash table by handle. Entries stay, since the runtime reuses signals' addresses.
static _Alignas(PAGE_BYTES) struct watch watches[1 << WATCH_BITS];

struct watch *watch_of(hsa_signal_t signal, bool create) {
    uint64_t first = signal.handle * 0x9e3779b97f4a7c15 >> (64 - WATCH_BITS);
    for (uint64_t i = first; i < first + LONGEST_SEARCH; i++) {
        struct watch *watch = &watches[i % (1 << WATCH_BITS)];
        uint64_t handle = LOAD(watch->handle, ACQUIRE);
        if (!handle && !create)
            break;
        if ((!handle && SWAP_IF(watch->handle, handle, signal.handle)) || handle == signal.handle)
            return watch;
    }
    return NULL;
}

// The copy engines put their stamps behind the public part of a signal.
static uint64_t *copy_end(amd_signal_t *signal) { return (uint64_t *)signal + 12; }

static bool stamped(uint64_t stamp, uint64_t before) { return stamp && stamp != before; }

hsa_amd_profiling_async_copy_time_t copy_times(hsa_signal_t signal) {
    hsa_amd_profiling_async_copy_time_t time = {0};
    real.hsa_amd_profiling_get_async_copy_time(signal, &time);
    return time;
}

// watch_settle reports whether the watch is idle. Threads that race may each
// record the same times, which is better than one returning before any has.
bool watch_settle(struct watch *watch) {
    uint64_t ticket = LOAD(watch->ticket, ACQUIRE);
    if (!ticket || ticket == ARMING)
        return !ticket;
    amd_signal_t *signal = (amd_signal_t *)LOAD(watch->handle, RELAXED);
    bool is_copy = ticket >> KIND_SHIFT == WORK_COPY;
    bool counted_down = LOAD(signal->value, ACQUIRE) < LOAD(watch->done_below, ACQUIRE);
    uint64_t end = LOAD(signal->end_ts, ACQUIRE), start = LOAD(signal->start_ts, ACQUIRE);
    hsa_amd_profiling_async_copy_time_t time = {0};
    if (!is_copy && start == LOAD(watch->old_start, ACQUIRE))
        start = 0; // left over
    if (stamped(end, LOAD(watch->old_end, ACQUIRE)) ||
        (is_copy && stamped(LOAD(*copy_end(signal), ACQUIRE), LOAD(watch->old_copy_end, ACQUIRE))))
        time = is_copy ? copy_times((hsa_signal_t){(uint64_t)signal}) : (hsa_amd_profiling_async_copy_time_t){start, end};
    else if (!counted_down)
        return !LOAD(watch->ticket, ACQUIRE);
    // If the ticket has changed, the stamps may belong to the signal's next use.
    if (LOAD(watch->ticket, SEQ_CST) == ticket)
        record_done(ticket, is_copy ? OUTCOME_NS : OUTCOME_GPU_TICKS, time.start, time.end);
    return SWAP_IF(watch->ticket, ticket, 0) || !ticket;
}

// watch_arm fails while other work is still to complete the signal.
bool watch_arm(struct watch *watch, uint64_t ticket) {
    uint64_t idle = 0;
    if (!watch_settle(watch) || LOAD(watch->relays, SEQ_CST) || !SWAP_IF(watch->ticket, idle, ARMING))
        return false;
    amd_signal_t *signal = (amd_signal_t *)LOAD(watch->handle, RELAXED);
    STORE(watch->old_end, LOAD(signal->end_ts, RELAXED), RELEASE);
    STORE(watch->old_copy_end, LOAD(*copy_end(signal), RELAXED), RELEASE);
    STORE(watch->old_start, LOAD(signal->start_ts, RELAXED), RELEASE);
    STORE(watch->done_below, LOAD(signal->value, RELAXED) > 0 ? 1 : INT64_MIN, RELEASE);
    STORE(watch->ticket, ticket, RELEASE);
    return true;
}

void watch_drop(struct watch *watch, uint64_t ticket, enum outcome outcome) {
    uint64_t expected = ticket;
    if (ticket && ticket != ARMING && SWAP_IF(watch->ticket, expected, 0))
        record_done(ticket, outcome, 0, 0);
}

void watches_forget(void) { madvise(watches, sizeof watches, MADV_DONTNEED); }

void before_change(hsa_signal_t signal) {
    struct watch *watch = signal.handle ? watch_of(signal, false) : NULL;
    if (watch && LOAD(watch->relays, SEQ_CST))
        collect_all(true);
    if (watch)
        watch_settle(watch);
}

hsa_status_t wrap_hsa_signal_destroy(hsa_signal_t signal) {
    before_change(signal);
    struct watch *watch = signal.handle ? watch_of(signal, false) : NULL;
    if (watch)
        watch_drop(watch, LOAD(watch->ticket, ACQUIRE), OUTCOME_ABANDONED);
    return real.hsa_signal_destroy(signal);
}
