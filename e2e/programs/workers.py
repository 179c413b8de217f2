"""Fills GPU memory in worker processes, started in each of Python's ways."""

import ctypes
import multiprocessing
import sys


def fill(library: str) -> int:
    hip = ctypes.CDLL(library)
    memory = ctypes.c_void_p()
    size = ctypes.c_size_t(4096)
    return hip.hipMalloc(ctypes.byref(memory), size) or hip.hipMemset(memory, 1, size) or hip.hipDeviceSynchronize()


if __name__ == "__main__":
    for method in ("fork", "spawn", "forkserver"):
        with multiprocessing.get_context(method).Pool(2) as pool:  # leaving it kills the workers
            print(method, pool.map(fill, [sys.argv[1]] * 2), flush=True)
