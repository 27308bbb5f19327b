/* Shortens demangled C++ names by dropping template arguments, parameters and outer scopes. The
 * caller may give points, which are positions in the name that must stay visible. Only this folder
 * calls it. */
#ifndef TOOLS_ANALYSIS_SOURCES_SHORT_NAME_H
#define TOOLS_ANALYSIS_SOURCES_SHORT_NAME_H

#include "core/base/buffer.h"

/* Returns what follows the name in its signature: parameters, qualifiers and the compiler's
 * suffix. */
const char *signature_tail(const char *name, const char *signature);

/* Appends the text, with the scopes taken off the types in its brackets. So "f(std::string)"
 * becomes "f(string)". */
void drop_type_scopes(const char *text, struct buffer *out);

/* Appends the short form of `text`. Its first `name_bytes` are the name, and the signature's tail
 * may follow. `points` are offsets in the text, in any order. If two texts first differ at an
 * offset that is a point of both, their short forms differ too. */
void short_name(struct span text, size_t name_bytes, const size_t *points, size_t point_count,
                struct buffer *out);

#endif
