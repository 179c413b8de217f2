// HIP programs that are recorded only in part.
#include <hip/hip_runtime.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "check.h"
#include "roctx.h"

__global__ void wanted() {}
__global__ void unwanted() {}
__global__ void either() {}

static hipStream_t new_stream() {
    hipStream_t stream;
    OK(hipStreamCreate(&stream));
    return stream;
}

// Work is in flight at every switch, and another thread launches throughout.
static void switches() {
    std::atomic<bool> done{false};
    hipStream_t stream = new_stream(), second = new_stream();
    char *device, *pinned;
    OK(hipMalloc(&device, 1 << 20));
    OK(hipHostMalloc(&pinned, 1 << 20));
    OK(roctxProfilerPause(0));
    std::thread racer([&] {
        for (int i = 1; !done; i++) {
            either<<<1, 1, 0, second>>>();
            if (i % 50 == 0)
                OK(hipStreamSynchronize(second));
        }
    });
    for (int i = 0; i < 1000; i++) {
        roctxRangePushA("opened while off");
        OK(roctxProfilerResume(0));
        roctxRangePushA("opened while on");
        wanted<<<1, 1, 0, stream>>>();
        OK(hipMemcpyAsync(device, pinned, 1 << 20, hipMemcpyHostToDevice, stream));
        wanted<<<1, 1, 0, stream>>>();
        OK(roctxProfilerPause(0));
        unwanted<<<1, 1, 0, stream>>>();
        OK(hipMemcpyAsync(pinned, device, 1 << 20, hipMemcpyDeviceToHost, stream));
        roctxRangePop();
        roctxRangePop();
    }
    done = true;
    racer.join();
    OK(hipDeviceSynchronize());
}

static void one_thread_pauses() {
    uint64_t tid;
    OK(roctxGetThreadId(&tid));
    std::thread([=] { OK(roctxProfilerPause(tid)); }).join();
    unwanted<<<1, 1>>>();
    std::thread([] { wanted<<<1, 1>>>(); }).join();
    OK(roctxProfilerResume(tid));
    wanted<<<1, 1>>>();
    OK(hipDeviceSynchronize());
}

// For --start-paused, and for --range 'step *'.
static void selected() {
    unwanted<<<1, 1>>>();
    OK(hipDeviceSynchronize());
    for (const char *name : {"step 1", "step 2"}) {
        roctxRangePushA("epoch");
        unwanted<<<1, 1>>>();
        usleep(50000);
        OK(roctxProfilerResume(0));
        roctxRangePushA(name);
        roctxRangePushA("layer");
        wanted<<<1, 1>>>();
        roctxRangePop();
        std::thread([] { wanted<<<1, 1>>>(); }).join();
        OK(hipDeviceSynchronize());
        roctxRangePop();
        if (getenv("PAUSES"))
            OK(roctxProfilerPause(0));
        roctxRangePop();
    }
    OK(roctxProfilerResume(0));
    uint64_t started = roctxRangeStartA("step 3");
    wanted<<<1, 1>>>();
    roctxRangeStop(started);
    OK(roctxProfilerPause(0));
    unwanted<<<1, 1>>>();
    OK(hipDeviceSynchronize());
}

// A kernel's grid counts the launches, so that a gap shows. A line of input says how to end.
static void serves() {
    static std::atomic<int> order;
    void *weights;
    OK(hipMalloc(&weights, 256 << 20));
    hipStream_t stream = new_stream();
    std::thread([] { order = getchar(); }).detach();
    for (int count = 0; !order;) {
        roctxRangePushA("request");
        for (int i = 0; i < 5; i++, count++)
            wanted<<<dim3(count % 60000 + 1, count / 60000 + 1), 1, 0, stream>>>();
        OK(hipStreamSynchronize(stream));
        roctxRangePop();
        if (count == 5)
            printf("ready\n%d\n", getpid()), fflush(stdout);
        usleep(500);
    }
    if (order == 'a')
        abort();
}

int main(int argc, char **argv) {
    CASE(switches) CASE(one_thread_pauses) CASE(selected) CASE(serves)
    return 2;
}
