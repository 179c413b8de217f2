// Loads HIP and ROCTx as Python does: privately, with each function looked up by name.
#include <dlfcn.h>

#include "check.h"

int main(int argc, char **argv) {
    EXPECT(argc == 3);
    EXPECT(!dlsym(RTLD_DEFAULT, "hipGetDeviceCount") && dlerror());
    void *hip = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL), *roctx = dlopen(argv[2], RTLD_NOW | RTLD_LOCAL);
    EXPECT(hip && roctx);
    int (*get_device_count)(int *) = dlsym(hip, "hipGetDeviceCount"), count = 0;
    void (*mark)(const char *) = dlsym(roctx, "roctxMarkA");
    EXPECT(get_device_count && mark && !dlerror());
    EXPECT(!dlsym(roctx, "hipMalloc") && dlerror());
    OK(get_device_count(&count));
    mark("looked up");
    printf("%d GPU\n", count);
}
