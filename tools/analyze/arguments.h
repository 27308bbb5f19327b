/* Turns the command line of trace-analyze into a request to the analysis library. */
#ifndef TOOLS_ANALYZE_ARGUMENTS_H
#define TOOLS_ANALYZE_ARGUMENTS_H

#include "tools/analysis/request/request.h"

struct arguments {
    struct request request; /* must come first: see struct option */
    bool strict, help, version;
    struct buffer expanded_files, expanded_baselines; /* hold those lists after wildcards expand */
};

/* Fills in every default, or prints why it fails. Call arguments_deinit either way. */
bool arguments_init(struct arguments *arguments, int argc, char **argv);
void arguments_deinit(struct arguments *arguments);

#endif
