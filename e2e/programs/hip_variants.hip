// A solver's loop, and variants that each differ from it in one way, for diff to find.
#include <hip/hip_runtime.h>
#include <unistd.h>

#include <utility>

#include "check.h"
#include "roctx.h"

template <int N> __global__ void stage() {}
__global__ void extra() {}

struct Variant {
    int sweeps = 1, blocksOfStage7 = 8000, sleepEvery = 0, sleepMicroseconds = 0;
    bool extra = false;
};

template <int... N> static void sweep(const Variant &v, hipStream_t stream, std::integer_sequence<int, N...>) {
    auto launch = [&](auto kernel, int blocks) { hipLaunchKernelGGL(kernel, blocks, 256, 0, stream); };
    (launch(stage<N>, N == 7 ? v.blocksOfStage7 : 8000), ...);
}

static void prepare(const Variant &v, int step) {
    roctxRangePushA("prepare");
    for (volatile int i = 0; i < 50000; i = i + 1) {}
    if (v.sleepEvery && step % v.sleepEvery == 0)
        usleep(v.sleepMicroseconds);
    roctxRangePop();
}

static void solve(const Variant &v) {
    EXPECT(roctxRangePushA);
    hipStream_t stream;
    OK(hipStreamCreate(&stream));
    for (int step = 0; step < 100; step++) {
        roctxRangePushA("step");
        prepare(v, step);
        for (int i = 0; i < v.sweeps; i++)
            sweep(v, stream, std::make_integer_sequence<int, 16>());
        if (v.extra)
            extra<<<8000, 256, 0, stream>>>();
        while (step % 2 && hipStreamQuery(stream) == hipErrorNotReady)
            usleep(20);
        OK(hipStreamSynchronize(stream));
        roctxRangePop();
    }
}

static void plain() { solve({}); }
static void twice() { solve({.sweeps = 2}); }
static void one_kernel() { solve({.blocksOfStage7 = 9000}); }
static void sleeps() { solve({.sleepEvery = 1, .sleepMicroseconds = 1000}); }
static void stalls() { solve({.sleepEvery = 10, .sleepMicroseconds = 20000}); }
static void added() { solve({.extra = true}); }

int main(int argc, char **argv) {
    CASE(plain) CASE(twice) CASE(one_kernel) CASE(sleeps) CASE(stalls) CASE(added)
    return 2;
}
