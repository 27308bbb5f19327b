// Works and sleeps in a fixed cycle, beside threads that only wait, and says what share each took.
// usage: cycle MILLISECONDS [WAITING_THREADS]
// It prints its pid once the threads are there, and at the end the shares of `heavy` and `rest`.
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

static volatile unsigned long work;

static double now_ms(void)
{
    LARGE_INTEGER count, frequency;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&frequency);
    return 1000.0 * (double)count.QuadPart / (double)frequency.QuadPart;
}

__attribute__((noinline)) static void heavy(void)
{
    for (int i = 0; i < 12000000; i++)
        work += 3;
}

__attribute__((noinline)) static void light(void)
{
    for (int i = 0; i < 4000000; i++)
        work++;
}

__attribute__((noinline)) static void rest(void)
{
    Sleep(4);
    work++;
}

static DWORD WINAPI wait_for_good(void *unused)
{
    Sleep(INFINITE);
    return unused != NULL;
}

__attribute__((noinline)) static void cycle(double duration_ms)
{
    double start = now_ms(), heavy_ms = 0, rest_ms = 0, end = start;
    while (end - start < duration_ms) {
        heavy();
        heavy_ms += now_ms() - end;
        light();
        rest_ms -= now_ms();
        rest();
        end = now_ms();
        rest_ms += end;
    }
    printf("%f %f\n", heavy_ms / (end - start), rest_ms / (end - start));
}

int main(int argc, char **argv)
{
    for (long left = argc > 2 ? strtol(argv[2], NULL, 10) : 0; left > 0; left--)
        if (!CreateThread(NULL, 64 << 10, wait_for_good, NULL, STACK_SIZE_PARAM_IS_A_RESERVATION,
                          NULL))
            return 1;
    printf("%lu\n", GetCurrentProcessId());
    fflush(stdout);
    cycle(argc > 1 ? strtod(argv[1], NULL) : 0);
    return 0;
}
