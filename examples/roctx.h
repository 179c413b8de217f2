// ROCTx's functions, declared weak so that a program runs with or without a
// ROCTx library. Under roclens they are always there.
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
__attribute__((weak)) void roctxMarkA(const char *text);
__attribute__((weak)) int roctxRangePushA(const char *text);
__attribute__((weak)) int roctxRangePop(void);
__attribute__((weak)) uint64_t roctxRangeStartA(const char *text);
__attribute__((weak)) void roctxRangeStop(uint64_t id);
__attribute__((weak)) int roctxProfilerPause(uint64_t thread); // 0 is the whole process
__attribute__((weak)) int roctxProfilerResume(uint64_t thread);
__attribute__((weak)) int roctxGetThreadId(uint64_t *thread);
#ifdef __cplusplus
}
#endif
