// What all parts of the probe share: the clock, the thread's state and its ring.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "glibc.h"
#include "layout.h"

#define EXPORT __attribute__((visibility("default")))
#define HOT static inline __attribute__((always_inline))
#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)

// Shared memory is plain integers, so that Go can describe it.
#define LOAD(x, order) __atomic_load_n(&(x), __ATOMIC_##order)
#define STORE(x, value, order) __atomic_store_n(&(x), value, __ATOMIC_##order)
#define FETCH_ADD(x, value) __atomic_fetch_add(&(x), value, __ATOMIC_SEQ_CST)
#define SWAP_IF(x, expected, value) \
    __atomic_compare_exchange_n(&(x), &(expected), value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)

#pragma GCC visibility push(hidden)

struct writer {
    struct ring *ring;
    uint64_t head;
    uint64_t limit; // head may reach this without a look at the recorder
};

struct thread {
    struct writer writer;
    struct origin origin;
    uint64_t call_start;
    // Inside a HIP copy function that has given the GPU nothing to copy: the
    // earliest that the CPU can have begun the copy. Otherwise 0.
    uint64_t cpu_copy_from;
    int range_depth;
    struct queue *last_queue;
    bool refused; // it asked for a ring and got none
};

extern __thread struct thread self __attribute__((tls_model("initial-exec")));
extern bool uses_tsc;

uint64_t boottime(void);
void futex_wait(uint32_t *word, uint32_t value, long ns);
void futex_wake(uint32_t *word);

// tracing says whether a recorder is listening.
bool tracing(void);
bool take_ring(void);
bool make_room(struct writer *writer, uint32_t bytes);

// define writes a record and its text to the control ring, under a lock.
void define(enum record_kind kind, void *record, size_t size, const char *text, size_t length);

void define_gap(enum gap gap);
// define_libraries lists the loaded libraries, if there are new ones.
void define_libraries(void);
void count_dropped(void);

HOT uint64_t now(void) { return likely(uses_tsc) ? __builtin_ia32_rdtsc() : boottime(); }

// attached gives the thread its ring, and must be true before now() is.
HOT bool attached(void) { return likely(self.writer.ring) || take_ring(); }

// after_delay says that the thread has just been waiting or setting up, and so not copying.
HOT void after_delay(void) {
    if (unlikely(self.cpu_copy_from))
        self.cpu_copy_from = now();
}

HOT uint32_t record_bytes(size_t size) { return (size + 7) & ~7u; }

// reserve returns room for a record, or NULL if nobody will read it.
HOT void *reserve(struct writer *writer, enum record_kind kind, size_t size, uint32_t value) {
    uint32_t bytes = record_bytes(size);
    if (unlikely(writer->head + bytes > writer->limit) && !make_room(writer, bytes))
        return NULL;
    struct head *head = (struct head *)((char *)writer->ring + PAGE_BYTES + writer->head % RING_BYTES);
    __builtin_prefetch((char *)head + 1024, 1); // the recorder's core read that line last
    *head = (struct head){kind, bytes / 8, value};
    return head;
}

// commit publishes the reserved record. The release store orders its bytes before the new head.
HOT void commit(struct writer *writer, size_t size) {
    writer->head += record_bytes(size);
    STORE(writer->ring->head, writer->head, RELEASE);
}

// reserve_text also copies a text, cut to what fits, and adds its length to *size.
HOT void *reserve_text(struct writer *writer, enum record_kind kind, size_t *size, const char *text, size_t length) {
    if (unlikely(length > MAX_RECORD_BYTES - *size))
        length = MAX_RECORD_BYTES - *size;
    char *record = reserve(writer, kind, *size + length, length);
    if (likely(record))
        memcpy(record + *size, text, length);
    *size += length;
    return record;
}

#pragma GCC visibility pop
