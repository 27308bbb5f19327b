/* Compares a source file with the MD5 that a DWARF 5 line table may record for it. Clang writes
 * these checksums and GCC does not. Only source_text.c calls it. */
#ifndef TOOLS_ANALYSIS_SOURCES_DEBUG_INFO_CHECKSUMS_H
#define TOOLS_ANALYSIS_SOURCES_DEBUG_INFO_CHECKSUMS_H

#include "tools/analysis/sources/debug_info/binary.h"

enum checksum_verdict { CHECKSUM_ABSENT, CHECKSUM_EQUAL, CHECKSUM_DIFFERENT };

struct checksums;

/* Returns NULL if this system cannot read checksums from the file. The file must stay open until
 * checksums_close. */
struct checksums *checksums_open(const struct binary *binary);
void checksums_close(struct checksums *checksums);

/* Compares `text` with the checksum that the compilation unit at `offset` has for the file
 * `path`. */
enum checksum_verdict checksum_check(struct checksums *checksums, uint64_t offset, const char *path,
                                     struct span text);

#endif
