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

// With an argument, it first asks that command which GPU there is, and offloads only if the answer is right.
static int has_gpu(const char *command) {
    char answer[256] = "";
    FILE *helper = popen(command, "r");
    size_t length = fread(answer, 1, sizeof answer - 1, helper);
    return !pclose(helper) && length == strlen("gfx90a\n") && !strcmp(answer, "gfx90a\n");
}

int main(int argc, char **argv) {
    if (argc > 1 && !has_gpu(argv[1]))
        return 1;
    double *values = data;
#pragma omp target data map(tofrom : values[0 : N])
    for (int step = 0; step < 5; step++) {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < N; i++)
            values[i] += i;
    }
    return dl_iterate_phdr(print_runtime, NULL);
}
