/* Reads text files in the encodings that editors and tools on either system write. Any thread. */
#ifndef CORE_BASE_ENCODING_H
#define CORE_BASE_ENCODING_H

#include "core/base/buffer.h"

/* The text without a byte order mark. UTF-16 becomes UTF-8 in `room`, which is empty at first and
 * shows failure. Other text stays where it is. */
struct span encoding_read_file(struct span contents, struct buffer *room);

/* Appends text as UTF-8. If it is not that, it is taken for Windows-1252. */
void encoding_put_utf8(struct buffer *out, struct span text);

#endif
