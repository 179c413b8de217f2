// Ways in which a host keeps its GPU waiting. Each case does the same work wastefully or, with a second
// argument, repaired. Its loop is the range "loop". `roclens sim --kernel-time` sets the kernels' length.
#include <hip/hip_runtime.h>

#include <chrono>
#include <thread>
#include <vector>

#include "check.h"
#include "roctx.h"

namespace {

constexpr int steps = 12;
constexpr size_t small = 256 << 10, large = 32 << 20;

bool repaired;
hipStream_t stream;
char *device, *pinned;

struct Range {
    explicit Range(const char *name) {
        if (roctxRangePushA)
            roctxRangePushA(name);
    }
    ~Range() {
        if (roctxRangePop)
            roctxRangePop();
    }
};

__global__ void advance(char *data) { data[blockIdx.x * blockDim.x + threadIdx.x]++; }
__global__ void relax(char *data) { data[blockIdx.x * blockDim.x + threadIdx.x] /= 2; }

void launch(hipStream_t on = stream, char *data = device, int blocks = 1024) { advance<<<blocks, 256, 0, on>>>(data); }

// Stands for the host's own work. Sleeping takes as long on a loaded machine as on an idle one.
void prepare(int milliseconds) {
    Range range("prepare");
    std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
}

template <typename Step> void loop(Step step, int count = steps) {
    Range range("loop");
    for (int i = 0; i < count; i++)
        step();
    OK(hipDeviceSynchronize());
}

void set_up() {
    OK(hipStreamCreate(&stream));
    OK(hipMalloc(&device, large));
    OK(hipHostMalloc(&pinned, large));
    memset(pinned, 1, large);
    OK(hipMemcpyAsync(device, pinned, large, hipMemcpyHostToDevice, stream));
    launch();
    OK(hipDeviceSynchronize());
}

void launches() {
    auto step = [] {
        for (int i = 0; i < 20; i++) {
            launch();
            relax<<<1024, 256, 0, stream>>>(device);
            for (auto until = std::chrono::steady_clock::now() + std::chrono::microseconds(60); std::chrono::steady_clock::now() < until;)
                ; // what a framework spends on choosing its kernels
        }
    };
    if (!repaired)
        return loop(step, 50);
    hipGraph_t graph;
    hipGraphExec_t replay;
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    step();
    OK(hipStreamEndCapture(stream, &graph));
    OK(hipGraphInstantiate(&replay, graph, nullptr, nullptr, 0));
    loop([&] { OK(hipGraphLaunch(replay, stream)); }, 50);
}

void synchronisation() {
    loop([] {
        launch();
        if (!repaired)
            OK(hipDeviceSynchronize());
        prepare(8);
    });
}

// The host needs the result, but not the kernel that follows it.
void wide_synchronisation() {
    hipEvent_t arrived;
    OK(hipEventCreate(&arrived));
    loop([&] {
        OK(hipMemcpyAsync(pinned, device, small, hipMemcpyDeviceToHost, stream));
        OK(hipEventRecord(arrived, stream));
        launch();
        OK(repaired ? hipEventSynchronize(arrived) : hipDeviceSynchronize());
        prepare(8);
    });
}

void pageable() {
    std::vector<char> ordinary(small, 1);
    loop([&] {
        launch();
        OK(hipMemcpyAsync(repaired ? pinned : ordinary.data(), device, small, hipMemcpyDeviceToHost, stream));
        prepare(8);
    });
}

void blocking() {
    loop([] {
        launch();
        OK(repaired ? hipMemcpyAsync(pinned, device, small, hipMemcpyDeviceToHost, stream) : hipMemcpy(pinned, device, small, hipMemcpyDeviceToHost));
        prepare(8);
    });
}

void tiny() {
    constexpr int rows = 200, row = 256;
    loop([] {
        for (int i = 0; i < (repaired ? 1 : rows); i++)
            OK(hipMemcpyAsync(device + i * row, pinned + i * row, repaired ? rows * row : row, hipMemcpyHostToDevice, stream));
        launch();
    });
}

void repeated() {
    loop([] {
        if (!repaired)
            OK(hipMemcpyAsync(device, pinned, large, hipMemcpyHostToDevice, stream));
        launch();
    });
}

void allocation() {
    loop([] {
        char *buffer = device;
        if (!repaired)
            OK(hipMalloc(&buffer, small));
        launch(stream, buffer);
        if (!repaired)
            OK(hipFree(buffer));
        prepare(8);
    });
}

// Two independent chains of kernels, each of which needs under half of the GPU.
void null_stream() {
    hipStream_t other = nullptr;
    if (repaired)
        OK(hipStreamCreate(&other));
    launch(other);
    OK(hipDeviceSynchronize());
    loop([&] {
        launch(stream, device, 48);
        launch(other, device + small, 48);
    });
}

// The host takes longer over a step than the GPU does, unless four threads share its work.
void host_code() {
    loop([] {
        if (repaired) {
            std::thread helpers[] = {std::thread(prepare, 8), std::thread(prepare, 8), std::thread(prepare, 8), std::thread(prepare, 8)};
            for (std::thread &helper : helpers)
                helper.join();
        } else {
            prepare(32);
        }
        launch();
    });
}

} // namespace

int main(int argc, char **argv) {
    repaired = argc > 2;
    set_up();
    CASE(launches)
    CASE(synchronisation)
    CASE(wide_synchronisation)
    CASE(pageable)
    CASE(blocking)
    CASE(tiny)
    CASE(repeated)
    CASE(allocation)
    CASE(null_stream)
    CASE(host_code)
    return 2;
}
