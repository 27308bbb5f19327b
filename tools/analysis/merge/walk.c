/* Gives a walker the single calls, waits, labels and gaps of a profile's traces. */
#include <stdlib.h>

#include "tools/analysis/merge/rereading.h"
#include "tools/analysis/model/failure.h"

/* The rows of the origin, found by their functions alone. A call that a window cuts may have begun
 * under labels that have no paths in the profile. */
struct unlabelled {
    struct path_index tree;
    uint32_t *row_of_node;
};

/* Where a node of the tally is in the origin's rows, and in the tree above. Or PROFILE_NONE. */
struct node_place {
    uint32_t row, unlabelled;
};

struct walk {
    struct profile *profile;
    struct profile_walker *walker;
    struct unlabelled unlabelled;
    bool is_stopped;

    struct source *source;
    struct tally tally;
    struct buffer places;
    uint32_t spills;        /* of the tally, when the places were found */
    struct call_timer rate; /* for its conversion alone */
    uint64_t offset_ns;
};

static bool index_unlabelled(struct unlabelled *unlabelled, const struct path_index *rows)
{
    uint32_t *node_of_row = calloc(rows->count, sizeof *node_of_row);
    unlabelled->row_of_node = calloc(rows->count, sizeof(uint32_t));
    path_index_init(&unlabelled->tree);
    bool ok = node_of_row && unlabelled->row_of_node;
    for (uint32_t row = 1; ok && row < rows->count; row++) {
        struct path_key key = path_index_key(rows, row);
        if (!path_key_is_call(key))
            continue;
        node_of_row[row] = path_index_child(&unlabelled->tree, node_of_row[key.parent], key.frame);
        unlabelled->row_of_node[node_of_row[row]] = row;
        ok = node_of_row[row] != PATH_EMPTY;
    }
    free(node_of_row);
    return ok;
}

static uint32_t find_below(const struct path_index *tree, uint32_t parent, uint32_t frame)
{
    uint32_t found = parent == PROFILE_NONE ? PATH_EMPTY : path_index_find(tree, parent, frame);
    return found == PATH_EMPTY ? PROFILE_NONE : found;
}

static struct node_place place_of(const struct walk *walk, const struct path_node *node,
                                  struct node_place parent)
{
    const struct profile_origin *origin = walk->profile->origin;
    bool is_labels = path_node_labels(node);
    uint32_t index = is_labels
                         ? source_index_of(&walk->source->labels_of_id, path_node_labels(node))
                         : source_index_of(&walk->source->function_of_id, node->frame / 2);
    if (is_labels && (!origin->has_labels_apart || index == 0))
        return parent;
    if (index == PROFILE_NONE)
        return (struct node_place){PROFILE_NONE, is_labels ? PATH_EMPTY : PROFILE_NONE};
    if (is_labels)
        return (struct node_place){
            find_below(&origin->rows, PATH_EMPTY, path_frame_of_labels(index)), PATH_EMPTY};
    return (struct node_place){
        find_below(&origin->rows, parent.row, index + 1),
        origin->has_labels_apart ? find_below(&walk->unlabelled.tree, parent.unlabelled, index + 1)
                                 : PROFILE_NONE};
}

/* PATH_EMPTY if it has none, and without memory. */
static uint32_t row_of(struct walk *walk, uint32_t node)
{
    struct buffer *places = &walk->places;
    if (walk->spills != walk->tally.spills)
        places->bytes = 0;
    walk->spills = walk->tally.spills;
    for (size_t i = places->bytes / sizeof(struct node_place); i <= node && !places->failed; i++) {
        const struct path_node *next = &walk->tally.tree.nodes[i];
        const struct node_place *known = (const void *)places->data;
        struct node_place place = {PATH_EMPTY, PATH_EMPTY};
        if (i > PATH_EMPTY)
            place = place_of(walk, next, known[next->parent]);
        buffer_put(places, &place, sizeof place);
    }
    if (places->failed)
        return PATH_EMPTY;
    struct node_place place = ((const struct node_place *)(void *)places->data)[node];
    if (place.row != PROFILE_NONE)
        return place.row;
    return place.unlabelled == PROFILE_NONE || place.unlabelled == PATH_EMPTY
               ? PATH_EMPTY
               : walk->unlabelled.row_of_node[place.unlabelled];
}

static uint32_t thread_of(const struct walk *walk, uint32_t id)
{
    const struct profile_process *process = &walk->profile->processes[walk->source->process];
    uint32_t low = process->first_thread;
    for (uint32_t high = low + process->thread_count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (walk->profile->threads[middle].id == id)
            return middle;
        if (walk->profile->threads[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    /* One row may stand for all threads of a trace that ends as a summary. */
    return process->is_summary && process->thread_count == 1 ? process->first_thread : PROFILE_NONE;
}

/* A little too few, since the test on nanoseconds decides. */
static uint64_t ticks_below(const struct walk *walk, uint64_t ns)
{
    uint64_t ns_per_tick = walk->rate.ns_per_tick;
    __uint128_t ticks = ns > 1 && ns_per_tick ? ((__uint128_t)(ns - 1) << 32) / ns_per_tick : 0;
    return ticks < UINT64_MAX ? (uint64_t)ticks : UINT64_MAX;
}

/* False if the profile has no place for it. */
static bool describe(struct walk *walk, const struct timed_span *timed, struct profile_span *span)
{
    const struct profile_origin *origin = walk->profile->origin;
    const struct catalog *catalog = &walk->source->file.catalog;
    bool has_path = timed->kind == TIMED_CALL || timed->kind == TIMED_WAIT;
    uint32_t row = has_path ? row_of(walk, timed->node) : PATH_EMPTY;
    uint32_t labels =
        timed->labels ? source_index_of(&walk->source->labels_of_id, timed->labels) : 0;
    *span = (struct profile_span){
        .thread = thread_of(walk, timed->thread),
        .labels = labels == PROFILE_NONE ? 0 : labels,
        .path = origin->path_of_row[row],
        .stack = timed->stack_id,
        .start_ns = walk->offset_ns + catalog_ns_until(catalog, timed->start_ticks),
        .end_ns = walk->offset_ns + catalog_ns_until(catalog, timed->end_ticks),
        .inclusive_ns = call_timer_ns(&walk->rate, timed->ticks),
        .has_start = timed->has_start,
        .has_end = timed->has_end,
        .place = {timed->start_ticks, timed->end_ticks, row, timed->thread},
    };
    if (span->thread == PROFILE_NONE || span->inclusive_ns < walk->walker->min_ns)
        return false;
    switch (timed->kind) {
    case TIMED_CALL:
        span->kind = SPAN_CALL;
        return span->path != PROFILE_NONE &&
               !origin->is_removed[path_index_key(&origin->rows, row).frame - 1];
    case TIMED_WAIT:
        span->kind = SPAN_WAIT;
        return span->path != PROFILE_NONE;
    case TIMED_LABELS:
        span->kind = SPAN_LABELS;
        return span->labels != 0;
    default:
        span->kind = SPAN_GAP;
        return true;
    }
}

static bool pass_on(struct call_timer *timer, const struct timed_span *timed)
{
    struct walk *walk = timer->context;
    struct profile_walker *walker = walk->walker;
    struct profile_span span;
    if (!walk->is_stopped && describe(walk, timed, &span)) {
        uint64_t min_ns = walker->min_ns;
        walk->is_stopped = !walker->visit(walker, &span);
        if (walker->min_ns != min_ns)
            timer->min_ticks = ticks_below(walk, walker->min_ns);
    }
    return !walk->is_stopped && !walk->places.failed;
}

static bool choose_functions(const struct walk *walk, struct call_timer *timer)
{
    const struct keyed_table *records = &walk->source->file.catalog.functions;
    uint64_t last_id = 0;
    for (size_t i = 0; i < records->count; i++) {
        const struct function_record *record = keyed_table_item(records, i);
        last_id = record->id > last_id ? record->id : last_id;
    }
    uint8_t *chosen = calloc(last_id + 1, 1);
    for (size_t i = 0; chosen && i < records->count; i++) {
        uint64_t id = ((const struct function_record *)keyed_table_item(records, i))->id;
        chosen[id] = walk->walker->functions[source_index_of(&walk->source->function_of_id, id)];
    }
    timer->reported_functions = chosen;
    timer->reported_function_count = (uint32_t)last_id + 1;
    return chosen != NULL;
}

static bool walk_source(struct walk *walk, struct source *source, uint64_t earliest_ns,
                        struct profile_error *error)
{
    uint64_t start_ns = walk->profile->processes[source->process].start_wall_ns;
    walk->source = source;
    walk->places.bytes = 0;
    walk->rate.ns_per_tick = source_ns_per_tick(source);
    walk->offset_ns = start_ns ? start_ns - earliest_ns : 0;
    struct call_timer timer = {
        .min_ticks = ticks_below(walk, walk->walker->min_ns), .on_span = pass_on, .context = walk};
    bool is_ready = tally_init(&walk->tally);
    walk->tally.forgets_paths = true;
    bool ok = is_ready && (!walk->walker->functions || choose_functions(walk, &timer))
                  ? rereading_run(source, &source->filter, &timer, &walk->tally, error)
                  : profile_fail_for_memory(error, source->file.name);
    free((void *)timer.reported_functions);
    call_timer_deinit(&timer);
    tally_deinit(&walk->tally);
    return ok || walk->is_stopped;
}

bool profile_walk(struct profile *profile, struct profile_walker *walker,
                  struct profile_error *error)
{
    if (!rereading_is_possible(profile, error))
        return false;
    const struct profile_origin *origin = profile->origin;
    struct walk walk = {.profile = profile, .walker = walker};
    bool ok = !origin->has_labels_apart || index_unlabelled(&walk.unlabelled, &origin->rows) ||
              profile_fail(error, PROFILE_NO_MEMORY, "out of memory");
    uint64_t earliest_ns = profile_start_wall_ns(profile);
    size_t count;
    struct source **sources = origin_sources(origin, &count);
    for (size_t i = 0; ok && !walk.is_stopped && i < count; i++)
        ok = !sources[i] || walk_source(&walk, sources[i], earliest_ns, error);
    path_index_deinit(&walk.unlabelled.tree);
    free(walk.unlabelled.row_of_node);
    buffer_deinit(&walk.places);
    return ok;
}
