// Stands in for a ROCTx library. Its range ids and its count show that calls reach it.
#include <stdint.h>
#include <stdio.h>

static int calls;
static __thread int depth;

static int count(void) { return __atomic_add_fetch(&calls, 1, __ATOMIC_RELAXED); }

void roctxMarkA(const char *text) { (void)text, count(); }
int roctxRangePushA(const char *text) { return (void)text, count(), depth++; }
int roctxRangePop(void) { return count(), depth ? --depth : -1; }
uint64_t roctxRangeStartA(const char *text) { return (void)text, 1000 + count(); }
void roctxRangeStop(uint64_t id) { (void)id, count(); }

__attribute__((destructor)) static void report(void) { printf("the library had %d calls\n", calls); }
