/* Turns a payload of function records into columns and back. Sorted records compress far better so.
 * Any thread may call these. */
#ifndef CORE_FORMAT_FUNCTION_COLUMNS_H
#define CORE_FORMAT_FUNCTION_COLUMNS_H

#include "core/base/buffer.h"

/* Both append to `out`, where a lack of memory shows. The second returns false if the columns are
 * malformed, after the records that were whole. */
void function_columns_pack(struct span records, struct buffer *out);
bool function_columns_unpack(struct span columns, struct buffer *out);

#endif
