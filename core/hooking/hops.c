#include "core/hooking/hops.h"

#include <string.h>

#include "core/base/arithmetic.h"
#include "core/base/cursor.h"
#include "core/hooking/gates.h"

bool hops_are_needed_by(const struct plan_patch *patch)
{
    for (unsigned i = 0; i < patch->bytes; i++)
        if (patch->covered >> i & 1 && patch->code[i] != BREAKPOINT)
            return true;
    return false;
}

static uint32_t end_of(const struct plan_patch *patch)
{
    return patch->at + patch->bytes;
}

/* On Windows a hop has its jump's prefix, for the same reason. The next hop may leave no room for
 * that, and then the jump goes without a hop. */
static void put_hop(struct plan *plan, struct plan_patch *patch, const struct buffer *ends,
                    bool marks_jumps)
{
    uint32_t end = end_of(patch), at = (uint32_t)(plan->hops_at + end);
    uint32_t bytes =
        marks_jumps && patch->bytes > LONG_JUMP_BYTES ? LONG_JUMP_BYTES + 1 : LONG_JUMP_BYTES;
    if (bytes > LONG_JUMP_BYTES && plan_watches(ends->data, end + LONG_JUMP_BYTES)) {
        ends->data[end / 8] &= (uint8_t) ~(1 << end % 8);
        patch->covered = 0;
        return;
    }
    uint64_t copy = span_fixed((struct span){patch->code, patch->bytes}, patch->bytes - 4, 4) + end;
    memcpy(plan->trampolines.data + at, patch->code + patch->bytes - bytes, bytes);
    fixed_store(plan->trampolines.data + at + bytes - 4, copy - at - bytes, 4);
}

/* A hop stands for the same place as the code to which it leads. */
static void put_origin(struct plan *plan, uint32_t at)
{
    struct span code = buffer_span(&plan->trampolines);
    uint32_t end = at + LONG_JUMP_BYTES + (plan->trampolines.data[at] != JUMP);
    struct origin origin =
        origins_find(buffer_span(&plan->origins), (uint32_t)(end + span_fixed(code, end - 4, 4)));
    buffer_put(&plan->origins,
               &(uint64_t){origin_pack((struct origin){at, origin.original, ORIGIN_OF_GLUE})}, 8);
}

void hops_add(struct plan *plan, const struct plan_input *input)
{
    struct plan_patch *patches = (struct plan_patch *)plan->patches.data;
    size_t count = plan->patches.bytes / sizeof *patches;
    struct buffer ends = {0}; /* a bit for each offset at which a jump with a hop ends */
    uint32_t first = (uint32_t)input->code.bytes, last = 0;
    for (const struct plan_patch *patch = patches; patch < patches + count; patch++) {
        uint32_t end = end_of(patch);
        if (!patch->covered || !buffer_item(&ends, end / 8 + 1, 1))
            continue;
        ends.data[end / 8] |= (uint8_t)(1 << end % 8);
        first = (uint32_t)least(first, end);
        last = (uint32_t)greatest(last, end);
    }
    plan->hops_at = (int64_t)plan->trampolines.bytes - first;
    plan->hops_at += (int64_t)((input->address + (uint64_t)(hops_distance(0) - plan->hops_at)) %
                               input->mapping_unit_bytes);
    plan->trampolines.failed |= ends.failed;
    if (last && !plan->trampolines.failed && !plan->origins.failed &&
        buffer_item(&plan->trampolines, (size_t)(plan->hops_at + last + LONG_JUMP_BYTES), 1)) {
        for (struct plan_patch *patch = patches; patch < patches + count; patch++)
            if (patch->covered)
                put_hop(plan, patch, &ends, input->marks_jumps);
        for (uint32_t byte = first / 8; byte <= last / 8; byte++)
            for (unsigned bits = ends.data[byte]; bits; bits &= bits - 1)
                put_origin(plan,
                           (uint32_t)(plan->hops_at + 8 * (int64_t)byte + __builtin_ctz(bits)));
    }
    buffer_deinit(&ends);
}
