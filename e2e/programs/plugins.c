// plugins CYCLES LIBRARY... loads libraries privately and unloads them, so many times.
#include <dlfcn.h>

#include "check.h"
#include "usage.h"

int main(int argc, char **argv) {
    for (int cycle = 1; cycle <= atoi(argv[1]); cycle++) {
        void *library = NULL;
        for (int i = 2; i < argc; i++)
            EXPECT((library = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL)) || !puts(dlerror()));
        if (atoi(argv[1]) > 1)
            OK(dlclose(library));
        print_usage(cycle);
    }
}
