// HIP copies and fills, checked byte by byte. Each copy is printed, for the test to find in the trace.
#include <hip/hip_runtime.h>

#include <vector>

#include "check.h"

using Bytes = std::vector<unsigned char>;

static Bytes pattern(size_t size, unsigned seed) {
    Bytes bytes(size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (i * 2654435761u >> 13) + seed;
    return bytes;
}

static void made(const char *direction, size_t bytes) { printf("copy %s %zu\n", direction, bytes); }

static unsigned char *upload(const Bytes &bytes) {
    unsigned char *device;
    OK(hipMalloc(&device, bytes.size()));
    OK(hipMemcpy(device, bytes.data(), bytes.size(), hipMemcpyHostToDevice));
    made("host_to_device", bytes.size());
    return device;
}

static void expect_and_free(unsigned char *device, const Bytes &expected) {
    Bytes found(expected.size());
    OK(hipMemcpy(found.data(), device, found.size(), hipMemcpyDefault));
    made("device_to_host", found.size());
    EXPECT(found == expected);
    OK(hipFree(device));
}

static void linear() {
    for (size_t size : {1, 3, 64, 4099, 1 << 20, (9 << 20) + 5}) {
        for (size_t offset : {0, 3}) {
            Bytes from = pattern(size + 32, 1), to = pattern(size + 32, 2);
            unsigned char *source = upload(from), *destination = upload(to);
            OK(hipMemcpy(destination + 16, source + offset, size, hipMemcpyDeviceToDevice));
            made("device_to_device", size);
            memcpy(&to[16], &from[offset], size);
            expect_and_free(destination, to);
            OK(hipFree(source));
        }
    }
}

static void pinned() {
    const size_t size = 100000;
    Bytes from = pattern(size, 3), to(size);
    unsigned char *host, *device;
    hipStream_t stream;
    OK(hipStreamCreate(&stream));
    OK(hipHostMalloc(&host, size));
    OK(hipMalloc(&device, size));
    OK(hipMemcpy(host, from.data(), size, hipMemcpyHostToHost));
    made("host_to_host", size);
    OK(hipMemcpyAsync(device, host, size, hipMemcpyHostToDevice, stream));
    made("host_to_device", size);
    OK(hipStreamSynchronize(stream));
    expect_and_free(device, from);
    OK(hipMemcpyAsync(to.data(), from.data(), size, hipMemcpyDefault, stream));
    made("host_to_host", size);
    OK(hipMemcpy(to.data(), from.data(), 0, hipMemcpyDefault));
    OK(hipStreamSynchronize(stream));
    EXPECT(to == from);
}

__device__ unsigned char table[32];

static void symbols() {
    Bytes from = pattern(sizeof table, 1), to(sizeof table);
    unsigned char *device;
    OK(hipMemcpyToSymbol(HIP_SYMBOL(table), from.data(), from.size()));
    OK(hipMemcpyFromSymbol(to.data(), HIP_SYMBOL(table), to.size()));
    EXPECT(to == from);
    OK(hipMalloc(&device, 8));
    OK(hipMemcpyHtoD(device, &from[8], 8));
    OK(hipMemcpyDtoH(&to[0], device, 8));
    EXPECT(!memcmp(&to[0], &from[8], 8));
    made("host_to_device", 40);
    made("device_to_host", 40);
}

static void rectangles() {
    const size_t pitch = 256, rows = 9;
    for (size_t width : {64, 20, 7}) {
        Bytes from = pattern(pitch * rows, 4), to = pattern(pitch * rows, 5);
        unsigned char *source = upload(from), *destination = upload(to), *host;
        OK(hipHostMalloc(&host, to.size()));
        OK(hipMemcpy2D(destination, pitch, source, pitch / 2, width, rows, hipMemcpyDeviceToDevice));
        made("device_to_device", width * rows);
        OK(hipMemcpy2D(host, pitch, source, pitch / 2, width, rows, hipMemcpyDeviceToHost));
        made("device_to_host", width * rows);
        for (size_t row = 0; row < rows; row++) {
            memcpy(&to[row * pitch], &from[row * pitch / 2], width);
            EXPECT(!memcmp(&to[row * pitch], host + row * pitch, width));
        }
        expect_and_free(destination, to);
    }
}

static void fills() {
    for (size_t size : {5, 13, 4096, (2 << 20) + 3}) { // HIP 5.2 itself faults on a fill that ends before the next 8-byte boundary
        Bytes expected = pattern(size + 32, 6);
        unsigned char *device = upload(expected);
        OK(hipMemset(device + 5, 0xab, size));
        memset(&expected[5], 0xab, size);
        OK(hipMemsetD32((hipDeviceptr_t)device, 0x01020304, 1));
        memcpy(&expected[0], "\4\3\2\1", 4);
        expect_and_free(device, expected);
    }
    Bytes expected = pattern(256 * 8, 7);
    unsigned char *device = upload(expected);
    OK(hipMemset2D(device, 256, 0xcd, 33, 7));
    for (int row = 0; row < 7; row++)
        memset(&expected[256 * row], 0xcd, 33);
    expect_and_free(device, expected);
}

static void peers() {
    for (size_t size : {256, 3 << 20}) {
        Bytes from = pattern(size, 8);
        OK(hipSetDevice(0));
        unsigned char *source = upload(from);
        OK(hipSetDevice(1));
        unsigned char *destination = upload(pattern(size, 9));
        OK(hipMemcpyPeer(destination, 1, source, 0, size));
        OK(hipDeviceSynchronize());
        made("device_to_device", size);
        expect_and_free(destination, from);
    }
}

static void stream_values() {
    hipStream_t writer, waiter;
    uint64_t *flag;
    OK(hipStreamCreate(&writer));
    OK(hipStreamCreate(&waiter));
    OK(hipExtMallocWithFlags((void **)&flag, 8, hipMallocSignalMemory));
    *flag = 0;
    OK(hipStreamWaitValue64(waiter, flag, 7, hipStreamWaitValueEq, ~0ull));
    EXPECT(hipStreamQuery(waiter) == hipErrorNotReady);
    OK(hipStreamWriteValue64(writer, flag, 7, 0));
    OK(hipStreamSynchronize(waiter));
    EXPECT(*flag == 7);
}

int main(int argc, char **argv) {
    CASE(linear) CASE(pinned) CASE(symbols) CASE(rectangles) CASE(fills) CASE(peers) CASE(stream_values)
    return 2;
}
