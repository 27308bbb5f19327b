/* Demangles the symbol of a JNI entry point, by the rules of "Resolving Native Method Names" in the
 * JNI specification. It allocates nothing but the output. Any thread may call it. */
#ifndef CORE_NAMES_JNI_NAME_H
#define CORE_NAMES_JNI_NAME_H

#include "core/base/buffer.h"

bool jni_name_has_prefix(struct span symbol);

/* Appends "com.shop.Codec.decode" for Java_com_shop_Codec_decode. An overload's symbol also holds
 * its parameters, which follow as "(byte[], int)" if asked for. Appends nothing and returns false
 * for a symbol that no JVM would look up. */
bool jni_name_demangle(struct span symbol, bool with_parameters, struct buffer *out);

#endif
