#include "test/scenarios/harness/ctl_support.h"

#include <stdio.h>
#include <string.h>

struct process server_start(const char *command)
{
    struct process process = process_start(command);
    process_await_line(&process);
    return process;
}

void server_step(const struct process *server, long calls)
{
    require(dprintf(server->in, "%ld\n", calls) > 0, "the server has gone");
    process_await_line(server);
}

void server_finish(struct process server)
{
    struct outcome outcome = process_finish(server);
    expect(outcome.status == 0 && !outcome.err[0], "the server ended with status %d:\n%s",
           outcome.status, outcome.err);
}

const char *locker(void)
{
    run_ok("test -x locker || gcc -D_GNU_SOURCE -I" TEST_SOURCE_DIR " " PROGRAMS
           "/ctl/locker.c -o locker");
    return "./locker";
}

struct process stand_in_start(const char *trace)
{
    run_ok("cat %s > copy.trc && cat %s.live > copy.trc.live", trace, trace);
    return server_start(text("%s copy.trc sh -c 'echo; cat'", locker()));
}

json_t *stack_row(const json_t *document, const char *frames)
{
    const json_t *rows = member(document, "rows");
    const char *all = "";
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *stack = member(json_array_get(rows, i), "stack");
        const char *joined = "";
        for (size_t j = 0; j < json_array_size(stack); j++)
            joined =
                text("%s%s%s", joined, j ? ";" : "", json_string_value(json_array_get(stack, j)));
        if (strcmp(joined, frames) == 0)
            return json_array_get(rows, i);
        all = text("%s\n%.200s", all, joined);
    }
    require(false, "no stack is \"%s\" among:%s", frames, all);
    return NULL;
}

void expect_threads(const json_t *stacks, const char *frames, int count, const char *name)
{
    json_t *row = stack_row(stacks, frames);
    expect(member_integer(row, "threads") == count &&
               strcmp(json_string_value(json_array_get(member(row, "thread_names"), 0)), name) == 0,
           "%s", json_text(row));
}

void expect_refusal(struct outcome outcome, const char *words)
{
    expect(outcome.status == 2 && !outcome.out[0] && text_count_lines(outcome.err) == 1 &&
               strncmp(outcome.err, "trace-ctl: ", strlen("trace-ctl: ")) == 0 &&
               text_has(outcome.err, words),
           "expected status 2 and \"%s\", but got %d:\n%s%s", words, outcome.status, outcome.out,
           outcome.err);
}

void await_success(const char *format, ...)
{
    FORMAT_INTO(command, format);
    run_ok("until %s; do sleep 0.02; done", command);
}
