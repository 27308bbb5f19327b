/* The text of --help, from the tables of views and options. For cli/. */
#ifndef TOOLS_ANALYZE_HELP_H
#define TOOLS_ANALYZE_HELP_H

#include "tools/analyze/options.h"

void print_help(void);

/* Its lines of --help. */
void print_option(const struct option *option);

#endif
