/* Converts text files to UTF-8 from the encodings that editors and tools write on Linux and
 * Windows. Any thread may call it. */
#ifndef CORE_BASE_TEXT_ENCODING_H
#define CORE_BASE_TEXT_ENCODING_H

#include "core/base/buffer.h"

/* Returns a file's text without its byte order mark. UTF-16 is converted into `room`, which must
 * start empty, and whose `failed` tells of a lack of memory. Text in any other encoding is neither
 * copied nor converted. */
struct span text_encoding_read_file(struct span contents, struct buffer *room);

/* Appends text as UTF-8. Text that is not valid UTF-8 is read as Windows-1252. */
void text_encoding_put_utf8(struct buffer *out, struct span text);

#endif
