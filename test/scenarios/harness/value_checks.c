#include "value_checks.h"

#include <string.h>

void expect_members(const json_t *row, const char *members)
{
    char *json = (char *)text("%s", members);
    for (char *quote; (quote = strchr(json, '\''));)
        *quote = '"';
    json_t *wanted = json_loads(json, 0, NULL), *value;
    require(wanted && row, "there is no row for %s", members);
    const char *key;
    json_object_foreach(wanted, key, value)
    {
        expect(json_equal(json_object_get(row, key), value), "%s should be as in %s: %s", key, json,
               json_text(row));
    }
    json_decref(wanted);
}

void expect_row(const json_t *document, const char *function, const char *members)
{
    const json_t *row = report_row(document, "function", function);
    require(row, "%s has no row: %s", function, json_text(document));
    expect_members(row, members);
}

/* The largest integer is beyond the JSON parser, so it is looked up in the table. */
static const json_t *calls_in_json(void)
{
    return report("out.trc --calls --exclude 'sized;integers'");
}

void expect_arguments(void)
{
    const char *table = run_ok(ANALYZE " --calls --include 'integers;strings'").out;
    expect(text_has(table, "integers(a=-1, b=65535, c=-70000, d=18446744073709551615, e=true)") &&
               text_has(table, "(small=\"ab\", copied=\"xxxxxxxx") && text_has(table, "xx...\")"),
           "%s", table);
    const json_t *calls = calls_in_json();
    expect_row(calls, "enums", "{'arguments': {'one': 'BUY', 'other': 'high'}}");
    expect_row(calls, "reals", "{'arguments': {'f': 0.5, 'i': 2, 'd': -1e100}}");
    expect_row(calls, "texts", "{'arguments': {'good': 'a\\'<b>\\n', 'null': null, 'bad': null}}");
    expect_row(calls, "many",
               "{'arguments': {'a': 1, 'b': 2, 'c': 3, 'd': 4, 'e': 5, 'f': 6, 'g': 7, 'h': -8}}");
    expect_members(member(report_row(calls, "function", "after_structs"), "arguments"),
                   "{'last': 41}");
    expect_row(calls, "follow", "{'arguments': {'request->id': 7, 'request->next->symbol': 'B'}}");
    expect_row(calls, "fails", "{'arguments': {'code': 1}, 'result': null}");
    const char *site = member_string(report_row(calls, "function", "many"), "site");
    const char *line = run_ok("grep -n 'USE(many' " PROGRAMS "/values/arguments.cc | sed "
                              "'s/:.*//' | tr -d '\\n'")
                           .out;
    expect(text_has(site, text("arguments.cc:%s", line)), "the site of many is %s", site);
    const json_t *sizes = member(report("out.trc --by-value size --sort calls"), "rows");
    expect_members(json_array_get(sizes, 0), "{'function': 'sized', 'value': 10, 'calls': 20000}");
    expect_members(json_array_get(sizes, 1), "{'value': 5000, 'calls': 10000}");
}

void expect_results(void)
{
    const json_t *calls = calls_in_json();
    expect_row(calls, "enums", "{'result': 'SELL'}");
    expect_row(calls, "reals", "{'result': -1e100}");
    expect_row(calls, "texts", "{'result': '\\'<b>\\n'}");
    expect_row(calls, "many", "{'result': 20}");
    expect_row(calls, "after_structs", "{'result': 42}");
    expect_row(calls, "strings", "{'result': 202}");
}

void expect_allocations(const char *trace)
{
    const json_t *rows = report("%s --allocations", trace);
    expect_row(
        rows, "churn",
        "{'allocations': 1000, 'allocated_bytes': 100000, 'live_bytes': 0, 'peak_bytes': 100}");
    expect_row(rows, "leak", "{'allocations': 2, 'live_bytes': 1040, 'peak_bytes': 1040}");
    expect_row(rows, "grow", "{'allocations': 2, 'allocated_bytes': 100010, 'peak_bytes': 100000}");
    expect_row(rows, "in_library", "{'allocations': 1, 'allocated_bytes': 8, 'live_bytes': 0}");
    expect_row(rows, "with_new", "{'allocations': 2, 'allocated_bytes': 44, 'live_bytes': 0}");
    expect_row(rows, "produce", "{'allocations': 2000, 'live_bytes': 0, 'peak_bytes': 64000}");
}

void expect_files_read_and_written(const json_t *document)
{
    expect(report_total(document, "save", "operations") == 20 &&
               report_total(document, "save", "bytes") == 2000 &&
               report_total(document, "load", "bytes") == 1000 &&
               text_has(json_text(document), "/second.dat") &&
               text_has(member_string(report_row(document, "function", "load"), "target"),
                        "/first.dat"),
           "%s", json_text(document));
}
