#include "tools/analysis/replay/digest/kept_digests.h"

#include <stdlib.h>

enum { MOST_BYTES = 64 << 20 };

static bool note_call(struct call_timer *timer, const struct timed_span *span)
{
    struct kept_digests *kept = timer->context;
    return span->kind != TIMED_CALL || !span->has_start || call_limits_note(&kept->limits, span);
}

struct kept_digests *kept_digests_create(const struct catalog *catalog, uint64_t end_ticks,
                                         struct call_timer *timer)
{
    struct kept_digests *kept = calloc(1, sizeof *kept);
    if (!kept || !call_limits_init(&kept->limits, catalog)) {
        kept_digests_destroy(kept);
        return NULL;
    }
    kept->steps =
        (struct trace_steps){steps_over(catalog_ns_until(catalog, catalog->excerpt.from_ticks),
                                        catalog_ns_until(catalog, end_ticks), MIN_STEPS),
                             catalog, catalog->first_clock.wall_ns};
    kept->values.kinds = 1 << VALUES_ARGUMENTS | 1 << VALUES_RESULT;
    timer->on_span = note_call;
    timer->context = kept;
    timer->values = &kept->values;
    call_limits_give(&kept->limits, timer, true);
    return kept;
}

static void free_list(struct kept_digests *kept)
{
    for (size_t at = 0; at < kept->list.bytes; at += sizeof(struct span))
        free((void *)((struct span *)(void *)(kept->list.data + at))->data);
    buffer_deinit(&kept->list);
}

void kept_digests_destroy(struct kept_digests *kept)
{
    if (!kept)
        return;
    free_list(kept);
    call_limits_deinit(&kept->limits);
    free(kept);
}

bool kept_digests_add(struct kept_digests *kept, struct span digest, struct call_timer *timer)
{
    if (kept->has_given_up)
        return true;
    kept->bytes += digest.bytes;
    if (kept->bytes > MOST_BYTES) {
        free_list(kept);
        kept->has_given_up = true;
        timer->min_ticks = UINT64_MAX;
    } else {
        void *copy = buffer_reserve(&kept->list, sizeof digest) ? malloc(digest.bytes) : NULL;
        if (!copy)
            return false;
        digest.data = memcpy(copy, digest.data, digest.bytes);
        buffer_put(&kept->list, &digest, sizeof digest);
    }
    return call_limits_update(&kept->limits, timer);
}

bool kept_digests_suit(const struct kept_digests *kept, const struct trace_steps *steps)
{
    return kept && !kept->has_given_up && kept->steps.earliest_ns == steps->earliest_ns &&
           kept->steps.steps.from_ns == steps->steps.from_ns &&
           kept->steps.steps.width_ns == steps->steps.width_ns &&
           kept->steps.steps.count == steps->steps.count;
}

struct span kept_digest_at(const struct kept_digests *kept, size_t index)
{
    return index < kept->list.bytes / sizeof(struct span)
               ? ((const struct span *)(const void *)kept->list.data)[index]
               : (struct span){0};
}
