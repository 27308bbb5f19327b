/* Makes C strings of the JVM's text. Any thread may call it. */
#ifndef BINDINGS_JAVA_TEXT_H
#define BINDINGS_JAVA_TEXT_H

#include "core/base/buffer.h"

/* These return text that the caller must free, or NULL without memory. */
char *text_from_java(const char *modified);
/* Releases the buffer. */
char *text_take(struct buffer *buffer);

#endif
