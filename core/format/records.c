#include "core/format/records.h"

#include <string.h>

struct layout {
    size_t strings_offset;
    size_t bytes;
};

static const struct layout layouts[] = {
    [CHUNK_PROCESS] = {offsetof(struct process_record, program), sizeof(struct process_record)},
    [CHUNK_CLOCK] = {sizeof(struct clock_record), sizeof(struct clock_record)},
    [CHUNK_MODULES] = {offsetof(struct module_record, path), sizeof(struct module_record)},
    [CHUNK_FUNCTIONS] = {offsetof(struct function_record, symbol), sizeof(struct function_record)},
    [CHUNK_THREADS] = {offsetof(struct thread_record, name), sizeof(struct thread_record)},
    [CHUNK_END] = {sizeof(struct end_record), sizeof(struct end_record)},
    [CHUNK_NOTES] = {offsetof(struct note_record, text), sizeof(struct note_record)},
    [CHUNK_LABELS] = {offsetof(struct labels_record, pairs), sizeof(struct labels_record)},
    [CHUNK_SPANS] = {sizeof(struct span_record), sizeof(struct span_record)},
    [CHUNK_EXCERPT] = {offsetof(struct excerpt_record, reason), sizeof(struct excerpt_record)},
    [CHUNK_CHECKPOINT] = {sizeof(struct checkpoint_record), sizeof(struct checkpoint_record)},
    [CHUNK_PROCESS_TOTALS] = {sizeof(struct process_totals_record),
                              sizeof(struct process_totals_record)},
    [CHUNK_THREAD_TOTALS] = {sizeof(struct thread_totals_record),
                             sizeof(struct thread_totals_record)},
    [CHUNK_PATH_TOTALS] = {offsetof(struct path_totals_record, histogram),
                           sizeof(struct path_totals_record)},
    [CHUNK_FOLDED_TOTALS] = {offsetof(struct folded_totals_record, histogram),
                             sizeof(struct folded_totals_record)},
};

void record_write(struct buffer *out, enum chunk_kind kind, const void *record)
{
    const struct layout *layout = &layouts[kind];
    const uint8_t *fields = record;
    size_t start = out->bytes;
    size_t offset = 0;
    for (; offset < layout->strings_offset; offset += sizeof(uint64_t))
        buffer_put_varint(out, *(const uint64_t *)(fields + offset));
    for (; offset < layout->bytes; offset += sizeof(struct span))
        buffer_put_string(out, *(const struct span *)(fields + offset));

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
    for (; offset < layout->strings_offset; offset += sizeof(uint64_t))
        *(uint64_t *)(fields + offset) = body.left ? cursor_varint(&body) : 0;
    for (; offset < layout->bytes; offset += sizeof(struct span))
        *(struct span *)(fields + offset) = body.left ? cursor_string(&body) : (struct span){0};
    payload->failed |= body.failed;
    return !payload->failed;
}
