// hip_table LIBRARY stands in for a HIP that was built with rocprofiler-register,
// which no package is. It offers a table of real functions, and calls through it.
#include <dlfcn.h>
#include <stdint.h>

#include "check.h"

__attribute__((weak)) int rocprofiler_register_library_api_table(const char *, void *, uint32_t, void **, uint64_t, void *);

int main(int argc, char **argv) {
    enum { GET_DEVICE_COUNT = 103, SIZE = 200 };
    static struct {
        size_t bytes;
        int (*slots[SIZE])(int *), (*beyond[400])(int *);
    } table = {.bytes = 8 + 8 * SIZE};
    EXPECT(argc == 2);
    int (*real)(int *) = dlvsym(dlopen(argv[1], RTLD_NOW), "hipGetDeviceCount", "hip_4.2"), count = 0;
    table.slots[GET_DEVICE_COUNT] = table.beyond[14] = real;
    EXPECT(rocprofiler_register_library_api_table("hip", NULL, 60300, &(void *){&table}, 1, NULL) == 1);
    EXPECT(table.beyond[14] == real);
    OK(table.slots[GET_DEVICE_COUNT](&count));
    printf("%d GPU\n", count);
}
