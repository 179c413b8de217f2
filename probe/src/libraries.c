// Tells the recorder which libraries the program has loaded.
#include <link.h>
#include <unistd.h>

#include "probe.h"

static int define_library(struct dl_phdr_info *library, size_t size, void *first) {
    static uint64_t listed; // the loader's count of loads, and our pid, at the last listing
    (void)size;
    if (*(bool *)first) {
        uint64_t state = library->dlpi_adds << 32 | getpid();
        *(bool *)first = false;
        return __atomic_exchange_n(&listed, state, __ATOMIC_RELAXED) == state;
    }
    define(RECORD_LIBRARY, &(struct head){0}, sizeof(struct head), library->dlpi_name, strlen(library->dlpi_name));
    return 0;
}

void define_libraries(void) {
    bool first = true; // the first entry is the program itself
    if (attached())
        dl_iterate_phdr(define_library, &first);
}
