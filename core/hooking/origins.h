/* The table that says which place in a module each place in its trampolines stands for. The
 * registers there are as they would be at that place, apart from what a hook's call has pushed. So
 * the table serves to unwind a stack, and to move a thread. Safe anywhere. */
#ifndef CORE_HOOKING_ORIGINS_H
#define CORE_HOOKING_ORIGINS_H

#include "core/base/buffer.h"

/* A row is one word. From its highest bits down, it has an offset in the trampolines, an offset in
 * the module's code, and a kind. It holds until the next row, and rows are in rising order. */
enum {
    ORIGIN_KIND_BITS = 2,
    ORIGIN_OFFSET_BITS = 30,
    ORIGIN_LIMIT_BYTES = 1 << ORIGIN_OFFSET_BITS,
};

enum origin_kind {
    ORIGIN_OF_GLUE,
    ORIGIN_OF_HOOK, /* the four instructions that call a hook */
    ORIGIN_OF_COPY, /* a thread that stands at the original instruction may go on from here */
};

/* The first instruction of a hook's call is so long, and steps over the red zone. */
enum { RED_ZONE_STEP_BYTES = 5, RED_ZONE_BYTES = 128, HOOK_PUSHED_BYTES = RED_ZONE_BYTES + 8 };

struct origin {
    uint32_t copy, original;
    enum origin_kind kind;
};

static inline uint64_t origin_pack(struct origin origin)
{
    return (uint64_t)origin.copy << 32 | origin.original << ORIGIN_KIND_BITS | origin.kind;
}

static inline struct origin origin_unpack(uint64_t row)
{
    return (struct origin){(uint32_t)(row >> 32), (uint32_t)row >> ORIGIN_KIND_BITS,
                           (enum origin_kind)(row % (1 << ORIGIN_KIND_BITS))};
}

/* The row that holds an offset in the trampolines. The table must not be empty. */
static inline struct origin origins_find(struct span table, uint64_t offset)
{
    const uint64_t *rows = table.data;
    size_t low = 0;
    for (size_t high = table.bytes / sizeof *rows; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        if (rows[middle] >> 32 <= offset)
            low = middle;
        else
            high = middle;
    }
    return origin_unpack(rows[low]);
}

/* How far the stack pointer lies below the program's, at an offset that the row holds. */
static inline uint32_t origin_pushed_bytes(struct origin origin, uint64_t offset)
{
    if (origin.kind != ORIGIN_OF_HOOK || offset == origin.copy)
        return 0;
    return offset - origin.copy == RED_ZONE_STEP_BYTES ? RED_ZONE_BYTES : HOOK_PUSHED_BYTES;
}

#endif
