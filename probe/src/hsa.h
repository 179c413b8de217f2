// What the parts that follow the HSA runtime share.
#pragma once

#include <hsa/amd_hsa_queue.h>
#include <hsa/amd_hsa_signal.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#include "probe.h"

// Newer than the oldest headers that we build with.
hsa_status_t hsa_amd_memory_async_copy_on_engine(void *, hsa_agent_t, const void *, hsa_agent_t, size_t, uint32_t,
                                                 const hsa_signal_t *, hsa_signal_t, uint32_t engine, bool force);

#pragma GCC visibility push(hidden)

// The runtime's functions, as they were before we wrapped any.
extern struct hsa_functions {
#define CORE(how, name, ...) __typeof__(name) *name;
#define AMD CORE
#include "hsa_slots.h"
#undef CORE
} real;

#define CORE(how, name, ...) DECLARE_##how(name)
#define DECLARE_USE(name)
#define DECLARE_WRAP(name) __typeof__(name) wrap_##name;
#include "hsa_slots.h"
#undef CORE
#undef AMD

enum { MAX_GPUS = 256, MAX_QUEUES = 4096 };

struct gpu {
    hsa_agent_t agent;
    uint32_t serial;
    struct copy_kernel {
        uint64_t address;
        hsa_executable_t executable;
        uint32_t argument_bytes;
    } copy_kernels[BLIT_KINDS];
    // The last point that we took on its clock, and the slope there.
    uint64_t clock_ticks, clock_ns;
    double ns_per_tick;
};

// The state of one hsa_init to hsa_shut_down.
extern struct runtime {
    bool running;
    struct gpu gpus[MAX_GPUS];
    uint32_t gpu_count, cpu_count;
    hsa_amd_memory_pool_t signal_pool;
    bool times_copies;
} runtime;

struct gpu *gpu_of(hsa_agent_t agent);

// hsa_keeper.c
void keeper_start(void);
void keeper_stop(void);
void keeper_forget(void);
bool keeper_running(void);
void keeper_hurry(void);
void follow_clock(struct gpu *gpu);

// hsa_queue.c
void publish_unrung(void);
void queues_forget(void);

// hsa_copy.c
void record_host_copy(const void *to, const void *from, uint64_t bytes, uint64_t start);
void record_blit(struct gpu *gpu, enum blit kind, const void *arguments);
void copies_forget(void);

// hsa_track.c

// A track follows the unfinished work of one queue. One thread at a time may add to it.
struct track {
    struct flight *flights;
    amd_signal_t *signals; // one for each flight; NULL on the track of copies
    uint32_t capacity;
    uint64_t last_ticket;
    uint64_t added;
    uint32_t add_at;
    bool listed;

    _Alignas(64) pthread_mutex_t lock; // for collecting
    uint64_t collected;
    uint32_t collect_at;
};

enum work_kind { WORK_KERNEL, WORK_COPY, WORK_BARRIER };

// Without a GPU, track_open opens the track of copies.
void track_open(struct track *track, uint32_t capacity, struct gpu *gpu);
void track_close(struct track *track);
// track_add follows the work with the track's last ticket, and returns the completion signal to give it.
hsa_signal_t track_add(struct track *track, enum work_kind kind, hsa_signal_t signal, bool waits_for_earlier);
// track_cancel undoes a track_add. The ticket includes its kind.
void track_cancel(struct track *track, uint64_t ticket, hsa_signal_t signal);
// collect_all records all work that has finished. It is thorough if it looks past long runs of unfinished copies.
void collect_all(bool thorough);
bool relays_pending(void);
void tracks_close(void);
void tracks_forget(void);

// hsa_watch.c

// A watch is our note that one of the program's own signals will time some work.
struct watch {
    uint64_t handle;
    uint64_t ticket; // with the kind of work in its top bits; 0 if idle
    uint64_t old_end, old_copy_end;
    int64_t done_below; // a value that also ends the watch, for work that may get no stamps
    uint32_t relays;
};

enum { KIND_SHIFT = 62 };

struct watch *watch_of(hsa_signal_t signal, bool create);
bool watch_arm(struct watch *watch, uint64_t ticket);
bool watch_settle(struct watch *watch);
void watch_drop(struct watch *watch, uint64_t ticket, enum outcome outcome);
void watches_forget(void);
hsa_amd_profiling_async_copy_time_t copy_times(hsa_signal_t signal);

// record_done takes a ticket with or without its kind. Barriers are followed but not recorded.
HOT void record_done(uint64_t ticket, enum outcome outcome, uint64_t start, uint64_t end) {
    if (ticket >> KIND_SHIFT == WORK_BARRIER)
        return;
    struct done_record *record = reserve(&self.writer, RECORD_DONE, sizeof *record, outcome);
    if (unlikely(!record))
        return;
    record->ticket = ticket & ((1ull << KIND_SHIFT) - 1);
    record->start = start;
    record->end = end;
    commit(&self.writer, sizeof *record);
}

#pragma GCC visibility pop
