// A wrapper for every HIP function.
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
    if (unlikely(self.origin.call || !attached()))
        return false;
    self.origin.caller++;
    self.origin.call = (uint64_t)(id + 1) << FUNCTION_SHIFT | (stream & ((1ull << FUNCTION_SHIFT) - 1));
    struct ring *ring = self.writer.ring;
    ring->call_start = now();
    STORE(ring->call_function, id + 1, RELEASE);
    return true;
}

HOT void call_end(enum function id, status result) {
    uint64_t end = now();
    self.origin.call = 0;
    struct call_record *record = reserve(&self.writer, RECORD_CALL, sizeof *record, id | result << 16);
    if (unlikely(!record))
        return;
    record->start = self.writer.ring->call_start;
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

// HIP copies between host buffers with memcpy, which HSA never hears of.
static void copy_returned(status result, word destination, word source, word bytes, word stream) {
    if (result == HIP_SUCCESS && bytes && !self.gave_gpu_work && in_host_memory(source) &&
        in_host_memory(destination) && !capturing(stream))
        record_host_copy(bytes, self.writer.ring->call_start);
}

#define MISSING_status return HIP_ERROR_NOT_SUPPORTED
#define MISSING_other return (__typeof__(result)){0}
#define CODE_status result
#define CODE_other HIP_SUCCESS

#define HIP_FUNCTION(name, type, kind, parameters, arguments, stream, before, after) \
    EXPORT type name parameters {                                                    \
        type result;                                                                 \
        type(*next) parameters = real_function(ID_##name, NULL);                     \
        if (unlikely(!next))                                                         \
            MISSING_##kind;                                                          \
        if (unlikely(!call_begin(ID_##name, stream)))                                \
            return next arguments;                                                   \
        before;                                                                      \
        result = next arguments;                                                     \
        after;                                                                       \
        call_end(ID_##name, CODE_##kind);                                            \
        return result;                                                               \
    }

#include "hip_structs.h"

#include "hip_functions.h"
