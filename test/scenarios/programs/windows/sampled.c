/* A process without our runtime, for trace-ctl.exe to sample at either width. Its threads stay in
 * places that the tests know. The first argument is the number of waiting threads. It writes its
 * pid into the file `pid`, prints a line once all threads are in place, and ends with its input. */
#include <stdio.h>
#include <stdlib.h>

#include "named_threads.h"

#define NOINLINE __attribute__((noinline))

static volatile unsigned long work;
static volatile int is_needed = 1;

NOINLINE static int compare(const void *left, const void *right)
{
    ReleaseSemaphore(in_place, 1, NULL);
    // clang-format off
    while (is_needed) work++; /* the hot line */
    // clang-format on
    return *(const int *)left - *(const int *)right;
}

/* The way to `compare` leads through a library that has no symbols. */
NOINLINE static int WINAPI sort(int first, int second)
{
    int numbers[] = {first, second};
    qsort(numbers, 2, sizeof *numbers, compare);
    return numbers[0];
}

/* A 32-bit callee takes these arguments off the stack, which the call does not show. */
static int(WINAPI *volatile sorter)(int, int) = sort;

NOINLINE static int with_array(int count)
{
    volatile char bytes[count];
    bytes[0] = (char)sorter(count, 1);
    return sorter(bytes[0], 2) + 1;
}

/* Leaves return addresses behind where the large frame will be. */
NOINLINE static int litter(int depth)
{
    work += depth ? (unsigned long)litter(depth - 1) : 0;
    return (int)work;
}

NOINLINE static int with_large_frame(int choice)
{
    volatile char bytes[10000];
    bytes[choice] = 1;
    switch (choice) {
    case 0:
        return litter(1) + 1;
    case 1:
        return with_array(bytes[choice] + 20) + 2;
    case 2:
        return (int)GetTickCount() + 3;
    case 3:
        return sorter(1, 2) + 4;
    case 4:
        return getchar() + 5;
    default:
        return 0;
    }
}

NOINLINE static DWORD WINAPI spinner(void *unused)
{
    (void)unused;
    for (;;) {
        litter(500);
        work += (unsigned long)with_large_frame(is_needed);
    }
}

NOINLINE static void wait_for_work(void)
{
    ReleaseSemaphore(in_place, 1, NULL);
    Sleep(INFINITE);
    work++;
}

NOINLINE static DWORD WINAPI worker(void *unused)
{
    (void)unused;
    for (;;)
        wait_for_work();
}

NOINLINE static void serve(void)
{
    puts("ready");
    fflush(stdout);
    for (char line[32]; fgets(line, sizeof line, stdin);)
        work++;
}

int main(int argc, char **argv)
{
    FILE *file = fopen("pid", "w");
    if (argc < 2 || !file || fprintf(file, "%lu", GetCurrentProcessId()) < 0 || fclose(file) != 0)
        return 1;
    in_place = CreateSemaphoreA(NULL, 0, 1, NULL);
    for (long left = strtol(argv[1], NULL, 10); left > 0; left--)
        start(worker, L"w\u00f6rker");
    start(spinner, L"spinner");
    serve();
    return 0;
}
