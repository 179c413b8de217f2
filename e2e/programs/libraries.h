// A few functions of RCCL, rocDecode, rocJPEG, rocSHMEM and hipFILE, as their interfaces publish them.
#pragma once

#include <cstddef>

struct communicator {
    int rank, ranks;
};

struct file_status {
    int error, hip_error;
};

extern "C" {
int ncclCommInitAll(communicator **all, int count, const int *devices);
int ncclCommDestroy(communicator *);
int ncclCommCount(communicator *, int *count);
int ncclCommUserRank(communicator *, int *rank);
int ncclAllReduce(const void *from, void *to, size_t count, int type, int operation, communicator *, void *stream);
int ncclBroadcast(const void *from, void *to, size_t count, int type, int root, communicator *, void *stream);
int ncclSend(const void *from, size_t count, int type, int peer, communicator *, void *stream);
int rocDecDecodeFrame(void *decoder, void *picture);
int rocJpegCreate(int backend, int device, void **handle);
file_status hipFileDriverOpen();
long hipFileRead(void *file, void *buffer, size_t size, long file_offset, long buffer_offset);

// A collective calls this in place of launching a kernel of its own.
extern void (*launch_collective)(void *stream);
}

namespace rocshmem {
void rocshmem_putmem(void *to, const void *from, size_t bytes, int pe);
}
