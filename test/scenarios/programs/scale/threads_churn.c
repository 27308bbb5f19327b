// 50,000 short threads, half of which leave by pthread_exit. Memory stays flat after the first
// tenth.
//: path job 50000
//: path job;finish 50000
#include "../program.h"

#include <pthread.h>

// Room for buffers that fill late, and less than 200 bytes a thread.
enum { MOST_GROWTH_KIB = 8192 };

static void finish(void *abruptly)
{
    if (abruptly)
        pthread_exit(NULL);
}

static void *job(void *argument)
{
    finish(argument);
    return NULL;
}

static long resident_kib_after(int threads)
{
    for (int i = 0; i < threads; i++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, job, i % 2 ? &thread : NULL) == 0);
        pthread_join(thread, NULL);
    }
    return process_status("VmRSS: %ld");
}

int main(void)
{
    long early_kib = resident_kib_after(5000);
    long late_kib = resident_kib_after(45000);
    if (late_kib - early_kib > MOST_GROWTH_KIB)
        printf("memory grew from %ld to %ld KiB\n", early_kib, late_kib);
    return 0;
}
