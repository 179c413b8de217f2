// Allocations. They go through the control ring, which keeps the order of all threads' changes.
#include "hsa.h"

void define_memory(enum memory_change change, uint64_t address, uint64_t bytes, struct place place) {
    if (!attached() || (change <= MEMORY_FREED && !(settings.wanted & DOMAIN_ALLOCATIONS)))
        return;
    struct memory_record record = {{.value = change}, {0, now(), self.origin}, address, bytes, place};
    define(RECORD_MEMORY, &record, sizeof record, NULL, 0);
}

// A region and its pool have the same handle.
static void allocated(uint64_t pool, uint64_t address, size_t bytes) {
    struct place place = {0};
    for (struct gpu *gpu = runtime.gpus; gpu < runtime.gpus + runtime.gpu_count; gpu++)
        for (uint32_t i = 0; i < gpu->pool_count; i++)
            if (gpu->pools[i].handle == pool)
                place.gpu = gpu->serial;
    define_memory(MEMORY_ALLOCATED, self.last_allocation = address, bytes, place);
}

hsa_status_t wrap_hsa_memory_allocate(hsa_region_t region, size_t bytes, void **address) {
    hsa_status_t status = real.hsa_memory_allocate(region, bytes, address);
    if (status == HSA_STATUS_SUCCESS)
        allocated(region.handle, (uint64_t)*address, bytes);
    return status;
}

hsa_status_t wrap_hsa_amd_memory_pool_allocate(hsa_amd_memory_pool_t pool, size_t bytes, uint32_t flags, void **address) {
    hsa_status_t status = real.hsa_amd_memory_pool_allocate(pool, bytes, flags, address);
    if (status == HSA_STATUS_SUCCESS)
        allocated(pool.handle, (uint64_t)*address, bytes);
    return status;
}

hsa_status_t wrap_hsa_amd_vmem_handle_create(hsa_amd_memory_pool_t pool, size_t bytes, uint32_t type, uint64_t flags, uint64_t *handle) {
    hsa_status_t status = real.hsa_amd_vmem_handle_create(pool, bytes, type, flags, handle);
    if (status == HSA_STATUS_SUCCESS)
        allocated(pool.handle, *handle, bytes);
    return status;
}

// A free is recorded first: after it, another thread may be given the same address.
#define WRAP_FREE(name, type)                                                \
    hsa_status_t wrap_##name(type address) {                                 \
        define_memory(MEMORY_FREED, (uint64_t)address, 0, (struct place){0}); \
        return real.name(address);                                           \
    }
WRAP_FREE(hsa_memory_free, void *)
WRAP_FREE(hsa_amd_memory_pool_free, void *)
WRAP_FREE(hsa_amd_vmem_handle_release, uint64_t)
