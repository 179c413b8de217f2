// HIP programs whose idle time and critical path are known.
#include <hip/hip_runtime.h>
#include <unistd.h>

#include "check.h"
#include "roctx.h"

__global__ void produce() {}
__global__ void consume() {}
__global__ void bystander() {}

// The host sleeps in a range of each step, and for longer in the fifth.
static void sleeps() {
    produce<<<1, 1>>>();
    OK(hipDeviceSynchronize());
    for (int step = 1; step <= 6; step++) {
        roctxRangePushA("step");
        roctxRangePushA("load");
        usleep(step == 5 ? 400000 : 20000);
        roctxRangePop();
        consume<<<1, 1>>>();
        OK(hipDeviceSynchronize());
        roctxRangePop();
    }
}

// GPU 0 waits for GPU 1's event, beside a kernel that nothing needs.
static void handover() {
    hipStream_t streams[2];
    hipEvent_t ready;
    for (int gpu = 0; gpu < 2; gpu++) {
        OK(hipSetDevice(gpu));
        OK(hipStreamCreate(&streams[gpu]));
        produce<<<1, 1, 0, streams[gpu]>>>();
        OK(hipStreamSynchronize(streams[gpu]));
    }
    OK(hipEventCreate(&ready));
    for (int i = 0; i < 8; i++)
        produce<<<1, 1, 0, streams[1]>>>();
    OK(hipEventRecord(ready, streams[1]));
    OK(hipSetDevice(0));
    bystander<<<1, 1, 0, streams[0]>>>();
    OK(hipStreamWaitEvent(streams[0], ready, 0));
    consume<<<1, 1, 0, streams[0]>>>();
    OK(hipStreamSynchronize(streams[0]));
}

int main(int argc, char **argv) {
    CASE(sleeps) CASE(handover)
    return 2;
}
