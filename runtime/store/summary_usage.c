#include "runtime/store/summary_usage.h"

#include "runtime/functions/taps.h"
#include "runtime/state/settings.h"
#include "runtime/state/this_process.h"

/* So many files and locks get totals of their own. */
enum { MOST_ACCOUNTS = 100000 };

struct place {
    uint32_t path;      /* in usage->paths */
    uint32_t owners[2]; /* the summary's node that gets its usage: in general, and for locks */
};

static bool is_helper(struct summary_usage *usage, uint32_t frame, bool for_locks)
{
    struct named_function named = naming_function(usage->naming, frame / 2, NULL);
    return taps_is_helper(&named, for_locks);
}

/* Places are worked out in the order of the nodes, in which a parent comes first. */
static const struct place *place_of(struct summary_usage *usage, uint32_t node)
{
    for (uint32_t i = (uint32_t)(usage->places.bytes / sizeof(struct place)); i <= node; i++) {
        struct place place = {0};
        const struct path_node *own = &usage->tree->nodes[i];
        const struct place *parent = (const struct place *)(void *)usage->places.data + own->parent;
        uint32_t count = usage->paths.count;
        if (i != PATH_EMPTY &&
            !(place.path = path_tree_child(&usage->paths, parent->path, own->frame | 1)))
            return NULL;
        if (usage->paths.count != count)
            usage->paths.nodes[place.path].first_callee = i;
        for (int for_locks = 0; i != PATH_EMPTY && for_locks < 2; for_locks++)
            place.owners[for_locks] =
                path_node_labels(own) || is_helper(usage, own->frame, for_locks)
                    ? parent->owners[for_locks]
                    : usage->paths.nodes[place.path].first_callee;
        buffer_put(&usage->places, &place, sizeof place);
        if (usage->places.failed)
            return NULL;
    }
    return (const struct place *)(void *)usage->places.data + node;
}

/* Nodes past the limit of paths may be folded away, so their usage goes to a caller. */
static bool take(struct call_timer *timer, const struct timed_span *span)
{
    struct summary_usage *usage = timer->context;
    struct usage_event event;
    if (span->kind != TIMED_VALUES || !usage_event_read(&span->values, &event))
        return true;
    uint32_t node = event.kind == VALUES_FREE ? PATH_EMPTY : span->node;
    while (node > settings.max_paths)
        node = usage->tree->nodes[node].parent;
    const struct place *place = place_of(usage, node);
    if (!place)
        return false;
    uint32_t owner = place->owners[event.kind == VALUES_LOCK_WAIT];
    ledger_add(&usage->ledger, &event, owner, usage->tree->nodes[owner].frame / 2);
    return !usage->ledger.failed;
}

bool summary_usage_listen(struct summary_usage *usage, struct call_timer *timer)
{
    if (!settings.watch)
        return true;
    usage->reader.kinds = USAGE_EVENTS;
    usage->ledger.most_accounts = MOST_ACCOUNTS;
    timer->values = &usage->reader;
    timer->on_span = take;
    timer->context = usage;
    timer->min_ticks = UINT64_MAX;
    return path_tree_init(&usage->paths);
}

void summary_usage_put(struct summary_usage *usage, const uint32_t *rows,
                       const struct timing *timing, struct metadata *metadata,
                       struct chunk_writer *chunks)
{
    struct buffer records = {0};
    if (this_process.recording_state != RECORDING_ON)
        ledger_flush(&usage->ledger);
    for (size_t i = 0; i < ledger_count(&usage->ledger); i++) {
        struct usage_totals_record totals = ledger_totals(&usage->ledger, i);
        totals.row = totals.kind <= USAGE_IO ? rows[totals.row] : totals.row;
        totals.ns = timing_ns(timing, totals.ns);
        totals.longest_ns = timing_ns(timing, totals.longest_ns);
        record_write(&records, CHUNK_USAGE_TOTALS, &totals);
    }
    metadata_put_buffer(metadata, chunks, CHUNK_USAGE_TOTALS, &records);
    buffer_deinit(&records);
}
