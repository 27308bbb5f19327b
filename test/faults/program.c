/* The program that is traced while the runtime has faults. It uses threads, labels, zones and a
 * deep stack, and with an argument a snapshot, a capture or a child. It prints "done" if nothing
 * is amiss. */
#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <sys/wait.h>
#include <trace/trace.h>
#include <unistd.h>

#include "test/scenarios/programs/program.h"

enum { LEAVES = 300, DEPTH = 40 };

static NOINLINE void leaf(void)
{
    WORK();
}

static NOINLINE void descend(int depth)
{
    if (depth)
        descend(depth - 1);
    WORK();
}

static NOINLINE void work(void)
{
    errno = EDOM;
    trace_zone_begin("leaves");
    for (int i = 0; i < LEAVES; i++)
        leaf();
    trace_zone_end();
    descend(DEPTH);
    CHECK(errno == EDOM);
}

static PLAIN void *labelled_work(void *unused)
{
    trace_label("job", "test");
    work();
    return unused;
}

static PLAIN void work_on_two_threads(void)
{
    pthread_t thread;
    labelled_work(NULL);
    CHECK(pthread_create(&thread, NULL, labelled_work, NULL) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
}

/* The child inherits this frame and the label. */
static NOINLINE void run_child(void)
{
    trace_label("job", "test");
    errno = EDOM;
    pid_t child = fork();
    CHECK(child >= 0 && errno == EDOM);
    if (child == 0) {
        work();
        work();
        exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static PLAIN void check_calls(const trace_capture *capture, const char *name, int64_t expected)
{
    int64_t calls = trace_capture_calls(capture, name);
    CHECK(calls == expected || (calls == -1 && *trace_capture_error(capture)));
}

static PLAIN void check_capture(trace_capture *capture)
{
    static char table[1 << 16];
    trace_capture_end(capture);
    check_calls(capture, "leaves/leaf", 2L * LEAVES);
    check_calls(capture, "desc*", 2L * (DEPTH + 1));
    CHECK(trace_capture_median_ns(capture, "work") >= 0 || *trace_capture_error(capture));
    trace_capture_format(capture, table, sizeof table);
    CHECK(strstr(table, "600") || strstr(table, "memory") || *trace_capture_error(capture));
    trace_capture_destroy(capture);
}

PLAIN int main(int argc, char **argv)
{
    const char *task = argc > 1 ? argv[1] : "";
    bool captures = strcmp(task, "capture") == 0;
    trace_capture *capture = captures ? trace_capture_begin_all_threads() : NULL;
    if (strcmp(task, "fork") == 0)
        run_child();
    work_on_two_threads();
    if (captures)
        check_capture(capture);
    int error = strcmp(task, "snapshot") == 0 ? trace_snapshot("snapshot.trc") : 0;
    if (error)
        fprintf(stderr, "trace_snapshot: %s\n", strerror(error));
    puts("done");
    return 0;
}
