// Programs that waste the GPU's time, each followed by its repair.
#include <hip/hip_runtime.h>

#include "check.h"

static const int steps = 30, wide = 4096;

__global__ void plain() {}

__global__ void many_registers() { asm volatile("" ::: "v199"); }

__global__ void fewer_registers() { asm volatile("" ::: "v127"); }

// Indexing by an argument keeps the array out of registers.
template <int Words> __global__ void local_array(int *out, int at) {
    volatile int words[Words];
    words[at] = threadIdx.x;
    if (out)
        *out = words[at + 1];
}

template <typename Step> static void repeat(Step step) {
    for (int i = 0; i < steps; i++)
        step();
    OK(hipDeviceSynchronize());
}

static void small_grid() { repeat([] { plain<<<8, 256>>>(); }); }
static void full_grid() { repeat([] { plain<<<wide, 256>>>(); }); }

static void registers() { repeat([] { many_registers<<<wide, 256>>>(); }); }
static void halved_registers() { repeat([] { fewer_registers<<<wide, 256>>>(); }); }

static void lds() { repeat([] { plain<<<wide, 256, 32 << 10>>>(); }); }
static void halved_lds() { repeat([] { plain<<<wide, 256, 16 << 10>>>(); }); }

static void spill() { repeat([] { local_array<64><<<wide, 256>>>(nullptr, 0); }); }
static void huge_spill() { repeat([] { local_array<512><<<wide, 256>>>(nullptr, 0); }); }

static hipModule_t load() {
    hipModule_t module;
    OK(hipModuleLoad(&module, getenv("MODULE")));
    return module;
}

static void step_and_wait() {
    plain<<<wide, 256>>>();
    OK(hipDeviceSynchronize());
}

static void reload() {
    repeat([] {
        hipModule_t module = load();
        step_and_wait();
        OK(hipModuleUnload(module));
    });
}

static void load_once() {
    hipModule_t module = load();
    repeat(step_and_wait);
    OK(hipModuleUnload(module));
}

static void use_managed(bool back_to_host) {
    const size_t bytes = 16 << 20;
    char *managed;
    OK(hipMallocManaged(&managed, bytes));
    memset(managed, 1, bytes);
    OK(hipMemPrefetchAsync(managed, bytes, 0, nullptr));
    repeat([=] {
        step_and_wait();
        if (back_to_host) {
            OK(hipMemPrefetchAsync(managed, bytes, hipCpuDeviceId, nullptr));
            step_and_wait();
            OK(hipMemPrefetchAsync(managed, bytes, 0, nullptr));
        } else {
            step_and_wait();
        }
    });
    OK(hipFree(managed));
}

static void back_and_forth() { use_managed(true); }
static void resident() { use_managed(false); }

int main(int argc, char **argv) {
    CASE(small_grid) CASE(full_grid) CASE(registers) CASE(halved_registers) CASE(lds) CASE(halved_lds) CASE(spill) CASE(huge_spill)
    CASE(reload) CASE(load_once) CASE(back_and_forth) CASE(resident)
    return 2;
}
