/* Whichever allocation or write of the runtime fails, the program runs on unchanged, and its trace
 * is right or says that something is missing. Where there is no trace, stderr says why. */
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "test/faults/sweep.h"
#include "test/scenarios/harness/report.h"

SCENARIO_SUITE(runtime_faults);

#define VIEW " --by-path --sort name --label job=test"

struct expected {
    const char *pattern, *paths, *warnings;
    long long leaf_calls;
};

static const char *paths_of(const json_t *document)
{
    const json_t *rows = member(document, "rows");
    const char *all = "";
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        all = text("%s%s %lld %lld\n", all, member_string(row, "function"),
                   member_integer(row, "depth"), member_integer(row, "calls"));
    }
    return all;
}

/* The pattern itself, if there is none. */
static const char *first_match(const char *pattern)
{
    glob_t found;
    require(glob(pattern, GLOB_NOCHECK, NULL, &found) == 0, "cannot list %s", pattern);
    return found.gl_pathv[0];
}

static const char *find_flaw(struct outcome outcome, const struct expected *expected)
{
    if (outcome.status != 0 || strcmp(outcome.out, "done\n") != 0)
        return "changes the program";
    if (text_has(outcome.err, "trace_snapshot:"))
        return file_count("snapshot*") ? "leaves a part of a snapshot" : NULL;
    struct outcome analysis =
        run_words(text(ANALYZE " %s" VIEW " --format json", first_match(expected->pattern)));
    if (analysis.status == 2)
        return *outcome.err ? NULL : text("silently leaves no trace: %s", analysis.err);
    const json_t *document = json_loads(analysis.out, 0, NULL);
    if (analysis.status != 0 || !document)
        return "leaves a trace that breaks the analyzer";
    if (report_total(document, "leaf", "calls") > expected->leaf_calls)
        return "invents calls";
    if (strcmp(paths_of(document), expected->paths) == 0)
        return NULL;
    /* A child is whole in itself, though its parent has failed before the fork. */
    if (text_has(report_warnings(document), "lack the frames that it inherited") &&
        report_total(document, "leaf", "calls") == expected->leaf_calls)
        return NULL;
    if (!member_boolean(document, "complete") &&
        strcmp(report_warnings(document), expected->warnings) != 0)
        return NULL;
    return text("leaves a wrong trace that passes as whole: %.900s %s", paths_of(document),
                report_warnings(document));
}

static void remove_traces(void)
{
    glob_t found;
    glob("{out,out.*,snapshot}.trc{,.live}", GLOB_BRACE, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        unlink(found.gl_pathv[i]);
    globfree(&found);
}

static const char *find_flaw_in_messages(const char *messages)
{
    for (char **line = text_split(messages, "\n"); *line; line++) {
        if (text_has(*line, "trace: ") && !text_has(*line, "out of memory") &&
            !text_has(*line, "no space left"))
            return "does not name the cause";
        if (text_has(*line, " : ") || text_has(*line, "/: "))
            return "names a part of a path";
    }
    return NULL;
}

static const char *judge(struct outcome outcome, void *traces)
{
    const char *flaw = find_flaw_in_messages(outcome.err);
    for (const struct expected *trace = traces; trace->pattern && !flaw; trace++)
        flaw = find_flaw(outcome, trace);
    remove_traces();
    /* The others are the mark and the list of commands. */
    return flaw || file_count("*") == (size_t)file_exists(FAULT_MARK) + 1 ? flaw
                                                                          : "leaves a stray file";
}

static struct expected expectation_of(const char *pattern)
{
    const json_t *document = report("%s" VIEW, pattern);
    struct expected expected = {pattern, paths_of(document), report_warnings(document),
                                report_total(document, "leaf", "calls")};
    require(expected.leaf_calls == 600, "without a fault, the paths are %s", expected.paths);
    return expected;
}

static void sweep_runtime(const char *mode, const char *task, const char *file)
{
    setenv("TRACE_MODE", mode, 1);
    const char *command = text(FAULTY "/program %s", task);
    run_ok("%s", command);
    struct expected expected[3] = {expectation_of(file)};
    if (strcmp(task, "fork") == 0)
        expected[1] = expectation_of("out.*.trc");
    remove_traces();
    for (int is_lasting = 0; is_lasting < 2; is_lasting++) {
        sweep(command, FAULT_ALLOCATION, is_lasting, judge, expected);
        sweep(command, FAULT_WRITE, is_lasting, judge, expected);
    }
}

Test(runtime_faults, events)
{
    sweep_runtime("events", "", "out.trc");
}

Test(runtime_faults, summary)
{
    sweep_runtime("summary", "", "out.trc");
}

Test(runtime_faults, flight_recorder_snapshot)
{
    sweep_runtime("ring", "snapshot", "snapshot.trc");
}

Test(runtime_faults, capture)
{
    sweep_runtime("events", "capture", "out.trc");
}

Test(runtime_faults, forked_child)
{
    sweep_runtime("events", "fork", "out.trc");
}
