/* The list of all output formats. It has a file of its own because a program that refers to the
 * list links every format. */
#ifndef TOOLS_ANALYSIS_OUTPUT_FORMATS_H
#define TOOLS_ANALYSIS_OUTPUT_FORMATS_H

#include "tools/analysis/output/base/format.h"

/* All formats, followed by NULL. The first is the default. */
extern const struct format *const FORMATS[];

#endif
