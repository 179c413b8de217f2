// Maps an array to the GPU and back, around five target regions.
#include <link.h>
#include <stdio.h>
#include <string.h>

enum { N = 100000 };
static double data[N];

static int print_runtime(struct dl_phdr_info *library, size_t size, void *unused) {
    (void)size, (void)unused;
    if (strstr(library->dlpi_name, "libhsa-runtime64"))
        printf("runtime %s\n", library->dlpi_name);
    return 0;
}

int main(void) {
    double *values = data;
#pragma omp target data map(tofrom : values[0 : N])
    for (int step = 0; step < 5; step++) {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < N; i++)
            values[i] += i;
    }
    return dl_iterate_phdr(print_runtime, NULL);
}
