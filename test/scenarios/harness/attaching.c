#include "test/scenarios/harness/attaching.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void build_plain(const char *name, const char *flags)
{
    run_ok("%s -O2 -g -w -D_GNU_SOURCE -pthread " PROGRAMS "/attach/%s -o program %s",
           strstr(name, ".cc") ? "g++" : "gcc", name, flags);
}

void attach(pid_t pid, const char *options)
{
    struct outcome outcome = run_ok(CTL " attach %d %s", pid, options);
    expect(text_has(outcome.out, "is attached") && !outcome.err[0], "%s%s", outcome.out,
           outcome.err);
}

void detach(pid_t pid)
{
    struct outcome outcome = run_ok(CTL " detach %d", pid);
    expect(text_has(outcome.out, "is detached") && !outcome.err[0], "%s%s", outcome.out,
           outcome.err);
}

unsigned long long code_digest(pid_t pid)
{
    int memory = open(text("/proc/%d/mem", pid), O_RDONLY);
    unsigned long long sum = 0, page[512];
    for (char **line = text_split(run_ok("cat /proc/%d/maps", pid).out, "\n"); *line; line++) {
        if (!strstr(*line, " r-xp ") || !strchr(*line, '/') || strstr(*line, "libtrace.so"))
            continue;
        unsigned long long digest = 0;
        char *dash;
        off_t at = strtol(*line, &dash, 16), end = strtol(dash + 1, NULL, 16);
        for (; at < end; at += (off_t)sizeof page) {
            require(pread(memory, page, sizeof page, at) == sizeof page, "cannot read %s", *line);
            for (size_t i = 0; i < COUNT_OF(page); i++)
                digest = (digest ^ digest >> 31 ^ page[i]) * 0x9e3779b97f4a7c15u;
        }
        sum += digest;
    }
    close(memory);
    return sum;
}

void expect_path_calls(const char *traces, const char *path, long long calls)
{
    const json_t *rows = member(report("%s --by-path --top all", traces), "rows");
    const char **paths = (const char **)calloc(json_array_size(rows) + 1, sizeof *paths);
    long long found = -1;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *above = paths[json_integer_value(member(row, "parent"))];
        const char *own = text("%.200s%s%s", above ? above : "", above ? ";" : "",
                               member_string(row, "function"));
        paths[member_integer(row, "id")] = own;
        found = strcmp(own, path) == 0 ? member_integer(row, "calls") : found;
    }
    free((void *)paths);
    expect(found == calls, "%s has %lld calls of %s, not %lld", traces, found, path, calls);
}
