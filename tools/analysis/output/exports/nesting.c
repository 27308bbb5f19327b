/* Slices are added in the order of their ends. Read backwards, they come outermost first, and from
 * that order one pass can produce every beginning and end, from the last to the first. A second
 * spool reverses those again. */
#include "tools/analysis/output/exports/nesting.h"

#include <errno.h>
#include <stdlib.h>

/* The beginning or end of a slice. For a beginning, the next item in the spool is the slice
 * itself. */
struct edge {
    uint64_t end_ns;
    uint32_t track, begins;
};

/* A link is an index in `open` plus 1, so that 0 means none. */
struct open_slice {
    struct slice slice;
    uint32_t outer; /* the slice around this one; in a free entry, the next free entry */
};

void nesting_deinit(struct nesting *nesting)
{
    spool_deinit(&nesting->slices);
    spool_deinit(&nesting->edges);
    buffer_deinit(&nesting->open);
}

int nesting_error(const struct nesting *nesting)
{
    if (nesting->open.failed)
        return ENOMEM;
    return nesting->slices.error ? nesting->slices.error : nesting->edges.error;
}

bool nesting_add(struct nesting *nesting, const struct slice *slice)
{
    return spool_push(&nesting->slices, slice, sizeof *slice);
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
        if (!buffer_reserve(&nesting->open, sizeof(struct open_slice)))
            return false;
        nesting->open.bytes += sizeof(struct open_slice);
        link = (uint32_t)(nesting->open.bytes / sizeof(struct open_slice));
    }
    *open_at(nesting, link) = (struct open_slice){*slice, *innermost};
    *innermost = link;
    struct edge edge = {slice->end_ns, slice->track, false};
    return spool_push(&nesting->edges, &edge, sizeof edge);
}

static void leave(struct nesting *nesting, uint32_t *innermost)
{
    uint32_t link = *innermost;
    struct open_slice *open = open_at(nesting, link);
    struct edge edge = {.begins = true};
    spool_push(&nesting->edges, &open->slice, sizeof open->slice);
    spool_push(&nesting->edges, &edge, sizeof edge);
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
    struct slice slice;
    while (spool_pop(&nesting->slices, &slice, sizeof slice)) {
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
    struct edge edge;
    if (!spool_pop(&nesting->edges, &edge, sizeof edge))
        return false;
    *begins = edge.begins;
    slice->end_ns = edge.end_ns;
    slice->track = edge.track;
    return !edge.begins || spool_pop(&nesting->edges, slice, sizeof *slice);
}
