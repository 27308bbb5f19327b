/* Shortens demangled C++ names. It drops template arguments, parameters and outer scopes, except
 * those that hold a position which the caller wants to stay visible. For symbols/ only. */
#ifndef TOOLS_ANALYSIS_SOURCES_SHORT_NAME_H
#define TOOLS_ANALYSIS_SOURCES_SHORT_NAME_H

#include "core/base/buffer.h"

/* What follows the name in its signature: parameters, qualifiers and the compiler's suffix. */
const char *signature_tail(const char *name, const char *signature);

/* Appends the text with the types in its brackets unqualified: "f(string)" for "f(std::string)". */
void drop_type_scopes(const char *text, struct buffer *out);

/* Appends the short form of `text`: a name of `name_bytes`, then perhaps its tail. `points` are
 * offsets in it, in any order. Two texts that first differ at a point of both stay different. */
void short_name(struct span text, size_t name_bytes, const size_t *points, size_t point_count,
                struct buffer *out);

#endif
