// A wrapper for every HIP function.
#include <stdlib.h>

#include "hsa.h"
#include "imports.h"

// The types of hip_functions.txt. Only their place in the calling convention matters.
typedef uint64_t word;
typedef uint32_t status;
#define STRUCT(bytes) struct bytes_##bytes
#define HIP_STRUCT(bytes) STRUCT(bytes) { uint32_t words[(bytes) / 4]; };

enum { HIP_SUCCESS = 0, HIP_ERROR_NOT_SUPPORTED = 801 };

// call_begin is false for a call that HIP makes to itself: those are not the program's.
HOT bool call_begin(enum function id, word stream) {
    if (unlikely(self.origin.call))
        return false;
    if (unlikely(!attached())) {
        count_dropped();
        return false;
    }
    self.origin.caller++;
    self.origin.call = (uint64_t)(id + 1) << FUNCTION_SHIFT | (stream & ((1ull << FUNCTION_SHIFT) - 1));
    struct ring *ring = self.writer.ring;
    STORE(ring->call_start, self.call_start = now(), RELAXED);
    STORE(ring->call_function, id + 1, RELEASE);
    return true;
}

HOT void call_end(enum function id, status result) {
    uint64_t end = now();
    self.origin.call = 0;
    struct call_record *record = reserve(&self.writer, RECORD_CALL, sizeof *record, id | result << 16);
    if (unlikely(!record))
        return;
    record->start = self.call_start;
    record->end = end;
    commit(&self.writer, sizeof *record);
    STORE(self.writer.ring->call_function, 0, RELEASE);
}

// HIP reuses a destroyed stream's address for the next one.
static void stream_ends(word stream) {
    struct stream_end_record record = {.stream = stream, .time = now()};
    define(RECORD_STREAM_END, &record, sizeof record, NULL, 0);
}

static bool capturing(word stream) {
    status (*query)(word, int *) = real_function(ID_hipStreamIsCapturing, NULL);
    int state = 0;
    return stream > STREAM_LEGACY && query && query(stream, &state) == HIP_SUCCESS && state;
}

// With AMD_DIRECT_DISPATCH=0 another thread does a call's work, and we cannot tell what it was.
static bool dispatches_directly;

__attribute__((constructor)) static void read_dispatch_mode(void) {
    const char *mode = getenv("AMD_DIRECT_DISPATCH");
    dispatches_directly = !mode || atoi(mode) || !strcmp(mode, "true");
}

static void copy_begins(void) { self.cpu_copy_from = dispatches_directly ? self.call_start : 0; }

static word address_of(word symbol) {
    status (*find)(word *, word) = real_function(ID_hipGetSymbolAddress, NULL);
    word address = 0;
    return find && find(&address, symbol) == HIP_SUCCESS ? address : 0;
}

// HIP uses memcpy between host buffers, and HIP 5 for small copies to and from
// the GPU too. HSA never hears of those. The addresses are found only if needed.
#define copy_returned(result, destination, source, bytes, stream)                          \
    do {                                                                                   \
        uint64_t start = self.cpu_copy_from;                                               \
        self.cpu_copy_from = 0;                                                            \
        if (start && result == HIP_SUCCESS && (bytes) != 0 && !capturing(stream))          \
            record_host_copy((void *)(destination), (void *)(source), bytes, start);       \
    } while (0)

#define MISSING_status return HIP_ERROR_NOT_SUPPORTED
#define MISSING_other return (__typeof__(result)){0}
#define CODE_status result
#define CODE_other HIP_SUCCESS

#define CALL(begin, end, name, kind, arguments, stream, before, after) \
    if (unlikely(!begin(ID_##name, stream)))                           \
        return next arguments;                                         \
    before;                                                            \
    result = next arguments;                                           \
    after;                                                             \
    end(ID_##name, CODE_##kind);                                       \
    return result;

#include "hip_structs.h"

#define HIP_FUNCTION(name, type, kind, parameters, ...)          \
    EXPORT type name parameters {                                \
        type result;                                             \
        type(*next) parameters = real_function(ID_##name, NULL); \
        if (unlikely(!next))                                     \
            MISSING_##kind;                                      \
        CALL(call_begin, call_end, name, kind, __VA_ARGS__)      \
    }
#include "hip_functions.h"
#undef HIP_FUNCTION

// Where HIP has a dispatch table, it also catches the calls that did not come
// through our exports. Those that did are inside a call already, and pass on.
static void *table_functions[HIP_FUNCTION_COUNT];

__attribute__((noinline)) static bool rare_begin(enum function id, word stream) { return call_begin(id, stream); }
__attribute__((noinline)) static void rare_end(enum function id, status result) { call_end(id, result); }

#define HIP_FUNCTION(name, type, kind, parameters, ...)           \
    __attribute__((unused)) static type table_##name parameters { \
        type result;                                              \
        type(*next) parameters = table_functions[ID_##name];      \
        if (likely(self.origin.call))                             \
            return next FIRST(__VA_ARGS__);                       \
        CALL(rare_begin, rare_end, name, kind, __VA_ARGS__)       \
    }
#define FIRST(arguments, ...) arguments
#include "hip_functions.h"

void hip_install(void *table) {
    static bool installed; // a second copy of HIP would need wrappers of its own
    struct {
        size_t bytes;
        void *slots[];
    } *hip = table;
    if (__atomic_exchange_n(&installed, true, __ATOMIC_SEQ_CST))
        return;
#define HIP_SLOT(slot, name)                                              \
    if (hip->bytes >= sizeof *hip + (slot + 1) * 8 && hip->slots[slot]) { \
        table_functions[ID_##name] = hip->slots[slot];                    \
        hip->slots[slot] = table_##name;                                  \
    }
#include "hip_slots.h"
}
