// Each test program has several cases, and runs the one named by its first argument.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition)                                                          \
    do {                                                                           \
        if (!(condition)) {                                                        \
            fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition); \
            exit(1);                                                               \
        }                                                                          \
    } while (0)

#define OK(call) EXPECT((call) == 0)

#define CASE(name)                              \
    if (argc > 1 && !strcmp(argv[1], #name)) { \
        name();                                 \
        puts(#name " done");                    \
        return 0;                               \
    }
