/* Holds a source file against the MD5 that a DWARF 5 line table may have of it. Clang writes one,
 * GCC does not, and libdw does not pass it on. For source_text.c only. */
#ifndef TOOLS_ANALYSIS_SOURCES_DEBUG_INFO_CHECKSUMS_H
#define TOOLS_ANALYSIS_SOURCES_DEBUG_INFO_CHECKSUMS_H

#include "tools/analysis/sources/debug_info/binary.h"

enum checksum_verdict { CHECKSUM_ABSENT, CHECKSUM_EQUAL, CHECKSUM_DIFFERENT };

struct checksums;

/* NULL if this system cannot read any from the file, which must stay open until checksums_close. */
struct checksums *checksums_open(const struct binary *binary);
void checksums_close(struct checksums *checksums);

/* Asks the compilation unit that holds `offset` about the file that it knows as `path`. */
enum checksum_verdict checksum_check(struct checksums *checksums, uint64_t offset, const char *path,
                                     struct span text);

#endif
