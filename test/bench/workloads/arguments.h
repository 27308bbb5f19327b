// Reads the workloads' numeric arguments, for C and C++. Never instrumented.
#ifndef BENCH_ARGUMENTS_H
#define BENCH_ARGUMENTS_H

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

// Exits on anything but a count, since a misread size would pass for a fast run.
__attribute__((no_instrument_function)) static inline int count_argument(const char *text)
{
    char *end;
    long value = strtol(text, &end, 10);
    if (end == text || *end != '\0' || value < 0 || value > INT_MAX) {
        fprintf(stderr, "'%s' is not a count\n", text);
        exit(2);
    }
    return (int)value;
}

#endif
