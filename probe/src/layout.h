// The memory that the probe shares with the recorder. Go's view of it is
// generated from this file, so use only fixed-width integers and explicit padding.
#pragma once

#include <stdint.h>

// The session file is a page with struct session, then blocks. A block is a
// page with struct ring, the ring's bytes, and slack: a record that starts near
// the end runs on into the slack, so that no record is ever split.
enum {
    PAGE_BYTES = 4096,
    RING_BYTES = 512 << 10,
    MAX_RECORD_BYTES = 64 << 10,
    BLOCK_BYTES = PAGE_BYTES + RING_BYTES + MAX_RECORD_BYTES,
    SESSION_MAGIC = 0x736e6c72,
};

struct session {
    uint32_t magic;
    uint32_t uses_tsc; // times are rdtsc if set, else CLOCK_BOOTTIME
    uint32_t recorder; // a robust futex: the kernel clears its thread id when the recorder dies
    uint32_t block_limit;
    uint32_t blocks_claimed;
    uint32_t recorder_asleep;
    uint32_t wake_ups; // the futex that the recorder sleeps on
    uint32_t records_dropped; // for want of a ring, while the recorder lived
    uint32_t starting;        // a futex, set until a kill of the job would spare the recorder
};

// A ring has one writer. Each process has a control ring for definitions, which
// the recorder drains before the process's thread rings.
struct ring {
    uint64_t head; // bytes ever written
    // The call that the thread is inside, for when it never returns.
    uint64_t call_start;
    uint32_t call_function; // plus one, or 0
    uint32_t owner;         // the control ring's block plus one; set last
    uint32_t pid;
    uint8_t pad[100];

    uint32_t tail; // bytes ever read, modulo 2^32; the futex that a writer waits on
    uint32_t writer_waiting;
    uint64_t closed;
};

enum record_kind {
    // On the control ring.
    RECORD_PROCESS = 1,
    RECORD_THREAD,
    RECORD_GPU,
    RECORD_CLOCK,
    RECORD_KERNEL,
    RECORD_STREAM_END,
    RECORD_GAP,     // a head alone; value: enum gap
    RECORD_LIBRARY, // a head alone; the text is its path
    RECORD_FAULT,
    // On a thread's ring.
    RECORD_RING_TAKEN,
    RECORD_CALL,
    RECORD_PUSH,
    RECORD_POP,
    RECORD_MARK,
    RECORD_RANGE_START,
    RECORD_RANGE_STOP,
    RECORD_DISPATCH,
    RECORD_BLIT,
    RECORD_COPY,
    RECORD_DONE,
};

// Every record starts with this. Where it has a text, the text follows the struct.
struct head {
    uint16_t kind;
    uint16_t words; // of 8 bytes, in the whole record
    uint32_t value; // the length of the text, unless the record says otherwise
};

// Things that the probe knows it cannot follow.
enum gap { GAP_QUEUE, GAP_BYPASSED_QUEUE, GAP_TABLE, GAP_BATCH_COPY, GAP_KINDS };

struct fault_record {
    struct head head; // value: the GPU
    uint64_t address;
};

struct process_record {
    struct head head; // the text is the program's name
    uint32_t parent_pid;
    uint32_t simulated;
};

// RECORD_RING_TAKEN is a head alone, whose value is the serial of the ring's new writer.
struct thread_record {
    struct head head; // the text is the thread's name
    uint32_t serial;
    uint32_t tid;
};

struct gpu_record {
    struct head head; // value: the serial that other records call it by
    uint32_t number;  // among the machine's GPUs
    uint32_t pci_domain;
    uint32_t pci_location;
    uint32_t compute_units;
    uint8_t architecture[64];
    uint8_t product[64];
};

struct clock_record {
    struct head head; // value: the GPU
    uint64_t ticks;
    uint64_t ns;
};

struct kernel_record {
    struct head head; // the text is the symbol
    uint64_t address;
    uint64_t time;
    uint32_t gpu;
    uint32_t pad;
    uint32_t descriptor[16];
};

struct stream_end_record {
    struct head head;
    uint64_t stream;
    uint64_t time;
};

// Calls are not numbered: the recorder counts each thread's, from 1.
struct call_record {
    struct head head; // value: the function, with the result above bit 16
    uint64_t start;
    uint64_t end;
};

// For pushes, pops and marks.
struct marker_record {
    struct head head;
    uint64_t time;
};

// For ranges that may start on one thread and stop on another.
struct range_record {
    struct head head;
    uint64_t time;
    uint64_t id;
};

enum {
    SERIAL_SHIFT = 40,
    FUNCTION_SHIFT = 48,
    // Stream handles that are not addresses. HIP gives 0 and 1 to the null stream.
    STREAM_LEGACY = 1,
    STREAM_PER_THREAD = 2,
    STREAM_UNKNOWN = 3,
};

// Who asked for a piece of GPU work.
struct origin {
    uint64_t caller; // the thread's serial above SERIAL_SHIFT, and the number of its call
    uint64_t call;   // the function plus one above FUNCTION_SHIFT, and the stream; 0 outside a call
};

// Work is announced before a GPU can see it. A done_record with the same
// ticket follows, on any thread's ring.
struct work {
    uint64_t ticket; // a queue's serial above SERIAL_SHIFT, and a count
    uint64_t time;
    struct origin origin;
};

struct dispatch_record {
    struct head head; // value: the GPU
    struct work work;
    uint64_t kernel;
    uint32_t grid[3];
    uint32_t lds_bytes;
    uint32_t scratch_bytes;
    uint16_t workgroup[3];
    uint16_t pad[3];
};

// Where memory is: a GPU's serial, or this.
enum { HOST_MEMORY = 0 };

enum blit { BLIT_LINEAR, BLIT_LINEAR_ALIGNED, BLIT_RECT, BLIT_RECT_ALIGNED, BLIT_KINDS };

// Says that the ring's next dispatch is one of HIP's copy kernels.
struct blit_record {
    struct head head; // value: enum blit
    uint32_t source;
    uint32_t destination;
    uint64_t arguments[16];
};

enum copier { COPIER_ENGINE, COPIER_HOST };

struct copy_record {
    struct head head; // value: enum copier
    struct work work;
    uint64_t bytes;
    uint32_t source;
    uint32_t destination;
};

enum outcome {
    OUTCOME_GPU_TICKS,  // start and end are on the GPU's clock,
    OUTCOME_NS,         // on CLOCK_BOOTTIME,
    OUTCOME_HOST_TICKS, // or on the session's clock
    OUTCOME_REFUSED,    // the runtime did not accept the work
    OUTCOME_ABANDONED,  // its queue or signal was destroyed first
    OUTCOME_UNTIMED,    // no signal could be had to time it with
};

struct done_record {
    struct head head; // value: enum outcome
    uint64_t ticket;
    uint64_t start;
    uint64_t end;
};
