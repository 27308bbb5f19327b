#include "core/base/cursor.h"
#include "tools/analysis/replay/digest/digest.h"

/* A node of a writer's tree. */
struct written_node {
    uint32_t parent, frame;
    uint32_t place; /* in the reader's tree, or PATH_EMPTY until it has been looked up */
};

struct reading {
    struct digest_reader *reader;
    struct cursor records;
    struct buffer *nodes; /* of the digest's writer */
    uint64_t ticks;       /* of the latest timer event */
    bool has_memory;
};

static struct buffer *nodes_of_writer(const struct digest_reader *reader, size_t number)
{
    return (struct buffer *)(void *)reader->writers.data + number;
}

static size_t writer_count(const struct digest_reader *reader)
{
    return reader->writers.bytes / sizeof(struct buffer);
}

void digest_reader_deinit(struct digest_reader *reader)
{
    for (size_t i = 0; i < writer_count(reader); i++)
        buffer_deinit(nodes_of_writer(reader, i));
    buffer_deinit(&reader->writers);
    buffer_deinit(&reader->parts);
    buffer_deinit(&reader->unknown);
}

static void forget_places(struct digest_reader *reader)
{
    for (size_t i = 0; i < writer_count(reader); i++) {
        struct buffer *nodes = nodes_of_writer(reader, i);
        for (size_t at = 0; at < nodes->bytes; at += sizeof(struct written_node))
            ((struct written_node *)(void *)(nodes->data + at))->place = PATH_EMPTY;
    }
}

static uint32_t take_number(struct reading *reading)
{
    return (uint32_t)cursor_varint(&reading->records);
}

static void read_nodes(struct reading *reading)
{
    uint32_t first = take_number(reading), end = first + take_number(reading);
    reading->has_memory = buffer_item(reading->nodes, end - 1, sizeof(struct written_node));
    struct written_node *nodes = (void *)reading->nodes->data;
    for (uint32_t i = first; reading->has_memory && i < end; i++) {
        uint32_t parent = i - take_number(reading);
        nodes[i] = (struct written_node){parent, take_number(reading), PATH_EMPTY};
    }
}

static uint32_t find_place(struct reading *reading, uint32_t node)
{
    struct written_node *nodes = (void *)reading->nodes->data;
    struct buffer *unknown = &reading->reader->unknown;
    unknown->bytes = 0;
    for (uint32_t at = node; at && !nodes[at].place; at = nodes[at].parent)
        buffer_put(unknown, &at, sizeof at);
    reading->has_memory = !unknown->failed;
    for (size_t i = unknown->bytes / sizeof node; reading->has_memory && i--;) {
        struct written_node *next = &nodes[((const uint32_t *)(void *)unknown->data)[i]];
        next->place =
            path_tree_child(&reading->reader->tally->tree, nodes[next->parent].place, next->frame);
        reading->has_memory = next->place != PATH_EMPTY;
    }
    return nodes[node].place;
}

static inline uint32_t place_of(struct reading *reading, uint32_t node)
{
    const struct written_node *nodes = (void *)reading->nodes->data;
    if (node == PATH_EMPTY)
        return PATH_EMPTY;
    return nodes[node].place ? nodes[node].place : find_place(reading, node);
}

static void read_event(struct reading *reading, enum timer_event_kind kind)
{
    struct cursor *records = &reading->records;
    struct tally *tally = reading->reader->tally;
    struct timer_event event = {.kind = kind, .node = place_of(reading, take_number(reading))};
    event.detail = take_number(reading);
    event.ticks = reading->ticks += cursor_varint(records);
    event.stall_ticks = cursor_varint(records);
    event.value = cursor_varint(records);
    struct value_event values;
    if (kind == TIMER_VALUES) {
        uint64_t *words = tally->timer->values->words;
        values.kind = take_number(reading);
        values.function = take_number(reading);
        values.count = take_number(reading);
        for (uint32_t i = 0; i < values.count; i++)
            words[i] = cursor_varint(records);
        values.words = words;
        event.values = &values;
    }
    reading->has_memory =
        reading->has_memory && timer_event_apply(tally->timer, &tally->tree, &event);
}

/* The totals stay with the writer's tally. */
static void read_run(struct reading *reading)
{
    struct thread_tally thread = {.last_chunk = cursor_varint(&reading->records)};
    thread.stands_in_window = take_number(reading);
    size_t bytes = offsetof(struct replay_run, totals);
    span_copy_out(&thread.last_run, cursor_take(&reading->records, bytes), 0, bytes);
    thread.last_run.node = place_of(reading, thread.last_run.node);
    reading->has_memory = reading->has_memory && tally_add_thread(reading->reader->tally, &thread);
}

static void add_to_tree(struct path_tree *tree, const struct slice_part *part, bool is_full)
{
    tree->nodes[part->node].calls += part->calls;
    tree->nodes[part->node].ticks += part->ticks;
    if (!is_full)
        return;
    struct path_details *details = &tree->details[part->node];
    details->stall_ticks += part->stall_ticks;
    details->wait_ticks += part->wait_ticks;
    details->spared_shares += part->spared_shares;
    details->value_units += part->value_units;
    wait_parts_add(&details->wait_parts, part->wait_parts);
}

static void read_part(struct reading *reading, bool is_full)
{
    struct cursor *records = &reading->records;
    struct slice_part part = {.node = place_of(reading, take_number(reading))};
    part.calls = cursor_varint(records);
    part.ticks = cursor_varint(records);
    if (is_full) {
        part.stands = take_number(reading);
        part.stall_ticks = cursor_varint(records);
        part.wait_ticks = cursor_varint(records);
        part.spared_shares = cursor_varint(records);
        part.value_units = cursor_varint(records);
        part.wait_parts.blocked = cursor_varint(records);
        part.wait_parts.preempted = cursor_varint(records);
        part.wait_parts.kernel = cursor_varint(records);
    }
    struct buffer *parts = &reading->reader->parts;
    if (!reading->reader->on_slice) {
        add_to_tree(&reading->reader->tally->tree, &part, is_full);
    } else if (parts->capacity - parts->bytes >= sizeof part ||
               buffer_reserve(parts, sizeof part)) {
        *(struct slice_part *)(void *)(parts->data + parts->bytes) = part;
        parts->bytes += sizeof part;
    }
}

static void read_slice(struct reading *reading)
{
    struct digest_reader *reader = reading->reader;
    struct trace_slice slice = {.parts = (void *)reader->parts.data,
                                .count = reader->parts.bytes / sizeof *slice.parts};
    slice.thread = take_number(reading);
    slice.step = take_number(reading);
    slice.costs.inner = take_number(reading);
    slice.costs.outer = take_number(reading);
    slice.costs.untimed = take_number(reading);
    slice.costs.uncertainty = take_number(reading);
    reading->has_memory =
        !reader->parts.failed && (!reader->on_slice || reader->on_slice(reader->context, &slice));
    reader->parts.bytes = 0;
}

bool digest_read(struct digest_reader *reader, struct span digest)
{
    if (reader->spills != reader->tally->spills)
        forget_places(reader);
    reader->spills = reader->tally->spills;
    struct reading reading = {.reader = reader, .records = cursor_over(digest)};
    reading.nodes = buffer_item(&reader->writers, take_number(&reading), sizeof(struct buffer));
    reading.has_memory = reading.nodes != NULL;
    uint64_t ns_per_tick = cursor_varint(&reading.records);
    /* A kept digest has the rate of the loading, and a later pass wants no histograms. */
    if (!reader->tally->forgets_paths)
        reader->tally->timer->ns_per_tick = ns_per_tick;
    while (reading.has_memory && reading.records.left) {
        uint32_t kind = take_number(&reading);
        if (kind == DIGEST_PART || kind == DIGEST_FULL_PART)
            read_part(&reading, kind == DIGEST_FULL_PART);
        else if (kind < TIMER_EVENT_KINDS)
            read_event(&reading, (enum timer_event_kind)kind);
        else if (kind == DIGEST_NODES)
            read_nodes(&reading);
        else if (kind == DIGEST_RUN)
            read_run(&reading);
        else
            read_slice(&reading);
    }
    return reading.has_memory;
}
