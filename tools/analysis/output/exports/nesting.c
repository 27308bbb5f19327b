/* Slices are added in the order of their ends. Read backwards, they come outermost first, and from
 * that order one pass can produce every beginning and end, from the last to the first. A second
 * spool reverses those again. */
#include "tools/analysis/output/exports/nesting.h"

#include <errno.h>
#include <stdlib.h>

#include "core/base/cursor.h"

/* In a spool, a slice is its values, its other members as varints, and a byte with the length of
 * those. An end has only the first END_NUMBERS members. That takes a fifth of the struct's room. */
enum { END_NUMBERS = 2, SLICE_NUMBERS = 9 };

/* A link is an index in `open` plus 1, so that 0 means none. */
struct open_slice {
    struct slice slice;
    struct buffer values;
    uint32_t outer; /* the slice around this one; in a free entry, the next free entry */
};

void nesting_deinit(struct nesting *nesting)
{
    spool_deinit(&nesting->slices);
    spool_deinit(&nesting->edges);
    for (size_t at = 0; at < nesting->open.bytes; at += sizeof(struct open_slice))
        buffer_deinit(&((struct open_slice *)(void *)(nesting->open.data + at))->values);
    buffer_deinit(&nesting->open);
    buffer_deinit(&nesting->values);
    if (nesting->progress.show)
        nesting->progress.show(nesting->progress.context, PROGRESS_PAUSED, 0, 0);
}

int nesting_error(const struct nesting *nesting)
{
    if (nesting->open.failed || nesting->values.failed)
        return ENOMEM;
    return nesting->slices.error ? nesting->slices.error : nesting->edges.error;
}

static bool push_numbers(struct spool *spool, const uint64_t *numbers, size_t count)
{
    uint8_t bytes[SLICE_NUMBERS * VARINT_MAX_BYTES + 1], *end = bytes;
    for (size_t i = 0; i < count; i++)
        end = varint_store(end, numbers[i]);
    *end = (uint8_t)(end - bytes);
    return spool_push(spool, bytes, *end + 1u);
}

static bool push_slice(struct spool *spool, const struct slice *slice)
{
    const uint64_t numbers[SLICE_NUMBERS] = {slice->end_ns,
                                             slice->track,
                                             slice->end_ns - slice->start_ns,
                                             slice->switched_out_ns,
                                             slice->depth,
                                             slice->function,
                                             slice->labels,
                                             slice->values.bytes,
                                             slice->kind << 2 | (slice->has_start ? 2 : 0) |
                                                 slice->has_end};
    return (!slice->values.bytes || spool_push(spool, slice->values.data, slice->values.bytes)) &&
           push_numbers(spool, numbers, SLICE_NUMBERS);
}

/* Takes a whole slice or only an end. */
static bool pop(struct nesting *nesting, struct spool *spool, struct slice *slice, bool *is_whole)
{
    uint8_t length, bytes[UINT8_MAX];
    if (!spool_pop(spool, &length, sizeof length) || !spool_pop(spool, bytes, length))
        return false;
    struct cursor numbers = cursor_over((struct span){bytes, length});
    slice->end_ns = cursor_varint(&numbers);
    slice->track = (uint32_t)cursor_varint(&numbers);
    *is_whole = numbers.left;
    if (!*is_whole)
        return true;
    slice->start_ns = slice->end_ns - cursor_varint(&numbers);
    slice->switched_out_ns = cursor_varint(&numbers);
    slice->depth = (uint32_t)cursor_varint(&numbers);
    slice->function = (uint32_t)cursor_varint(&numbers);
    slice->labels = (uint32_t)cursor_varint(&numbers);
    slice->values = (struct span){NULL, cursor_varint(&numbers)};
    uint32_t kind_and_flags = (uint32_t)cursor_varint(&numbers);
    slice->kind = kind_and_flags >> 2;
    slice->has_start = kind_and_flags & 2;
    slice->has_end = kind_and_flags & 1;
    if (!slice->values.bytes)
        return true;
    void *room = buffer_reserve(&nesting->values, slice->values.bytes);
    slice->values.data = room;
    return room && spool_pop(spool, room, slice->values.bytes);
}

static void count_step(struct nesting *nesting)
{
    enum { STEPS_PER_UPDATE = 1 << 14 };
    if (++nesting->steps_done % STEPS_PER_UPDATE == 0 && nesting->progress.show)
        nesting->progress.show(nesting->progress.context, PROGRESS_WRITING, nesting->steps_done,
                               nesting->steps);
}

bool nesting_add(struct nesting *nesting, const struct slice *slice)
{
    nesting->steps += 3;
    return push_slice(&nesting->slices, slice);
}

static struct open_slice *open_at(const struct nesting *nesting, uint32_t link)
{
    return (struct open_slice *)(void *)nesting->open.data + (link - 1);
}

static bool enter(struct nesting *nesting, uint32_t *innermost, const struct slice *slice)
{
    uint32_t link = nesting->first_free;
    if (link) {
        nesting->first_free = open_at(nesting, link)->outer;
    } else {
        link = (uint32_t)(nesting->open.bytes / sizeof(struct open_slice)) + 1;
        if (!buffer_item(&nesting->open, link - 1, sizeof(struct open_slice)))
            return false;
    }
    struct open_slice *open = open_at(nesting, link);
    open->values.bytes = 0;
    if (slice->values.bytes)
        buffer_put(&open->values, slice->values.data, slice->values.bytes);
    nesting->open.failed |= open->values.failed;
    open->slice = *slice;
    open->slice.values = buffer_span(&open->values);
    open->outer = *innermost;
    *innermost = link;
    return push_numbers(&nesting->edges, (uint64_t[]){slice->end_ns, slice->track}, END_NUMBERS);
}

static void leave(struct nesting *nesting, uint32_t *innermost)
{
    uint32_t link = *innermost;
    struct open_slice *open = open_at(nesting, link);
    push_slice(&nesting->edges, &open->slice);
    *innermost = open->outer;
    open->outer = nesting->first_free;
    nesting->first_free = link;
}

/* Comparing depths is not enough, because a selection may leave out a slice and keep the slices
 * inside it. */
static bool holds(const struct slice *outer, const struct slice *inner)
{
    return outer->depth < inner->depth && outer->start_ns <= inner->start_ns;
}

bool nesting_sort(struct nesting *nesting, size_t track_count)
{
    uint32_t *innermost = calloc(track_count + 1, sizeof *innermost);
    if (!innermost) {
        nesting->open.failed = true;
        return false;
    }
    struct slice slice = {0};
    for (bool is_whole; pop(nesting, &nesting->slices, &slice, &is_whole);) {
        count_step(nesting);
        uint32_t *link = &innermost[slice.track];
        while (*link && !holds(&open_at(nesting, *link)->slice, &slice))
            leave(nesting, link);
        if (!enter(nesting, link, &slice))
            break;
    }
    for (size_t track = 0; track < track_count; track++)
        while (innermost[track])
            leave(nesting, &innermost[track]);
    free(innermost);
    return nesting_error(nesting) == 0;
}

bool nesting_next(struct nesting *nesting, struct slice *slice, bool *begins)
{
    if (!pop(nesting, &nesting->edges, slice, begins))
        return false;
    count_step(nesting);
    return true;
}
