/* The output formats of trace-ctl. It has a list of its own, so that it does not link the formats
 * and layouts that only trace-analyze can use. */
#ifndef TOOLS_CTL_COMMANDS_FORMATS_H
#define TOOLS_CTL_COMMANDS_FORMATS_H

#include "tools/analysis/output/base/format.h"

extern const struct format CTL_FORMAT_TABLE;

/* The formats whose names trace-ctl knows, followed by NULL. It cannot write one without `write`.
 */
extern const struct format *const CTL_FORMATS[];

#endif
