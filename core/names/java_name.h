/* Turns the text that a JVM keeps into names for reports. The agent and the sampler share it, so
 * that they name methods alike. Any thread may call it. */
#ifndef CORE_NAMES_JAVA_NAME_H
#define CORE_NAMES_JAVA_NAME_H

#include "core/base/buffer.h"

/* Appends the JVM's modified UTF-8, which has surrogate pairs and a two-byte NUL, as standard
 * UTF-8. A NUL or half a surrogate pair becomes U+FFFD. */
void java_name_put_text(struct buffer *out, struct span modified);

/* Appends "com.shop.Codec.decode" for the class com/shop/Codec and the method decode. */
void java_name_put_method(struct buffer *out, struct span class_name, struct span method);

#endif
