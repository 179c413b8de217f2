// HIP programs for the domains beyond kernels and calls.
#include <hip/hip_runtime.h>
#include <unistd.h>

#include <cstddef>
#include <string>
#include <thread>
#include <vector>

#include "check.h"
#include "roctx.h"

// The probe reads these as words.
static_assert(offsetof(hipMemcpy3DParms, srcPtr) == 32 && offsetof(hipMemcpy3DParms, dstArray) == 64 &&
              offsetof(hipMemcpy3DParms, dstPtr) == 96 && offsetof(hipMemcpy3DParms, extent) == 128);
static_assert(offsetof(hip_Memcpy2D, srcHost) == 24 && offsetof(hip_Memcpy2D, dstHost) == 80 && offsetof(hip_Memcpy2D, WidthInBytes) == 112);

__global__ void plain() {}
__global__ void other() {}

static hipStream_t new_stream() {
    hipStream_t stream;
    OK(hipStreamCreate(&stream));
    return stream;
}

struct range {
    explicit range(const std::string &name) {
        if (roctxRangePushA)
            roctxRangePushA(name.c_str());
    }
    ~range() {
        if (roctxRangePop)
            roctxRangePop();
    }
};

template <typename Work> static hipGraphExec_t capture(hipStream_t stream, Work work) {
    hipGraph_t captured;
    hipGraphExec_t runnable;
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeThreadLocal));
    work();
    OK(hipStreamEndCapture(stream, &captured));
    OK(hipGraphInstantiate(&runnable, captured, nullptr, nullptr, 0));
    return runnable;
}

// A kernel's grid says which node it is, and of which graph.
static hipGraphExec_t chain(hipStream_t stream, int graph) {
    return capture(stream, [=] {
        for (int node = 1; node <= 64; node++)
            plain<<<dim3(node, graph), 1, 0, stream>>>();
    });
}

static void replay(hipGraphExec_t runnable, hipStream_t stream, int graph, int times) {
    for (int i = 0; i < times; i++) {
        range named("graph " + std::to_string(graph));
        OK(hipGraphLaunch(runnable, stream));
    }
    OK(hipStreamSynchronize(stream));
}

static void graph() {
    hipStream_t stream = new_stream();
    replay(chain(stream, 1), stream, 1, 8);
}

// On a shared hardware queue, one thread's doorbell publishes another's packets.
static void graphs_at_once() {
    std::vector<std::pair<hipStream_t, hipGraphExec_t>> graphs;
    for (int graph = 1; graph <= 4; graph++) {
        hipStream_t stream = new_stream();
        graphs.emplace_back(stream, chain(stream, graph));
    }
    std::vector<std::thread> all;
    for (int graph = 1; graph <= 4; graph++)
        all.emplace_back(replay, graphs[graph - 1].second, graphs[graph - 1].first, graph, 100);
    for (auto &thread : all)
        thread.join();
}

static void graph_with_memory() {
    hipStream_t stream = new_stream();
    char *device, *pinned;
    OK(hipMalloc(&device, 1 << 20));
    OK(hipHostMalloc(&pinned, 1 << 20));
    replay(capture(stream, [=] {
        OK(hipMemsetAsync(device, 1, 4096, stream));
        plain<<<1, 1, 0, stream>>>();
        OK(hipMemcpyAsync(pinned, device, 1 << 20, hipMemcpyDeviceToHost, stream));
    }), stream, 1, 3);
}

static void events() {
    hipStream_t producer = new_stream(), consumer = new_stream();
    hipEvent_t ready, done;
    OK(hipEventCreate(&ready));
    OK(hipEventCreate(&done));
    plain<<<1, 1, 0, producer>>>();
    OK(hipEventRecord(ready, producer));
    OK(hipStreamWaitEvent(consumer, ready, 0));
    other<<<1, 1, 0, consumer>>>();
    OK(hipEventRecord(done, consumer));
    OK(hipEventSynchronize(done));
    OK(hipEventDestroy(done));
    OK(hipEventCreate(&done)); // often at the same address
    OK(hipEventRecord(done, producer));
}

// Each copy and fill has a size of its own, and is printed as the trace must show it.
static void transfers() {
    const size_t room = 80 << 20;
    std::vector<char> pageable(room), registered(room);
    char *device, *pinned;
    OK(hipMalloc(&device, 2 * room));
    OK(hipHostMalloc(&pinned, room));
    OK(hipHostRegister(registered.data(), room, 0));
    size_t unique = 0;
    auto copy = [&](void *to, const void *from, size_t bytes, const char *shown) {
        OK(hipMemcpy(to, from, bytes += unique += 8, hipMemcpyDefault));
        printf("%zu %s\n", bytes, shown);
    };
    for (size_t bytes : {64, 200 << 10, 3 << 20, 70 << 20}) {
        copy(device, pageable.data(), bytes, "host_to_device pageable");
        copy(device, pageable.data(), bytes, "host_to_device pageable"); // HIP may have kept it pinned
        copy(pageable.data(), device, bytes, "device_to_host pageable");
        copy(device, pinned + 16, bytes, "host_to_device pinned");
        copy(pinned, device, bytes, "device_to_host pinned");
        copy(device, registered.data() + 16, bytes, "host_to_device pinned");
        copy(device + room, device, bytes, "device_to_device ");
        copy(pinned, pageable.data(), bytes, "host_to_host ");
        OK(hipMemset(device + 3, 1, bytes + 1001)); // in three parts
        printf("%zu fill \n", bytes + 1001);
    }
    OK(hipHostUnregister(registered.data()));
    copy(device, registered.data(), 5 << 20, "host_to_device pageable");
    OK(hipMemsetD32((hipDeviceptr_t)device, 7, 1000));
    OK(hipMemset2D(device, 512, 7, 100, 9));
    printf("4000 fill \n900 fill \n");
    hipMemcpy3DParms box = {};
    box.srcPtr = make_hipPitchedPtr(pageable.data(), 64, 64, 8);
    box.dstPtr = make_hipPitchedPtr(device, 64, 64, 8);
    box.extent = make_hipExtent(40, 7, 5);
    box.kind = hipMemcpyHostToDevice;
    OK(hipMemcpy3D(&box));
    printf("1400 host_to_device pageable\n");
    OK(hipDeviceSynchronize());
}

static void allocations() {
    const size_t MiB = 1 << 20;
    void *first, *second, *leaked, *pinned;
    OK(hipMalloc(&first, 100 * MiB)); // the first call also starts the runtime
    OK(hipMalloc(&second, 200 * MiB));
    OK(hipFree(first));
    OK(hipMalloc(&leaked, 30 * MiB));
    OK(hipFree(second));
    OK(hipHostMalloc(&pinned, 7 * MiB));
    OK(hipHostFree(pinned));
    OK(hipMallocManaged(&pinned, 9 * MiB));
    OK(hipFree(pinned));
    plain<<<1, 1>>>();
    OK(hipDeviceSynchronize());
}

static void arguments() {
    void *memory;
    hipModule_t module;
    OK(hipMalloc(&memory, 4096));
    printf("%p\n", memory);
    char path[] = "no \"such\" file";
    EXPECT(hipModuleLoad(&module, path) != hipSuccess);
    memset(path, 'x', sizeof path - 1);
    (void)hipGetLastError();
    plain<<<dim3(2, 3, 4), dim3(5, 6, 7), 128>>>();
    OK(hipMemcpy(memory, path, 8, hipMemcpyHostToDevice));
    OK(hipDeviceSynchronize());
}

// The kernels run long after their ranges have closed. A kernel's grid says which it is.
static void owners() {
    plain<<<1, 1>>>();
    {
        range outer("outer");
        plain<<<2, 1>>>();
        uint64_t started = roctxRangeStartA("started");
        {
            range inner("inner");
            plain<<<3, 1>>>();
            std::thread([] { plain<<<4, 1>>>(); }).join();
        }
        std::thread(roctxRangeStop, started).join();
        plain<<<5, 1>>>();
    }
    plain<<<6, 1>>>();
    OK(hipDeviceSynchronize());
}

__attribute__((noinline)) static void forward(int kernels) {
    for (int i = 0; i < kernels; i++)
        plain<<<1, 1>>>();
}

__attribute__((noinline)) static void backward() {
    forward(1);
    other<<<1, 1>>>();
    asm volatile("");
}

static void stacks() {
    forward(3);
    backward();
    OK(hipDeviceSynchronize());
}

// A kernel's grid says which run it is.
static void runs() {
    for (int run = 1; run <= 10; run++) {
        plain<<<run, 1>>>();
        other<<<run, 1>>>();
    }
    OK(hipDeviceSynchronize());
}

int main(int argc, char **argv) {
    CASE(graph) CASE(graphs_at_once) CASE(graph_with_memory) CASE(events) CASE(transfers) CASE(allocations) CASE(arguments)
    CASE(owners) CASE(stacks) CASE(runs)
    return 2;
}
