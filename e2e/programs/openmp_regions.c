// OpenMP's constructs. The test knows them by their lines.
#include <omp.h>
#include <stdio.h>

enum { N = 100000 };
static double data[N];

__attribute__((noinline)) static void offload(double *values) {
#pragma omp target teams distribute parallel for map(tofrom : values[0 : N])
    for (int i = 0; i < N; i++)
        values[i] += i;
}

int main(void) {
    int tasks = 0;
#pragma omp parallel num_threads(3)
    {
#pragma omp for
        for (int i = 0; i < N; i++)
            data[i] = i;
#pragma omp single
        for (int i = 0; i < 4; i++) {
#pragma omp task shared(tasks)
#pragma omp critical
            tasks++;
        }
    }
    offload(data);
    offload(data);
    omp_target_alloc(3 << 20, 0); // and never frees it
    printf("%d tasks\n", tasks);
}
