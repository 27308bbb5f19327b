/* Lays out a capture's tree of calls as the table that trace_capture_print shows. For the writer.
 */
#ifndef RUNTIME_CAPTURE_CAPTURE_TABLE_H
#define RUNTIME_CAPTURE_CAPTURE_TABLE_H

#include "core/replay/net_time.h"
#include "runtime/capture/capture_catalog.h"

/* Callees follow their caller, in the order of their first calls. Failure shows in out->failed. */
void capture_table_append(struct catalogs *catalogs, const struct path_tree *tree,
                          const struct path_time *times, struct buffer *out);

/* Lists the most called and the slowest of the nodes that are marked, each with its callers, and
 * counts the others. It clears the marks of the nodes that it lists, and appends nothing if no node
 * is marked. */
void capture_table_append_callers(struct catalogs *catalogs, const struct path_tree *tree,
                                  const struct path_time *times, uint8_t *marks,
                                  struct buffer *out);

#endif
