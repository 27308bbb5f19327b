/* There is no libdw for Windows, so sources are judged there by when they were written. */
#include "tools/analysis/sources/debug_info/checksums.h"

struct checksums *checksums_open(const struct binary *binary)
{
    (void)binary;
    return NULL;
}

void checksums_close(struct checksums *checksums)
{
    (void)checksums;
}

enum checksum_verdict checksum_check(struct checksums *checksums, uint64_t offset, const char *path,
                                     struct span text)
{
    (void)checksums, (void)offset, (void)path, (void)text;
    return CHECKSUM_ABSENT;
}
