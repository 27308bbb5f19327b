/* Compares the reports of a trace with the directives of its program. */
#include "verify.h"

#include "process.h"
#include "report.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* A wrongly nested tree can be thousands of frames deep. Its first levels show the fault, so paths
 * are cut short. */
enum { LONGEST_PATH_BYTES = 200, MOST_PATHS_SHOWN = 8 };

/* What verify_reports has found so far, one fault a line. */
static const char *faults;

#define check(condition, ...)                                                                      \
    ((condition) ? (void)0 : (void)(faults = text("%s%s\n", faults, text(__VA_ARGS__))))

static char **words_of(const struct directive *directive, size_t count)
{
    char **words = text_split(directive->value, " ");
    size_t found = 0;
    while (words[found])
        found++;
    require(found == count, "`%s %s` needs %zu words", directive->key, directive->value, count);
    return words;
}

static long long number(const char *word)
{
    char *end;
    long long value = strtoll(word, &end, 10);
    require(end != word && !*end, "not a number: %s", word);
    return value;
}

/* A path that is not among the counts had no calls. */
static long long count_at(const json_t *counts, const char *path)
{
    return json_integer_value(json_object_get(counts, path));
}

static void add_names(json_t *names, const char *path)
{
    for (char **name = text_split(path, ";"); *name; name++)
        json_object_set_new(names, *name, json_true());
}

/* Looks in the symbols of the program and its plugins, in the current folder and the one above.
 * Parameters and suffixes such as `.constprop.0` are no part of a name. llvm-nm reads the files of
 * every target. */
static bool is_in_binaries(const char *function)
{
    const char *names =
        run("llvm-nm --demangle --defined-only {.,..}/{program,program.exe,*.so,*.dll} | "
            "sed -nE 's/^[0-9a-f]+ [TtWwi] ([^(.]+).*/\\1/p'")
            .out;
    return strstr(text("\n%s", names), text("\n%s\n", function)) != NULL;
}

/* A misspelt name has no calls either. So a directive that expects none may name only functions
 * that the trace or the binaries have. */
static void verify_names_exist(const json_t *report, const char *path)
{
    for (char **name = text_split(path, ";"); *name; name++)
        check(report_row(report, "function", *name) || is_in_binaries(*name),
              "the program has no function %s", *name);
}

/* Returns the calls of each path, after taking the functions that are not in `names` out of it. */
static json_t *project(const json_t *by_path, const json_t *names)
{
    json_t *counts = json_object(), *paths_by_id = json_object();
    json_object_set_new(paths_by_id, "null", json_string(""));
    const json_t *rows = member(by_path, "rows");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *function = member_string(row, "function");
        const char *path =
            json_string_value(json_object_get(paths_by_id, json_text(member(row, "parent"))));
        require(path, "a row comes before its parent: %s", json_text(row));
        if (json_object_get(names, function)) {
            if (strlen(path) < LONGEST_PATH_BYTES)
                path = text("%s%s%s", path, *path ? ";" : "", function);
            long long calls = count_at(counts, path) + member_integer(row, "calls");
            if (calls)
                json_object_set_new(counts, path, json_integer(calls));
        }
        json_object_set_new(paths_by_id, json_text(member(row, "id")), json_string(path));
    }
    return counts;
}

static void verify_paths(const json_t *by_path, const struct directives *directives)
{
    json_t *expected = json_object(), *names = json_object();
    for (size_t i = 0; i < directives->count; i++) {
        if (strcmp(directives->items[i].key, "path") == 0) {
            char **words = words_of(&directives->items[i], 2);
            json_object_set_new(expected, words[0], json_integer(number(words[1])));
            add_names(names, words[0]);
            if (number(words[1]) == 0)
                verify_names_exist(by_path, words[0]);
        }
    }
    json_t *found = project(by_path, names), *paths = json_copy(expected);
    if (!directives_have(directives, "other-paths-allowed"))
        json_object_update(paths, found);

    const char *differences = "";
    size_t count = 0;
    for (void *at = json_object_iter(paths); at; at = json_object_iter_next(paths, at)) {
        const char *path = json_object_iter_key(at);
        if (count_at(found, path) != count_at(expected, path) && count++ < MOST_PATHS_SHOWN)
            differences = text("%s\n%s: %lld calls, not %lld", differences, path,
                               count_at(found, path), count_at(expected, path));
    }
    check(count == 0, "%zu paths differ:%s", count, differences);
}

static void verify_never(const json_t *by_path, const char *part)
{
    json_t *names = json_object();
    add_names(names, part);
    verify_names_exist(by_path, part);
    json_t *found = project(by_path, names);
    const char *example = NULL;
    for (void *at = json_object_iter(found); at; at = json_object_iter_next(found, at))
        if (!example && strstr(text(";%s;", json_object_iter_key(at)), text(";%s;", part)))
            example = json_object_iter_key(at);
    check(!example, "%s: %lld calls, not 0", example, count_at(found, example));
}

static void verify_calls(const json_t *by_function, const struct directive *directive)
{
    char **words = words_of(directive, 2);
    long long calls = report_total(by_function, words[0], "calls");
    check(calls == number(words[1]), "%s: %lld calls, not %s", words[0], calls, words[1]);
    if (number(words[1]) == 0)
        verify_names_exist(by_function, words[0]);
}

static void verify_only(const json_t *by_function, const char *list)
{
    json_t *names = json_object();
    add_names(names, list);
    const json_t *rows = member(by_function, "rows");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *function = member_string(json_array_get(rows, i), "function");
        check(json_object_get(names, function) ||
                  strcmp(function, "(outside traced functions)") == 0,
              "%s is in the trace, and should not be", function);
    }
    for (char **name = text_split(list, ";"); *name; name++)
        check(report_row(by_function, "function", *name), "%s has no row", *name);
}

static void verify_range(const json_t *by_function, const struct directive *directive)
{
    char **words = words_of(directive, 4);
    check(report_row(by_function, "function", words[0]), "%s has no row", words[0]);
    long long value = report_total(by_function, words[0], words[1]);
    check(number(words[2]) <= value && value <= number(words[3]),
          "%s: %s is %lld, not from %s to %s", words[0], words[1], value, words[2], words[3]);
}

static long long sum_exclusive_ns(const json_t *rows)
{
    long long sum = 0;
    for (size_t i = 0; i < json_array_size(rows); i++)
        sum += member_integer(json_array_get(rows, i), "exclusive_ns");
    return sum;
}

static long long sum_roots_ns(const json_t *rows)
{
    long long sum = 0;
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (json_is_null(member(json_array_get(rows, i), "parent")))
            sum += member_integer(json_array_get(rows, i), "inclusive_ns");
    return sum;
}

/* Jansson reads anything but an integer as 0, which would pass for a time. */
static bool is_time(const json_t *row, const char *field, long long most_ns)
{
    const json_t *value = json_object_get(row, field);
    return json_is_integer(value) && json_integer_value(value) >= 0 &&
           json_integer_value(value) <= most_ns;
}

/* `slack_ns` allows each row a nanosecond of rounding. */
static void verify_times(const json_t *rows, long long total_ns, long long slack_ns)
{
    long long sum_ns = sum_exclusive_ns(rows);
    check(llabs(sum_ns - total_ns) <= slack_ns,
          "exclusive times add up to %lld ns, and the roots to %lld", sum_ns, total_ns);
    const json_t *impossible = NULL;
    for (size_t i = 0; i < json_array_size(rows) && !impossible; i++) {
        const json_t *row = json_array_get(rows, i);
        long long exclusive_ns = member_integer(row, "exclusive_ns");
        long long inclusive_ns = member_integer(row, "inclusive_ns");
        if (exclusive_ns < 0 || exclusive_ns > inclusive_ns + 1 ||
            inclusive_ns > total_ns + slack_ns || !is_time(row, "exclusive_net_ns", LLONG_MAX) ||
            !is_time(row, "inclusive_net_ns", LLONG_MAX) ||
            !is_time(row, "waiting_ns", exclusive_ns + 1))
            impossible = row;
    }
    check(!impossible, "impossible times: %s", json_text(impossible));
}

static void verify_whole(const json_t *document, const struct directives *directives)
{
    check(member_boolean(document, "complete") && member_integer(document, "lost_events") == 0,
          "the trace is not complete:\n%s", report_warnings(document));
    const char *ended = member_string(document, "ended");
    const char *expected = directives_value(directives, "ended");
    check(!*expected || strcmp(ended, expected) == 0, "ended is %s, not %s", ended, expected);
}

const char *verify_reports(const json_t *by_function, const json_t *by_path,
                           const struct directives *directives)
{
    faults = "";
    verify_whole(by_function, directives);

    const json_t *functions = member(by_function, "rows");
    const json_t *paths = json_object_get(by_path, "rows");
    long long total_ns = by_path ? sum_roots_ns(paths) : sum_exclusive_ns(functions);
    long long slack_ns = (long long)json_array_size(by_path ? paths : functions) + 1;
    verify_times(functions, total_ns, slack_ns);
    if (by_path) {
        verify_times(paths, total_ns, slack_ns);
        verify_paths(by_path, directives);
    }

    for (size_t i = 0; i < directives->count; i++) {
        const struct directive *directive = &directives->items[i];
        if (strcmp(directive->key, "calls") == 0)
            verify_calls(by_function, directive);
        else if (strcmp(directive->key, "range") == 0)
            verify_range(by_function, directive);
        else if (strcmp(directive->key, "never") == 0)
            verify_never(by_path, directive->value);
        else if (strcmp(directive->key, "only") == 0)
            verify_only(by_function, directive->value);
    }
    return faults;
}

void verify_directives(const char *files, const struct directives *directives)
{
    bool has_paths = directives_have(directives, "path") || directives_have(directives, "never");
    require(has_paths || directives_have(directives, "calls") ||
                directives_have(directives, "range") || directives_have(directives, "only"),
            "nothing is expected of the trace");
    require(file_count(files) > 0, "no trace was written to %s", files);
    const char *traces = directives_value(directives, "traces");
    expect(!*traces || (long long)file_count(files) == number(traces), "%zu traces, not %s",
           file_count(files), traces);

    json_t *by_function = report("%s --by-function", files);
    /* Paths are asked for only when needed, since a stack of a million frames has as many paths. */
    json_t *by_path = has_paths ? report("%s --by-path", files) : NULL;
    const char *found = verify_reports(by_function, by_path, directives);
    expect(!*found, "%s", found);
    json_decref(by_function);
    json_decref(by_path);
}

void verify(const char *files, const char *lines)
{
    struct directives directives = {0};
    directives_add(&directives, lines);
    verify_directives(files, &directives);
}
