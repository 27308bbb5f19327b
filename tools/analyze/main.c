/* trace-analyze makes reports from traces. It is a command line around the analysis library. */

#include "tools/analyze/options.h"
#include "tools/analyze/run.h"
#include "tools/platform/system.h"

int main(int argc, char **argv)
{
    program_name = PROGRAM_NAME;
    if (!system_start(&argc, &argv)) {
        print_no_memory();
        return STATUS_NO_REPORT;
    }
    return (int)run_trace_analyze(argc, argv);
}
