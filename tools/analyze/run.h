/* All that trace-analyze does between its command line and its exit status. For main and the
 * fuzzer. */
#ifndef TOOLS_ANALYZE_RUN_H
#define TOOLS_ANALYZE_RUN_H

#include "tools/console/messages.h"

enum exit_status run_trace_analyze(int argc, char **argv);

#endif
