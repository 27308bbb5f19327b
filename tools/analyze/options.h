/* The options of trace-analyze, and its --help. To add an option, add a row to OPTIONS in
 * options.c. */
#ifndef TOOLS_ANALYZE_OPTIONS_H
#define TOOLS_ANALYZE_OPTIONS_H

#include "tools/options/parser.h"

#define PROGRAM_NAME "trace-analyze"
#define DEFAULT_TRACE "out.trc"

/* The options that choose a view, and all the others. */
extern const struct option VIEW_OPTIONS[], OPTIONS[];

void print_help(void);

#endif
