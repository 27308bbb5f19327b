/* trace-analyze: reports on traces. docs/reference/reports.md is its manual. */

#include "tools/analyze/analysis.h"
#include "tools/analyze/arguments.h"
#include "tools/analyze/comparison.h"
#include "tools/analyze/help.h"
#include "tools/analyze/messages.h"
#include "tools/platform/system.h"

static enum exit_status run(struct request *request)
{
    if (request->help)
        print_help();
    else if (request->version)
        puts(PROGRAM_NAME " " TRACE_VERSION);
    else if (request->baseline_count || request->rule_count)
        return compare(request);
    else
        return analyze(request);
    return flush_standard_output() ? STATUS_REPORTED : STATUS_NO_REPORT;
}

int main(int argc, char **argv)
{
    if (!system_start(&argc, &argv)) {
        print_no_memory();
        return STATUS_NO_REPORT;
    }
    struct request request;
    enum exit_status status = request_init(&request, argc, argv) ? run(&request) : STATUS_NO_REPORT;
    request_deinit(&request);
    return (int)status;
}
