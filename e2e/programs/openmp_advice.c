// A loop of target regions. With the argument "kept", its data stays on the GPU.
#include <string.h>

enum { N = 1 << 18, STEPS = 40 };
static double values[N];

int main(int argc, char **argv) {
    int kept = argc > 1 && !strcmp(argv[1], "kept");
#pragma omp target data map(tofrom : values) if (kept)
    for (int step = 0; step < STEPS; step++) {
#pragma omp target teams distribute parallel for map(tofrom : values)
        for (int i = 0; i < N; i++)
            values[i] += i;
    }
}
