/* Compresses what a format writes with gzip, on its way to the output. For exports, one thread at a
 * time. */
#ifndef TOOLS_ANALYSIS_OUTPUT_EXPORTS_GZIP_H
#define TOOLS_ANALYSIS_OUTPUT_EXPORTS_GZIP_H

#include <zlib.h>

#include "tools/analysis/output/base/format.h"

/* The format appends to `plain`. Any failure is recorded in `output`. */
struct gzip {
    struct buffer plain;
    struct output *output;
    z_stream stream;
};

void gzip_init(struct gzip *gzip, struct output *output);

/* Compresses `plain` once there is enough of it. */
void gzip_flush_if_full(struct gzip *gzip);

/* Compresses the rest, and ends the stream. */
void gzip_deinit(struct gzip *gzip);

#endif
