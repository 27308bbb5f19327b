#include "tools/analysis/recover/live_texts.h"

#include "core/format/encoder/fused_calls.h"

enum { LONGEST_TEXT_BYTES = 1 << 20 };

static enum decoder_status add_zone(struct catalog *catalog, struct keyed_table *zones,
                                    const struct live_text *text, struct span name)
{
    const char *kept = arena_copy(catalog->arena, name);
    struct function_record *zone = kept ? keyed_table_put(zones, KEY_OF_ID(text->id)) : NULL;
    if (!zone)
        return DECODER_NO_MEMORY;
    *zone = (struct function_record){.flags = text->function_flags, .symbol = {kept, name.bytes}};
    return DECODER_OK;
}

static enum decoder_status read_fused(const struct live_file *live, uint64_t offset,
                                      const struct live_text *text, struct keyed_table *fused)
{
    struct fused_calls calls = {.count = text->bytes / sizeof *calls.events};
    if (text->id > LIMIT_ID || calls.count == 0 || text->bytes > sizeof calls.events ||
        !live_file_read(live, offset, calls.events, text->bytes))
        return DECODER_MALFORMED;
    struct fused_calls *kept = keyed_table_put(fused, KEY_OF_ID(text->id));
    if (!kept)
        return DECODER_NO_MEMORY;
    *kept = calls;
    return DECODER_OK;
}

static enum decoder_status read_text(const struct live_file *live, uint64_t offset,
                                     struct catalog *catalog, struct keyed_table *zones,
                                     struct keyed_table *fused)
{
    struct live_text text;
    size_t fixed_bytes = offsetof(struct live_text, text);
    if (!live_file_read(live, offset, &text, fixed_bytes) || text.bytes > LONGEST_TEXT_BYTES)
        return DECODER_MALFORMED;
    if (text.function_flags == TEXT_OF_FUSED_CALLS)
        return fused ? read_fused(live, offset + fixed_bytes, &text, fused) : DECODER_OK;
    bool is_zone = text.function_flags & FUNCTION_ZONE;
    if (keyed_table_find(is_zone ? zones : &catalog->labels, KEY_OF_ID(text.id)))
        return DECODER_OK;
    struct buffer room = {0};
    enum decoder_status status = DECODER_NO_MEMORY;
    if (buffer_reserve(&room, text.bytes + 1)) {
        struct span contents = {room.data, text.bytes};
        if (!live_file_read(live, offset + fixed_bytes, room.data, text.bytes))
            status = DECODER_MALFORMED;
        else if (is_zone)
            status = add_zone(catalog, zones, &text, contents);
        else
            status = catalog_add(catalog, CHUNK_LABELS, &(struct labels_record){text.id, contents});
    }
    buffer_deinit(&room);
    return status;
}

enum decoder_status live_texts_read(const struct live_file *live, struct catalog *catalog,
                                    struct keyed_table *zones, struct keyed_table *fused)
{
    uint64_t first;
    struct buffer offsets = {0};
    bool is_sound =
        live_file_read(live, offsetof(struct live_header, first_text), &first, sizeof first) &&
        live_file_list(live, first, 0, offsetof(struct live_text, next), &offsets);
    enum decoder_status status = offsets.failed ? DECODER_NO_MEMORY : DECODER_OK;
    struct cursor list = cursor_over(buffer_span(&offsets));
    while (list.left && status != DECODER_NO_MEMORY) {
        status = read_text(live, cursor_fixed(&list, sizeof(uint64_t)), catalog, zones, fused);
        is_sound &= status == DECODER_OK;
    }
    buffer_deinit(&offsets);
    return status == DECODER_OK && !is_sound ? DECODER_MALFORMED : status;
}
