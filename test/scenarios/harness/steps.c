#include "steps.h"

#include <string.h>

void expect_files(const char *names)
{
    const char *found = run_ok("ls -A --ignore='program*' --ignore=commands | "
                               "sed -E 's/[0-9]{3,}/N/g' | LC_ALL=C sort | xargs echo -n")
                            .out;
    expect(strcmp(found, names) == 0, "the folder holds \"%s\", not \"%s\"", found, names);
}

void expect_work(const char *files, long long calls)
{
    const json_t *document = report("%s", files);
    expect(report_total(document, "work", "calls") == calls && member_boolean(document, "complete"),
           "%s is not complete with %lld calls of work: %s", files, calls, json_text(document));
}

void expect_incomplete(const char *file, const char *reason)
{
    const json_t *document = report("%s", file);
    expect(!member_boolean(document, "complete"), "%s claims to be complete", file);
    expect(*report_warnings(document) && text_has(report_warnings(document), reason),
           "no warning says \"%s\": %s", reason, report_warnings(document));
    expect(run(ANALYZE " %s --strict", file).status == 1, "--strict does not exit with 1");
}
