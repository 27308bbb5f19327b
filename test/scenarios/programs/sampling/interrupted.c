// Makes very long writes, and has a signal end each. The signal's handler must find
// the program's own stack.
#include "../program.h"

#include <execinfo.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

enum { BYTES = 1 << 30, MOST_FRAMES = 32, WRITES = 40 };

static int ends[2];
static void *root;

static void *find_root(void)
{
    void *frames[MOST_FRAMES];
    return frames[backtrace(frames, MOST_FRAMES) - 1];
}

static void handle(int number)
{
    (void)number;
    CHECK(find_root() == root); // NOLINT(bugprone-signal-handler,cert-sig30-c)
}

static void *drain(void *unused)
{
    for (char some[4096]; read(ends[0], some, sizeof some) > 0;)
        sleep_ns(MS / 10);
    return unused;
}

int main(void)
{
    const void *block = mmap(NULL, BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &alarm, NULL);
    CHECK(pipe(ends) == 0 && pthread_create(&(pthread_t){0}, NULL, drain, NULL) == 0);
    pthread_sigmask(SIG_UNBLOCK, &alarm, NULL);
    root = find_root();
    signal(SIGALRM, handle);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 10000}, {0, 10000}}, NULL);
    for (int i = 0; i < WRITES; i++) {
        ssize_t bytes = write(ends[1], block, BYTES);
        CHECK(bytes > 0 && bytes < BYTES);
    }
}
