/* Both libraries work in one block of the runtime's heap, and never call the program's allocator.
 */
#include "runtime/functions/unpacking.h"

#define ZSTD_STATIC_LINKING_ONLY
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "core/base/memory.h"

enum { ALIGNMENT = 16 };

static void *take_room(void *room, unsigned count, unsigned item_bytes)
{
    size_t bytes = ((size_t)count * item_bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return (void *)cursor_take(room, bytes).data;
}

static void leave_room(void *room, void *block)
{
    (void)room, (void)block;
}

static bool inflate_in(struct cursor room, struct span packed, void *out, size_t bytes)
{
    z_stream stream = {.next_in = packed.data,
                       .avail_in = (unsigned)packed.bytes,
                       .next_out = out,
                       .avail_out = (unsigned)bytes,
                       .zalloc = take_room,
                       .zfree = leave_room,
                       .opaque = &room};
    return inflateInit(&stream) == Z_OK && inflate(&stream, Z_FINISH) == Z_STREAM_END &&
           !stream.avail_out;
}

/* zlib needs less room than zstd. */
bool unpack_section(bool is_zstd, struct span packed, void *out, size_t bytes)
{
    size_t room_bytes = ZSTD_estimateDCtxSize();
    void *room = memory_resize(NULL, 0, room_bytes);
    if (!room)
        return false;
    ZSTD_DCtx *zstd = is_zstd ? ZSTD_initStaticDCtx(room, room_bytes) : NULL;
    bool is_done =
        zstd ? ZSTD_decompressDCtx(zstd, out, bytes, packed.data, packed.bytes) == bytes
             : inflate_in(cursor_over((struct span){room, room_bytes}), packed, out, bytes);
    memory_resize(room, room_bytes, 0);
    return is_done;
}
