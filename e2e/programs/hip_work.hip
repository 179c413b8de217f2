// HIP programs that launch kernels in different ways.
#include <hip/hip_runtime.h>
#include <hip/hip_ext.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>
#include <vector>

#include "check.h"
#include "roctx.h"

__global__ void plain(int *out) {
    if (out)
        out[threadIdx.x] = 1;
}

namespace solver {
template <typename T, int N> __global__ void tiled(T *out) {
    __shared__ T tile[N];
    tile[threadIdx.x % N] = threadIdx.x;
    __syncthreads();
    asm volatile("" ::: "v69", "a9", "s50"); // uses 70 vector, 10 accumulation and 51 scalar registers
    if (out)
        out[threadIdx.x] = tile[(threadIdx.x + 1) % N];
}
} // namespace solver

static hipStream_t new_stream() {
    hipStream_t stream;
    OK(hipStreamCreate(&stream));
    return stream;
}

// Each launch has a grid of its own, by which the test finds it.
static void shapes() {
    hipStream_t first = new_stream(), second = new_stream();
    plain<<<1, 64>>>(nullptr);
    solver::tiled<double, 128><<<dim3(2, 3, 4), dim3(8, 4, 2), 512, first>>>(nullptr);
    plain<<<3, 64, 0, second>>>(nullptr);
    plain<<<4, 64, 0, first>>>(nullptr);

    hipEvent_t start, stop;
    OK(hipEventCreate(&start));
    OK(hipEventCreate(&stop));
    hipExtLaunchKernelGGL(plain, dim3(5), dim3(64), 0, second, start, stop, 0, (int *)nullptr);
    OK(hipEventSynchronize(stop));
    float ms = 0;
    OK(hipEventElapsedTime(&ms, start, stop));
    EXPECT(ms > 0);

    OK(hipStreamSynchronize(first));
    OK(hipStreamDestroy(first));
    plain<<<6, 64, 0, new_stream()>>>(nullptr); // often at the destroyed stream's address

    int *none = nullptr;
    void *arguments[] = {&none};
    OK(hipLaunchCooperativeKernel((void *)plain, dim3(7), dim3(64), arguments, 0, second));
    OK(hipDeviceSynchronize());
}

// A launch's grid says which thread made it, and how many that thread had made before.
static void threads() {
    std::vector<std::thread> all;
    for (int t = 1; t <= 8; t++)
        all.emplace_back([t] {
            hipStream_t stream = new_stream();
            for (int i = 1; i <= 5000; i++)
                plain<<<dim3(t, i), 1, 0, stream>>>(nullptr);
            OK(hipStreamSynchronize(stream));
        });
    for (auto &thread : all)
        thread.join();
}

// More launches than a hardware queue holds, without a wait.
static void backlog() {
    for (int i = 0; i < 40000; i++)
        plain<<<1, 1>>>(nullptr);
    OK(hipDeviceSynchronize());
}

static void graph() {
    hipStream_t stream = new_stream();
    hipGraph_t captured;
    hipGraphExec_t runnable;
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    for (int i = 1; i <= 10; i++)
        plain<<<i, 64, 0, stream>>>(nullptr);
    OK(hipStreamEndCapture(stream, &captured));
    OK(hipGraphInstantiate(&runnable, captured, nullptr, nullptr, 0));
    for (int i = 0; i < 4; i++)
        OK(hipGraphLaunch(runnable, stream));
    OK(hipStreamSynchronize(stream));
}

static void every_gpu() {
    int count = 0;
    OK(hipGetDeviceCount(&count));
    for (int gpu = 0; gpu < count; gpu++) {
        OK(hipSetDevice(gpu));
        for (int i = 0; i <= gpu; i++)
            plain<<<1, 64>>>(nullptr);
        OK(hipDeviceSynchronize());
    }
}

// Long enough for the clocks to be measured many times over.
static void spaced() {
    for (int i = 0; i < 12; i++) {
        plain<<<1, 64>>>(nullptr);
        usleep(1000 << i % 9);
    }
    OK(hipDeviceSynchronize());
}

static void results() {
    EXPECT(hipSetDevice(99) == hipErrorInvalidDevice);
    EXPECT(hipGetLastError() == hipErrorInvalidDevice);
    EXPECT(!strcmp(hipGetErrorName(hipErrorOutOfMemory), "hipErrorOutOfMemory"));
    hipChannelFormatDesc format = hipCreateChannelDesc(8, 16, 32, 0, hipChannelFormatKindFloat);
    EXPECT(format.x == 8 && format.y == 16 && format.z == 32 && format.f == hipChannelFormatKindFloat);
    void *memory;
#pragma clang diagnostic ignored "-Wdeprecated-declarations"
    OK(hipHostAlloc(&memory, 64, 0)); // HIP 5.2 calls hipHostMalloc itself
}

// Whatever the ending, a thread is inside a range, and has waited for 100 kernels.
static void before_the_end() {
    if (roctxRangePushA) {
        roctxRangePushA("epoch");
        roctxRangePushA("step");
    }
    for (int i = 0; i < 100; i++)
        plain<<<1, 64>>>(nullptr);
    OK(hipDeviceSynchronize());
    puts("ready");
    fflush(stdout);
}

static void exits() { before_the_end(), exit(3); }
static void exits_at_once() { before_the_end(), _exit(4); }
static void aborts() { before_the_end(), abort(); }
static void segfaults() { before_the_end(), *(volatile int *)8 = 0; }
static void is_killed() { before_the_end(), raise(SIGKILL); }
static void kills_its_group() { before_the_end(), kill(0, SIGKILL); }
static void pauses() { before_the_end(), pause(); }

static void killed_in_a_callback() {
    hipStream_t stream = new_stream();
    for (int i = 0; i < 100; i++)
        plain<<<1, 64, 0, stream>>>(nullptr);
    OK(hipStreamAddCallback(stream, [](hipStream_t, hipError_t, void *) { raise(SIGKILL); }, nullptr, 0));
    pause();
}

// Counts the signals that come, until a line of input.
static void counts_signals() {
    static volatile sig_atomic_t count;
    auto handler = [](int) {
        count = count + 1;
        EXPECT(write(1, "signal\n", 7) == 7);
    };
    signal(SIGINT, handler);
    signal(SIGTERM, handler);
    before_the_end();
    getchar();
    printf("%d signals\n", count);
}

// For a GPU on which the second kernel hangs or faults.
static void goes_wrong() {
    before_the_end();
    plain<<<2, 64>>>(nullptr);
    solver::tiled<double, 128><<<1, 64>>>(nullptr);
    plain<<<3, 64>>>(nullptr);
    OK(hipDeviceSynchronize());
}

// Prints the time between the events around a kernel.
static void timed_by_events() {
    hipStream_t stream = new_stream();
    hipEvent_t start, stop;
    OK(hipEventCreate(&start));
    OK(hipEventCreate(&stop));
    for (int round = 0; round < 100; round++) {
        float ms = 0;
        hipExtLaunchKernelGGL(plain, dim3(1), dim3(64), 0, stream, start, stop, 0, (int *)nullptr);
        OK(hipEventSynchronize(stop));
        OK(hipEventElapsedTime(&ms, start, stop));
        printf("elapsed %.0f\n", ms * 1e6);
    }
}

// Each of eight streams waits for the one before it, many times over.
static void relay_race() {
    std::vector<hipStream_t> streams(8);
    for (auto &stream : streams)
        stream = new_stream();
    hipEvent_t baton;
    OK(hipEventCreate(&baton));
    for (int i = 0; i < 800; i++) {
        OK(hipStreamWaitEvent(streams[i % 8], baton, 0));
        plain<<<i + 1, 1, 0, streams[i % 8]>>>(nullptr);
        OK(hipEventRecord(baton, streams[i % 8]));
    }
    OK(hipDeviceSynchronize());
}

// The child cannot use the GPU, but must be able to make ranges and to exit.
static void forks() {
    for (int i = 0; i < 20; i++) {
        plain<<<1, 64>>>(nullptr);
        if (fork() == 0) {
            if (roctxMarkA)
                roctxMarkA("child");
            _exit(0);
        }
    }
    for (int status; wait(&status) > 0;)
        EXPECT(status == 0);
    OK(hipDeviceSynchronize());
}

// The parent is the recorder.
static void signal_recorder(int signal) {
    plain<<<1, 64>>>(nullptr);
    OK(hipDeviceSynchronize());
    usleep(600000);
    pid_t recorder = getppid();
    OK(kill(recorder, signal));
    std::thread resume([=] {
        usleep(300000);
        if (signal == SIGSTOP)
            kill(recorder, SIGCONT);
    });
    for (int i = 0, device; i < 200000; i++)
        OK(hipGetDevice(&device));
    backlog();
    resume.join();
}

static void stop_recorder() { signal_recorder(SIGSTOP); }
static void kill_recorder() { signal_recorder(SIGKILL); }

int main(int argc, char **argv) {
    CASE(shapes) CASE(threads) CASE(backlog) CASE(graph) CASE(every_gpu) CASE(spaced) CASE(results)
    CASE(exits) CASE(exits_at_once) CASE(aborts) CASE(segfaults) CASE(is_killed) CASE(kills_its_group) CASE(pauses)
    CASE(killed_in_a_callback) CASE(counts_signals) CASE(goes_wrong) CASE(timed_by_events) CASE(relay_race) CASE(forks)
    CASE(stop_recorder) CASE(kill_recorder)
    return 2;
}
