/* Only ELF files are unpacked. */
#include "runtime/functions/unpacking.h"

bool unpack_section(bool is_zstd, struct span packed, void *out, size_t bytes)
{
    (void)is_zstd, (void)packed, (void)out, (void)bytes;
    return false;
}
