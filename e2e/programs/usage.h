#pragma once

#include <dirent.h>
#include <stdio.h>

static inline long status_of(const char *format) {
    char line[256];
    long value = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        sscanf(line, format, &value);
    fclose(status);
    return value;
}

// print_usage tells the test what the process holds after some cycles.
static inline void print_usage(unsigned cycle) {
    int files = 0;
    DIR *all = opendir("/proc/self/fd");
    while (readdir(all))
        files++;
    closedir(all);
    if (cycle == 20 || cycle == 100)
        printf("usage %ld KiB %ld threads %d files\n", status_of("VmRSS: %ld"), status_of("Threads: %ld"), files);
}
