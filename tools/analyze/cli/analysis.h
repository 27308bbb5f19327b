/* Carries out a request: loads the traces, makes the report, writes it and warns. For main. */
#ifndef TOOLS_ANALYZE_CLI_ANALYSIS_H
#define TOOLS_ANALYZE_CLI_ANALYSIS_H

#include "tools/analyze/cli/options.h"

enum exit_status { STATUS_REPORTED = 0, STATUS_CHECK_FAILED = 1, STATUS_NO_REPORT = 2 };

enum exit_status analyze(struct request *request);

#endif
