// An MPI job whose ranks compute and then add up, step by step.
//
//     ranks rccl|mpi even|uneven
//
// Both share out the same work. With "uneven", rank 1 gets four times as much as each other rank.
#include <hip/hip_runtime.h>
#include <mpi.h>
#include <time.h>
#include <unistd.h>

#include <algorithm>

#include "check.h"
#include "libraries.h"

enum { STEPS = 12, MEAN_WORK_US = 20'000, TRANSFER_US = 80'000 };

__global__ void solve() {}
__global__ void ncclDevKernel_Generic() {}

// On the virtual GPU a kernel takes 1 ns for each 100 work-items.
static dim3 grid_for(double microseconds) { return dim3(unsigned(microseconds), 100); }
static const dim3 workgroup(1000);

static double now() {
    timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1e6 + t.tv_nsec / 1e3;
}

// MPI_Allreduce would spin, and there may be more ranks than cores.
static double largest(double own) {
    double all;
    MPI_Request request;
    OK(MPI_Iallreduce(&own, &all, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD, &request));
    for (int done = 0; !done; usleep(200))
        OK(MPI_Test(&request, &done, MPI_STATUS_IGNORE));
    return all;
}

// A real collective's kernel runs until the last rank's has started and the data have moved.
// The virtual GPU runs no code, so the ranks agree beforehand on when that will be.
static double computed_at;
static void launch_as_rccl_would(void *stream) {
    double end = largest(computed_at) + TRANSFER_US;
    ncclDevKernel_Generic<<<grid_for(std::max(1.0, end - std::max(computed_at, now()))), workgroup, 0, (hipStream_t)stream>>>();
}

int main(int argc, char **argv) {
    enum { FLOAT32 = 7, SUM = 0 };
    EXPECT(argc == 3);
    bool uses_rccl = !strcmp(argv[1], "rccl"), uneven = !strcmp(argv[2], "uneven");
    communicator world;
    int gpus;
    hipStream_t stream;
    OK(MPI_Init(&argc, &argv));
    OK(MPI_Comm_rank(MPI_COMM_WORLD, &world.rank));
    OK(MPI_Comm_size(MPI_COMM_WORLD, &world.ranks));
    OK(hipGetDeviceCount(&gpus));
    OK(hipSetDevice(world.rank % gpus));
    OK(hipStreamCreate(&stream));
    launch_collective = launch_as_rccl_would;
    solve<<<1, 1, 0, stream>>>(); // loads the code
    OK(hipStreamSynchronize(stream));
    largest(0);

    double work = MEAN_WORK_US * (uneven ? (world.rank == 1 ? 4.0 : 1.0) * world.ranks / (world.ranks + 3) : 1.0);
    for (int step = 0; step < STEPS; step++) {
        solve<<<grid_for(work), workgroup, 0, stream>>>();
        computed_at = now() + work;
        if (uses_rccl)
            OK(ncclAllReduce(nullptr, nullptr, 1 << 20, FLOAT32, SUM, &world, stream));
        while (hipStreamQuery(stream) == hipErrorNotReady)
            usleep(500);
        if (!uses_rccl)
            largest(0);
    }
    OK(MPI_Finalize());
}
