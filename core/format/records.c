#include "core/format/records.h"

#include <string.h>

struct layout {
    size_t strings_offset;
    size_t bytes;
    /* The offsets of the numbers that the file has after the strings, where a reader that does not
     * know them can skip them. A 0 ends the list. */
    uint8_t late_offsets[9];
};

#define NUMBERS(type) .strings_offset = sizeof(struct type), .bytes = sizeof(struct type)
#define STRINGS_FROM(type, member)                                                                 \
    .strings_offset = offsetof(struct type, member), .bytes = sizeof(struct type)
#define LATE_TIMES(type, member)                                                                   \
    offsetof(struct type, member) + offsetof(struct times, waiting_parts.blocked),                 \
        offsetof(struct type, member) + offsetof(struct times, waiting_parts.preempted),           \
        offsetof(struct type, member) + offsetof(struct times, margins.above_ns)
#define LATE_KERNEL(type, member)                                                                  \
    (offsetof(struct type, member) + offsetof(struct times, waiting_parts.kernel))

static const struct layout layouts[] = {
    [CHUNK_PROCESS] =
        {STRINGS_FROM(process_record, program),
         {offsetof(struct process_record, tiny_ns), offsetof(struct process_record, sample_ns),
          offsetof(struct process_record, tells_kernel_time),
          offsetof(struct process_record, bytes_to_next), offsetof(struct process_record, records),
          offsetof(struct process_record, rank_count), offsetof(struct process_record, doubt_ns)}},
    [CHUNK_CLOCK] = {NUMBERS(clock_record)},
    [CHUNK_MODULES] = {STRINGS_FROM(module_record, path),
                       {offsetof(struct module_record, functions),
                        offsetof(struct module_record, hooked)}},
    [CHUNK_FUNCTIONS] = {STRINGS_FROM(function_record, symbol)},
    [CHUNK_THREADS] = {STRINGS_FROM(thread_record, name),
                       {offsetof(struct thread_record, read_ticks),
                        offsetof(struct thread_record, accounted_ns),
                        offsetof(struct thread_record, pooled_ns)}},
    [CHUNK_END] = {NUMBERS(end_record)},
    [CHUNK_NOTES] = {STRINGS_FROM(note_record, text)},
    [CHUNK_LABELS] = {STRINGS_FROM(labels_record, pairs)},
    [CHUNK_SPANS] = {NUMBERS(span_record)},
    [CHUNK_EXCERPT] = {STRINGS_FROM(excerpt_record, reason)},
    [CHUNK_CHECKPOINT] = {NUMBERS(checkpoint_record)},
    [CHUNK_PROCESS_TOTALS] = {NUMBERS(process_totals_record)},
    [CHUNK_THREAD_TOTALS] = {NUMBERS(thread_totals_record),
                             {LATE_TIMES(thread_totals_record, times),
                              LATE_KERNEL(thread_totals_record, times)}},
    [CHUNK_PATH_TOTALS] = {STRINGS_FROM(path_totals_record, histogram),
                           {LATE_TIMES(path_totals_record, exclusive),
                            offsetof(struct path_totals_record, inclusive_margins.above_ns),
                            LATE_KERNEL(path_totals_record, exclusive)}},
    [CHUNK_FOLDED_TOTALS] = {STRINGS_FROM(folded_totals_record, histogram),
                             {LATE_TIMES(folded_totals_record, exclusive),
                              LATE_TIMES(folded_totals_record, inclusive),
                              LATE_KERNEL(folded_totals_record, exclusive),
                              LATE_KERNEL(folded_totals_record, inclusive)}},
    [CHUNK_USAGE_TOTALS] = {STRINGS_FROM(usage_totals_record, name)},
};

static size_t next_number(const struct layout *layout, size_t offset)
{
    offset += sizeof(uint64_t);
    for (const uint8_t *late = layout->late_offsets; *late; late++)
        if (*late == offset)
            return next_number(layout, offset);
    return offset;
}

void record_write(struct buffer *out, enum chunk_kind kind, const void *record)
{
    const struct layout *layout = &layouts[kind];
    const uint8_t *fields = record;
    size_t start = out->bytes;
    size_t offset = 0;
    for (; offset < layout->strings_offset; offset = next_number(layout, offset))
        buffer_put_varint(out, *(const uint64_t *)(fields + offset));
    for (; offset < layout->bytes; offset += sizeof(struct span))
        buffer_put_string(out, *(const struct span *)(fields + offset));
    for (const uint8_t *late = layout->late_offsets; *late; late++)
        buffer_put_varint(out, *(const uint64_t *)(fields + *late));

    size_t body_bytes = out->bytes - start;
    uint8_t prefix[VARINT_MAX_BYTES];
    size_t prefix_bytes = (size_t)(varint_store(prefix, body_bytes) - prefix);
    if (!buffer_reserve(out, prefix_bytes))
        return;
    memmove(out->data + start + prefix_bytes, out->data + start, body_bytes);
    memcpy(out->data + start, prefix, prefix_bytes);
    out->bytes += prefix_bytes;
}

bool record_read(struct cursor *payload, enum chunk_kind kind, void *record)
{
    if (payload->left == 0)
        return false;
    const struct layout *layout = &layouts[kind];
    struct cursor body = cursor_over(cursor_string(payload));
    uint8_t *fields = record;
    size_t offset = 0;
    for (; offset < layout->strings_offset; offset = next_number(layout, offset))
        *(uint64_t *)(fields + offset) = body.left ? cursor_varint(&body) : 0;
    for (; offset < layout->bytes; offset += sizeof(struct span))
        *(struct span *)(fields + offset) = body.left ? cursor_string(&body) : (struct span){0};
    for (const uint8_t *late = layout->late_offsets; *late; late++)
        *(uint64_t *)(fields + *late) = body.left ? cursor_varint(&body) : 0;
    payload->failed |= body.failed;
    return !payload->failed;
}
