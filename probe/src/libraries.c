// Tells the recorder which libraries the program has loaded, and where.
#include <errno.h>
#include <link.h>
#include <stdlib.h>

#include "probe.h"

static uint64_t listed; // the loader's count of loads at the last listing

static void define_library(const struct dl_phdr_info *library) {
    struct library_record record = {.bias = library->dlpi_addr, .start = UINT64_MAX};
    for (const ElfW(Phdr) *segment = library->dlpi_phdr; segment < library->dlpi_phdr + library->dlpi_phnum; segment++) {
        uint64_t start = record.bias + segment->p_vaddr, end = start + segment->p_memsz;
        if (segment->p_type == PT_LOAD) {
            record.start = start < record.start ? start : record.start;
            record.end = end > record.end ? end : record.end;
        }
    }
    // The program itself has no name here, and the recorder's folder is not ours.
    const char *path = *library->dlpi_name ? library->dlpi_name : "/proc/self/exe";
    char *resolved = *library->dlpi_name == '/' ? NULL : realpath(path, NULL);
    define(RECORD_LIBRARY, &record, sizeof record, resolved ?: path, strlen(resolved ?: path));
    free(resolved);
}

static int visit(struct dl_phdr_info *library, size_t size, void *first) {
    (void)size;
    if (*(bool *)first && __atomic_exchange_n(&listed, library->dlpi_adds, __ATOMIC_RELAXED) == library->dlpi_adds)
        return 1;
    *(bool *)first = false;
    define_library(library);
    return 0;
}

void define_libraries(void) {
    int saved = errno;
    bool first = true;
    if (attached())
        dl_iterate_phdr(visit, &first);
    errno = saved;
}

void libraries_forget(void) { listed = 0; }
