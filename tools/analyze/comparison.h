/* Carries out a request that has --diff or --fail-if. For main. */
#ifndef TOOLS_ANALYZE_COMPARISON_H
#define TOOLS_ANALYZE_COMPARISON_H

#include "tools/analyze/analysis.h"

enum exit_status compare(struct request *request);

#endif
