// Uses HIP from a static constructor: before main as a program, and inside dlopen as a library.
#include <hip/hip_runtime.h>

#include "check.h"

// The program's own kernels are not registered yet, but a fill runs one of HIP's.
static struct Early {
    void *memory;
    Early() {
        OK(hipMalloc(&memory, 4096));
        OK(hipMemset(memory, 1, 4096));
        OK(hipDeviceSynchronize());
    }
    ~Early() { OK(hipFree(memory)); }
} early;

int main() { return 0; }
