// The functions that the probe wraps by exporting their names.
#pragma once

#include "probe.h"

#define ROCTX_FUNCTIONS(X) \
    X(roctxMarkA) X(roctxRangePushA) X(roctxRangePop) X(roctxRangeStartA) X(roctxRangeStop)

// hip_functions.h is generated from hip_functions.txt, in whose order records number the calls.
enum function {
#define HIP_FUNCTION(name, ...) ID_##name,
#include "hip_functions.h"
#undef HIP_FUNCTION
    HIP_FUNCTION_COUNT,
    LAST_HIP_FUNCTION = HIP_FUNCTION_COUNT - 1,
#define X(name) ID_##name,
    ROCTX_FUNCTIONS(X)
#undef X
    FUNCTION_COUNT
};

#pragma GCC visibility push(hidden)

extern void *real_functions[FUNCTION_COUNT];

// find_real looks for the function in every loaded library. If none has it, it
// settles on the stand-in; without a stand-in it returns NULL.
void *find_real(enum function id, void *stand_in);

// next_definition finds what the code at caller would have called without us.
void *next_definition(const char *name, const void *caller);

// hip_install wraps the functions of HIP's dispatch table.
void hip_install(void *table);

HOT void *real_function(enum function id, void *stand_in) {
    void *function = LOAD(real_functions[id], ACQUIRE);
    return likely(function) ? function : find_real(id, stand_in);
}

#pragma GCC visibility pop
