// Kokkos's tool interface.
#include <stdlib.h>

#include "imports.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

// Kokkos 3 reads an older variable, which Kokkos 4 warns of. Only the older has this way to start.
__attribute__((constructor)) static void meet_older_kokkos(void) {
    const char *tool = settings.wanted & DOMAIN_KOKKOS ? getenv("KOKKOS_TOOLS_LIBS") : NULL;
    if (tool && next_definition("_ZN6Kokkos10initializeENS_13InitArgumentsE", NULL))
        setenv("KOKKOS_PROFILE_LIBRARY", tool, false);
}

// Kokkos would otherwise wait for the GPU around every kernel.
EXPORT void kokkosp_request_tool_settings(uint32_t count, bool *needs_global_fences) { *needs_global_fences = false; }

#define SCOPE(name, kind)                                                              \
    EXPORT void kokkosp_begin_##name(const char *text, uint32_t device, uint64_t *id) { \
        begin_scope(MARKER_KOKKOS, kind, text, NULL, 0);                               \
    }                                                                                  \
    EXPORT void kokkosp_end_##name(uint64_t id) { end_scope(MARKER_KOKKOS, kind); }
SCOPE(parallel_for, SCOPE_KERNEL)
SCOPE(parallel_reduce, SCOPE_KERNEL)
SCOPE(parallel_scan, SCOPE_KERNEL)
SCOPE(fence, SCOPE_SYNC)

EXPORT void kokkosp_push_profile_region(const char *text) { begin_scope(MARKER_KOKKOS, SCOPE_REGION, text, NULL, 0); }
EXPORT void kokkosp_pop_profile_region(void) { end_scope(MARKER_KOKKOS, SCOPE_REGION); }

EXPORT void kokkosp_profile_event(const char *text) {
    begin_scope(MARKER_KOKKOS, SCOPE_INSTANT, text, NULL, 0);
    end_scope(MARKER_KOKKOS, SCOPE_INSTANT);
}

struct memory_space {
    char name[64];
};

EXPORT void kokkosp_begin_deep_copy(struct memory_space to_space, const char *to_name, const void *to,
                                    struct memory_space from_space, const char *from_name, const void *from, uint64_t bytes) {
    begin_scope(MARKER_KOKKOS, SCOPE_DATA, to_name, NULL, bytes);
}

EXPORT void kokkosp_end_deep_copy(void) { end_scope(MARKER_KOKKOS, SCOPE_DATA); }

// A section gets its name once, and is then started and stopped by its number. 0 is one that found no room.
static struct section {
    char *name;
    uint64_t range;
} sections[1 << 16];

static char **name_of(uint32_t section) { return &sections[(uint16_t)section].name; }

EXPORT void kokkosp_create_profile_section(const char *text, uint32_t *section) {
    static uint32_t last;
    char *name = strdup(text ?: "");
    for (int tries = 0; name && tries < 1 << 16; tries++) {
        char *none = NULL;
        if ((uint16_t)(*section = FETCH_ADD(last, 1)) && SWAP_IF(*name_of(*section), none, name))
            return;
    }
    free(name);
    *section = 0;
}

EXPORT void kokkosp_start_profile_section(uint32_t section) {
    static uint64_t last_range = 1ull << SECTION_BIT;
    start_range(DOMAIN_KOKKOS, sections[(uint16_t)section].range = FETCH_ADD(last_range, 1), *name_of(section) ?: "");
}

EXPORT void kokkosp_stop_profile_section(uint32_t section) { stop_range(sections[(uint16_t)section].range); }
EXPORT void kokkosp_destroy_profile_section(uint32_t section) { free(__atomic_exchange_n(name_of(section), NULL, __ATOMIC_SEQ_CST)); }
