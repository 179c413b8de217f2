// The three ways in which the runtimes offer their function tables. More than one may open.
#include "calls.h"
#include "hsa.h"
#include "imports.h"

// 1. Runtimes built with rocprofiler-register call this. If it then finds a tool,
// as it does under PyTorch, HSA skips the other two. We wrap first and pass the
// tables on, so that the tool stacks above us and sees what it would have seen.
EXPORT int rocprofiler_register_library_api_table(const char *name, void *import, uint32_t version, void **tables,
                                                  uint64_t count, void *id) {
    enum { NO_TOOLS = 1 };
    if (name && count > 0 && !strcmp(name, "hsa"))
        hsa_install(tables[0]);
    else if (name && count > 0 && !strcmp(name, "hip"))
        hip_install(tables[0], DOMAIN_HIP);
    else if (name && count > 0 && !strcmp(name, "hip_compiler"))
        hip_install(tables[0], DOMAIN_HIP_COMPILER);
    __typeof__(rocprofiler_register_library_api_table) *next = next_definition(__func__, __builtin_return_address(0));
    return next && next != rocprofiler_register_library_api_table ? next(name, import, version, tables, count, id) : NO_TOOLS;
}

// 2. Since ROCm 5.3, HSA takes any loaded library that has this symbol for a tool.
// Those with lower numbers load first, and so sit nearer to the hardware.
EXPORT const uint32_t HSA_AMD_TOOL_PRIORITY = 10;

// 3. It also loads the libraries named in HSA_TOOLS_LIB. Either way it calls this.
EXPORT bool OnLoad(void *root_table, uint64_t version, uint64_t failed_count, const char *const *failed) {
    (void)version, (void)failed_count, (void)failed;
    hsa_install(root_table);
    return true;
}
