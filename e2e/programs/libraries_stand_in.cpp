// None of these libraries is packaged, so this stands in for them all.
#include "libraries.h"

enum { NCCL_INVALID_ARGUMENT = 4, ROCDEC_INVALID_PARAMETER = -5, HIPFILE_DRIVER_NOT_INITIALIZED = 5001 };

void (*launch_collective)(void *stream);

int ncclCommInitAll(communicator **all, int count, const int *) {
    for (int rank = 0; rank < count; rank++)
        all[rank] = new communicator{rank, count};
    return 0;
}

int ncclCommDestroy(communicator *c) { return delete c, 0; }
int ncclCommCount(communicator *c, int *count) { return *count = c->ranks, 0; }
int ncclCommUserRank(communicator *c, int *rank) { return *rank = c->rank, 0; }

int ncclSend(const void *, size_t, int, int peer, communicator *c, void *stream) {
    return peer < c->ranks ? (launch_collective(stream), 0) : NCCL_INVALID_ARGUMENT;
}

// These call another of the library's functions, which is not a call of the program's.
int ncclAllReduce(const void *from, void *, size_t count, int type, int, communicator *c, void *stream) {
    return ncclSend(from, count, type, 0, c, stream);
}

int ncclBroadcast(const void *from, void *, size_t count, int type, int root, communicator *c, void *stream) {
    return ncclSend(from, count, type, root, c, stream);
}

int rocDecDecodeFrame(void *decoder, void *) { return decoder ? 0 : ROCDEC_INVALID_PARAMETER; }
int rocJpegCreate(int, int, void **handle) { return *handle = handle, 0; }
file_status hipFileDriverOpen() { return {HIPFILE_DRIVER_NOT_INITIALIZED, 7}; }
long hipFileRead(void *, void *, size_t size, long file_offset, long buffer_offset) { return size + file_offset + buffer_offset; }
void rocshmem::rocshmem_putmem(void *to, const void *from, size_t, int) { *(char *)to = *(const char *)from; }
