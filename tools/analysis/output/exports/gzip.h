/* Compresses what a format writes, on its way to the output. For exports, one thread. */
#ifndef TOOLS_ANALYSIS_OUTPUT_EXPORTS_GZIP_H
#define TOOLS_ANALYSIS_OUTPUT_EXPORTS_GZIP_H

#include <zlib.h>

#include "tools/analysis/output/base/format.h"

/* The format appends to `plain`. Failures show in the output. */
struct gzip {
    struct buffer plain;
    struct output *output;
    z_stream stream;
};

void gzip_init(struct gzip *gzip, struct output *output);

/* Compresses `plain` once there is enough of it. */
void gzip_pass_on(struct gzip *gzip);

/* Compresses the rest, and ends the stream. */
void gzip_deinit(struct gzip *gzip);

#endif
