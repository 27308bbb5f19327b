/* MD5, as RFC 1321 defines it, for the checksums of sources in debug information. libiberty has one
 * too, but under the GPL with no exception for linking. For any thread. */
#ifndef TOOLS_ANALYSIS_SOURCES_DEBUG_INFO_MD5_H
#define TOOLS_ANALYSIS_SOURCES_DEBUG_INFO_MD5_H

#include "core/base/cursor.h"

enum { MD5_BYTES = 16 };

void md5_of(struct span text, uint8_t digest[MD5_BYTES]);

#endif
