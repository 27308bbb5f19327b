// `brief threads|processes COUNT US` starts so many, one after the other, and each runs for US
// microseconds in one of two functions. It prints how many nanoseconds they all ran.
#include "../program.h"

#include <pthread.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static long long life_ns;

static NOINLINE void work(long long ns)
{
    for (long long end_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + ns;
         clock_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns;)
        for (int i = 0; i < 10000; i++)
            WORK();
}

static NOINLINE void early(void)
{
    work(life_ns / 2);
    WORK();
}

static NOINLINE void late(void)
{
    work(life_ns / 2);
    KEEP(&life_ns);
}

static NOINLINE void *live(void *unused)
{
    early();
    late();
    return unused;
}

static long long used_ns(int who)
{
    struct rusage usage;
    getrusage(who, &usage);
    return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000 * MS +
           (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1000;
}

int main(int argc, char **argv)
{
    CHECK(argc == 4);
    life_ns = strtoll(argv[3], NULL, 10) * 1000;
    for (long left = strtol(argv[2], NULL, 10); left; left--) {
        pthread_t thread;
        if (strcmp(argv[1], "threads") == 0)
            CHECK(pthread_create(&thread, NULL, live, NULL) == 0 &&
                  pthread_join(thread, NULL) == 0);
        else if (fork() == 0)
            _exit(live(NULL) != NULL);
        else
            CHECK(wait(NULL) > 0);
    }
    printf("%lld\n", used_ns(RUSAGE_SELF) + used_ns(RUSAGE_CHILDREN));
}
