#include "tools/analysis/sources/labels.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/path.h"
#include "core/names/function_name.h"
#include "tools/analysis/sources/short_name.h"

/* Functions with the same plain name are a group. A group is sorted by text when one of its labels
 * is first needed. Those with the same text too are twins, which only their origin tells apart. */
struct label_item {
    uint32_t function;
    uint32_t group_start, group_end;
    const char *plain;
    const char *text; /* the name and its tail */
    size_t name_bytes;
    size_t shared_bytes; /* with the text before it */
    const char *label;
};

/* From the most familiar to the last resort. */
enum origin {
    ORIGIN_UNIT,
    ORIGIN_MODULE,
    ORIGIN_FILE,
    ORIGIN_FOLDER_AND_FILE,
    ORIGIN_LINE,
    ORIGIN_MODULE_PATH,
    ORIGIN_OFFSET,
    ORIGIN_BUILD,
};

enum { ORIGIN_BYTES = 512 };

static bool is_cxx(const struct lexicon_entry *entry)
{
    return entry->kind == KIND_FUNCTION && function_is_cxx(span_of_text(entry->symbol));
}

static const char *plain_name(struct labels *labels, uint32_t function)
{
    const struct lexicon_entry *entry = &labels->lexicon->entries[function];
    if (labels->full_names && entry->symbol[0])
        return lexicon_signature(labels->lexicon, function);
    if (!is_cxx(entry))
        return entry->name;
    struct buffer plain = {0};
    struct span name = span_of_text(entry->name);
    short_name(name, name.bytes, NULL, 0, &plain);
    return lexicon_keep(labels->lexicon, &plain);
}

static int compare_plain_names(const void *left, const void *right)
{
    return strcmp(((const struct label_item *)left)->plain,
                  ((const struct label_item *)right)->plain);
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(((const struct label_item *)left)->text,
                  ((const struct label_item *)right)->text);
}

static bool form_groups(struct labels *labels)
{
    uint32_t count = (uint32_t)labels->lexicon->profile->function_count;
    struct label_item *items = labels->items = calloc(count, sizeof *items);
    labels->positions = calloc(count, sizeof *labels->positions);
    if (!items || !labels->positions) {
        labels_deinit(labels);
        return false;
    }
    for (uint32_t i = 0; i < count; i++)
        items[i] = (struct label_item){.function = i, .plain = plain_name(labels, i)};
    qsort(items, count, sizeof *items, compare_plain_names);
    for (uint32_t start = 0, end = 0; start < count; start = end) {
        while (end < count && strcmp(items[end].plain, items[start].plain) == 0)
            end++;
        for (uint32_t i = start; i < end; i++) {
            items[i].group_start = start;
            items[i].group_end = end;
            labels->positions[items[i].function] = i;
        }
    }
    return true;
}

static void set_text(struct labels *labels, struct label_item *item, bool with_type_scopes)
{
    const struct lexicon_entry *entry = &labels->lexicon->entries[item->function];
    const char *signature = lexicon_signature(labels->lexicon, item->function);
    if (labels->full_names || !is_cxx(entry)) {
        item->text = signature ? signature : entry->name;
        return;
    }
    struct buffer text = {0};
    const char *tail = signature_tail(entry->name, signature);
    if (with_type_scopes) {
        append(&text, entry->name);
        item->name_bytes = text.bytes;
        append(&text, tail);
    } else {
        drop_type_scopes(entry->name, &text);
        item->name_bytes = text.bytes;
        drop_type_scopes(tail, &text);
    }
    item->text = lexicon_keep(labels->lexicon, &text);
}

/* Returns whether any two texts are the same. */
static bool sort_group(struct labels *labels, uint32_t start, uint32_t end, bool with_type_scopes)
{
    struct label_item *items = labels->items;
    for (uint32_t i = start; i < end; i++)
        set_text(labels, &items[i], with_type_scopes);
    qsort(items + start, end - start, sizeof *items, compare_texts);
    bool has_twins = false;
    for (uint32_t i = start; i < end; i++) {
        labels->positions[items[i].function] = i;
        size_t shared = 0;
        while (i > start && items[i].text[shared] &&
               items[i].text[shared] == items[i - 1].text[shared])
            shared++;
        items[i].shared_bytes = shared;
        has_twins |= i > start && !items[i].text[shared];
    }
    return has_twins;
}

/* In sorted order, what two texts share is the least that neighbours between them share. So each
 * new minimum on the way out from the twins is a place where another text parts from theirs. */
static void put_distinct_name(struct labels *labels, const struct label_item *item,
                              uint32_t twins_start, uint32_t twins_end, struct buffer *out)
{
    const struct label_item *items = labels->items;
    struct buffer points = {0};
    size_t least = SIZE_MAX;
    for (uint32_t i = twins_start; i > item->group_start; i--)
        if (items[i].shared_bytes < least) {
            least = items[i].shared_bytes;
            buffer_put(&points, &least, sizeof least);
        }
    least = SIZE_MAX;
    for (uint32_t i = twins_end; i < item->group_end; i++)
        if (items[i].shared_bytes < least) {
            least = items[i].shared_bytes;
            buffer_put(&points, &least, sizeof least);
        }

    const struct lexicon_entry *entry = &labels->lexicon->entries[item->function];
    if (points.bytes == 0 || labels->lexicon->failed)
        append(out, item->plain);
    else if (!is_cxx(entry))
        append(out, item->text);
    else
        short_name(span_of_text(item->text), item->name_bytes, (void *)points.data,
                   points.bytes / sizeof least, out);
    out->failed |= points.failed;
    buffer_deinit(&points);
}

const char *file_with_folder(const char *path)
{
    const char *at = path_base_name(path);
    if (at > path)
        at--;
    while (at > path && at[-1] != '/')
        at--;
    return at;
}

/* Empty when the function has no such origin. */
static void describe_origin(struct lexicon *lexicon, uint32_t index, enum origin origin,
                            char text[ORIGIN_BYTES])
{
    const struct profile_function *function = &lexicon->profile->functions[index];
    const struct lexicon_entry *entry = &lexicon->entries[index];
    const char *module = entry->module ? entry->module : "";
    const char *file = origin >= ORIGIN_FILE && origin <= ORIGIN_LINE
                           ? lexicon_locate(lexicon, index)->file
                           : NULL;
    text[0] = '\0';
    if (origin == ORIGIN_UNIT && entry->kind == KIND_ZONE)
        snprintf(text, ORIGIN_BYTES, "zone");
    else if (origin == ORIGIN_UNIT || origin == ORIGIN_MODULE)
        snprintf(text, ORIGIN_BYTES, "%s", origin == ORIGIN_UNIT ? entry->unit : module);
    else if (origin == ORIGIN_FILE && file)
        snprintf(text, ORIGIN_BYTES, "%s", path_base_name(file));
    else if (origin == ORIGIN_FOLDER_AND_FILE && file)
        snprintf(text, ORIGIN_BYTES, "%s", file_with_folder(file));
    else if (origin == ORIGIN_LINE && file)
        snprintf(text, ORIGIN_BYTES, "%s:%" PRIu32, path_base_name(file), entry->line);
    else if (origin == ORIGIN_MODULE_PATH && entry->module)
        snprintf(text, ORIGIN_BYTES, "%s", lexicon->profile->modules[function->module].path);
    else if (origin == ORIGIN_OFFSET)
        snprintf(text, ORIGIN_BYTES, "%s+0x%" PRIx64, module, function->offset);
    else if (origin == ORIGIN_BUILD)
        snprintf(text, ORIGIN_BYTES, "%s #%" PRIu32, module, index + 1);
}

static void put_origin(struct labels *labels, uint32_t function, uint32_t twins_start,
                       uint32_t twins_end, struct buffer *out)
{
    char own[ORIGIN_BYTES], other[ORIGIN_BYTES];
    bool unique = false;
    for (enum origin origin = ORIGIN_UNIT; !unique && origin <= ORIGIN_BUILD; origin++) {
        describe_origin(labels->lexicon, function, origin, own);
        unique = own[0] != '\0';
        for (uint32_t i = twins_start; unique && i < twins_end; i++) {
            describe_origin(labels->lexicon, labels->items[i].function, origin, other);
            unique = labels->items[i].function == function || strcmp(own, other) != 0;
        }
    }
    append_format(out, " [%s]", own);
}

static void put_folded(const struct labels *labels, const struct lexicon_entry *entry,
                       struct buffer *out)
{
    size_t shown = labels->full_names ? entry->folded_count : 1;
    for (size_t i = 0; i < shown; i++) {
        struct span name = span_of_text(entry->folded[i]);
        append(out, i ? ", " : " (folded with ");
        if (labels->full_names)
            buffer_put(out, name.data, name.bytes);
        else
            short_name(name, name.bytes, NULL, 0, out);
    }
    if (shown < entry->folded_count)
        append_format(out, " and %zu more", entry->folded_count - shown);
    append(out, ")");
}

static const char *make_label(struct labels *labels, uint32_t position)
{
    const struct label_item *items = labels->items, *item = &items[position];
    uint32_t twins_start = position, twins_end = position + 1;
    while (twins_start > item->group_start && strcmp(items[twins_start - 1].text, item->text) == 0)
        twins_start--;
    while (twins_end < item->group_end && strcmp(items[twins_end].text, item->text) == 0)
        twins_end++;

    struct buffer label = {0};
    put_distinct_name(labels, item, twins_start, twins_end, &label);
    if (twins_end - twins_start > 1)
        put_origin(labels, item->function, twins_start, twins_end, &label);
    if (labels->lexicon->entries[item->function].folded_count)
        put_folded(labels, &labels->lexicon->entries[item->function], &label);
    return lexicon_keep(labels->lexicon, &label);
}

const char *labels_get(struct labels *labels, uint32_t function)
{
    if (!labels->items && !form_groups(labels)) {
        labels->lexicon->failed = true;
        return "";
    }
    struct label_item *item = &labels->items[labels->positions[function]];
    if (!item->text) {
        uint32_t start = item->group_start, end = item->group_end;
        if (sort_group(labels, start, end, false))
            sort_group(labels, start, end, true);
        item = &labels->items[labels->positions[function]];
    }
    if (!item->label)
        item->label = make_label(labels, labels->positions[function]);
    return item->label;
}

void labels_deinit(struct labels *labels)
{
    free(labels->items);
    free(labels->positions);
    labels->items = NULL;
    labels->positions = NULL;
}
