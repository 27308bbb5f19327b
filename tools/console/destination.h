/* Writes a report to the file that -o names, in such a way that a failure or an interruption leaves
 * the earlier file as it was. For the main thread of either tool. */
#ifndef TOOLS_CONSOLE_DESTINATION_H
#define TOOLS_CONSOLE_DESTINATION_H

#include "tools/analysis/output/base/format.h"

/* A regular file is replaced only once all of the new one is written. Prints why it fails. */
bool destination_write(const char *path, const struct format *format, struct report *report);

/* The same for bytes that are ready. Without a path they go to stdout. */
bool destination_write_bytes(const char *path, struct span bytes);

#endif
