// Calls the libraries that stand on HIP, and checks what they answer.
#include <hip/hip_runtime.h>

#include "check.h"
#include "libraries.h"

__global__ void collective() {}

// Nothing here defines it, so it must stay null unless its domain is recorded.
extern "C" __attribute__((weak)) int ncclGroupStart();

int main() {
    enum { FLOAT32 = 7, FLOAT64 = 8, BFLOAT16 = 9, SUM = 0 };
    launch_collective = [](void *stream) { collective<<<1, 1, 0, (hipStream_t)stream>>>(); };
    hipStream_t stream;
    communicator *ranks[4];
    OK(hipStreamCreate(&stream));
    OK(ncclCommInitAll(ranks, 4, nullptr));
    OK(ncclAllReduce(nullptr, nullptr, 1000, FLOAT32, SUM, ranks[2], stream));
    OK(ncclBroadcast(nullptr, nullptr, 300, BFLOAT16, 3, ranks[2], stream));
    OK(ncclSend(nullptr, 5, FLOAT64, 0, ranks[1], nullptr));
    EXPECT(ncclSend(nullptr, 5, FLOAT64, 9, ranks[1], stream) == 4);
    OK(ncclCommDestroy(ranks[1]));
    OK(hipDeviceSynchronize());

    void *handle;
    char to = 0, from = 1;
    EXPECT(rocDecDecodeFrame(nullptr, nullptr) == -5);
    OK(rocJpegCreate(0, 3, &handle));
    file_status status = hipFileDriverOpen();
    EXPECT(status.error == 5001 && status.hip_error == 7);
    EXPECT(hipFileRead(nullptr, nullptr, 1l << 40, 20, 3) == (1l << 40) + 23);
    rocshmem::rocshmem_putmem(&to, &from, 1, 2);
    EXPECT(to == 1);
    printf("ncclGroupStart is %s\n", ncclGroupStart ? "there" : "absent");
}
