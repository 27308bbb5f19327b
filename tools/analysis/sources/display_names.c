#include "tools/analysis/sources/display_names.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/path.h"
#include "core/names/function_name.h"
#include "tools/analysis/sources/short_name.h"

/* A function's plain name is its shortest one. Functions with the same plain name form a group,
 * which is sorted by full text when one of its display names is first needed. Functions whose full
 * text is the same too are twins, and get a qualifier in brackets. */
struct display_item {
    uint32_t function;
    uint32_t group_start, group_end;
    const char *plain;
    const char *text; /* the whole name, with parameters and qualifiers */
    size_t name_bytes;
    size_t shared_bytes; /* how many leading bytes it shares with the previous item's text */
    const char *display;
};

/* What may tell twins apart, from the most familiar to the last resort. */
enum qualifier {
    QUALIFIER_UNIT,
    QUALIFIER_MODULE,
    QUALIFIER_FILE,
    QUALIFIER_FOLDER_AND_FILE,
    QUALIFIER_LINE,
    QUALIFIER_MODULE_PATH,
    QUALIFIER_OFFSET,
    QUALIFIER_BUILD,
};

enum { QUALIFIER_BYTES = 512 };

static bool is_cxx(const struct function_info *entry)
{
    return entry->kind == KIND_FUNCTION && function_is_cxx(span_of_text(entry->symbol));
}

static const char *plain_name(struct display_names *names, uint32_t function)
{
    const struct function_info *entry = &names->symbolizer->entries[function];
    if (names->full_names && entry->symbol[0])
        return symbolizer_signature(names->symbolizer, function);
    if (!is_cxx(entry))
        return entry->name;
    struct buffer plain = {0};
    struct span name = span_of_text(entry->name);
    short_name(name, name.bytes, NULL, 0, &plain);
    return symbolizer_keep(names->symbolizer, &plain);
}

static int compare_plain_names(const void *left, const void *right)
{
    return strcmp(((const struct display_item *)left)->plain,
                  ((const struct display_item *)right)->plain);
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(((const struct display_item *)left)->text,
                  ((const struct display_item *)right)->text);
}

static bool form_groups(struct display_names *names)
{
    uint32_t count = (uint32_t)names->symbolizer->profile->function_count;
    struct display_item *items = names->items = calloc(count, sizeof *items);
    names->positions = calloc(count, sizeof *names->positions);
    if (!items || !names->positions) {
        display_names_deinit(names);
        return false;
    }
    for (uint32_t i = 0; i < count; i++)
        items[i] = (struct display_item){.function = i, .plain = plain_name(names, i)};
    qsort(items, count, sizeof *items, compare_plain_names);
    for (uint32_t start = 0, end = 0; start < count; start = end) {
        while (end < count && strcmp(items[end].plain, items[start].plain) == 0)
            end++;
        for (uint32_t i = start; i < end; i++) {
            items[i].group_start = start;
            items[i].group_end = end;
            names->positions[items[i].function] = i;
        }
    }
    return true;
}

static void set_text(struct display_names *names, struct display_item *item, bool with_type_scopes)
{
    const struct function_info *entry = &names->symbolizer->entries[item->function];
    const char *signature = symbolizer_signature(names->symbolizer, item->function);
    if (names->full_names || !is_cxx(entry)) {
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
    item->text = symbolizer_keep(names->symbolizer, &text);
}

/* Sorts a group by text. Returns whether it has twins. */
static bool sort_group(struct display_names *names, uint32_t start, uint32_t end,
                       bool with_type_scopes)
{
    struct display_item *items = names->items;
    for (uint32_t i = start; i < end; i++)
        set_text(names, &items[i], with_type_scopes);
    qsort(items + start, end - start, sizeof *items, compare_texts);
    bool has_twins = false;
    for (uint32_t i = start; i < end; i++) {
        names->positions[items[i].function] = i;
        size_t shared = 0;
        while (i > start && items[i].text[shared] &&
               items[i].text[shared] == items[i - 1].text[shared])
            shared++;
        items[i].shared_bytes = shared;
        has_twins |= i > start && !items[i].text[shared];
    }
    return has_twins;
}

/* Appends the short name, and keeps visible each position at which another text of the group first
 * differs. In sorted order, the prefix that two texts share is the shortest one that any neighbours
 * between them share. So walking outwards from the twins, each new minimum of `shared_bytes` is
 * such a position. */
static void put_distinct_name(struct display_names *names, const struct display_item *item,
                              uint32_t twins_start, uint32_t twins_end, struct buffer *out)
{
    const struct display_item *items = names->items;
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

    const struct function_info *entry = &names->symbolizer->entries[item->function];
    if (points.bytes == 0 || names->symbolizer->failed)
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

/* Leaves the text empty if the function has no qualifier of that kind. */
static void describe_qualifier(struct symbolizer *symbolizer, uint32_t index,
                               enum qualifier qualifier, char text[QUALIFIER_BYTES])
{
    const struct profile_function *function = &symbolizer->profile->functions[index];
    const struct function_info *entry = &symbolizer->entries[index];
    const char *module = entry->module ? entry->module : "";
    const char *file = qualifier >= QUALIFIER_FILE && qualifier <= QUALIFIER_LINE
                           ? symbolizer_locate(symbolizer, index)->file
                           : NULL;
    text[0] = '\0';
    if (qualifier == QUALIFIER_UNIT && entry->kind == KIND_ZONE)
        snprintf(text, QUALIFIER_BYTES, "zone");
    else if (qualifier == QUALIFIER_UNIT || qualifier == QUALIFIER_MODULE)
        snprintf(text, QUALIFIER_BYTES, "%s", qualifier == QUALIFIER_UNIT ? entry->unit : module);
    else if (qualifier == QUALIFIER_FILE && file)
        snprintf(text, QUALIFIER_BYTES, "%s", path_base_name(file));
    else if (qualifier == QUALIFIER_FOLDER_AND_FILE && file)
        snprintf(text, QUALIFIER_BYTES, "%s", file_with_folder(file));
    else if (qualifier == QUALIFIER_LINE && file)
        snprintf(text, QUALIFIER_BYTES, "%s:%" PRIu32, path_base_name(file), entry->line);
    else if (qualifier == QUALIFIER_MODULE_PATH && entry->module)
        snprintf(text, QUALIFIER_BYTES, "%s", symbolizer->profile->modules[function->module].path);
    else if (qualifier == QUALIFIER_OFFSET)
        snprintf(text, QUALIFIER_BYTES, "%s+0x%" PRIx64, module, function->offset);
    else if (qualifier == QUALIFIER_BUILD)
        snprintf(text, QUALIFIER_BYTES, "%s #%" PRIu32, module, index + 1);
}

static void put_qualifier(struct display_names *names, uint32_t function, uint32_t twins_start,
                          uint32_t twins_end, struct buffer *out)
{
    char own[QUALIFIER_BYTES], other[QUALIFIER_BYTES];
    bool unique = false;
    for (enum qualifier qualifier = QUALIFIER_UNIT; !unique && qualifier <= QUALIFIER_BUILD;
         qualifier++) {
        describe_qualifier(names->symbolizer, function, qualifier, own);
        unique = own[0] != '\0';
        for (uint32_t i = twins_start; unique && i < twins_end; i++) {
            describe_qualifier(names->symbolizer, names->items[i].function, qualifier, other);
            unique = names->items[i].function == function || strcmp(own, other) != 0;
        }
    }
    append_format(out, " [%s]", own);
}

static void put_folded(const struct display_names *names, const struct function_info *entry,
                       struct buffer *out)
{
    size_t shown = names->full_names ? entry->folded_count : 1;
    for (size_t i = 0; i < shown; i++) {
        struct span name = span_of_text(entry->folded[i]);
        append(out, i ? ", " : " (folded with ");
        if (names->full_names)
            buffer_put(out, name.data, name.bytes);
        else
            short_name(name, name.bytes, NULL, 0, out);
    }
    if (shown < entry->folded_count)
        append_format(out, " and %zu more", entry->folded_count - shown);
    append(out, ")");
}

static const char *make_display_name(struct display_names *names, uint32_t position)
{
    const struct display_item *items = names->items, *item = &items[position];
    uint32_t twins_start = position, twins_end = position + 1;
    while (twins_start > item->group_start && strcmp(items[twins_start - 1].text, item->text) == 0)
        twins_start--;
    while (twins_end < item->group_end && strcmp(items[twins_end].text, item->text) == 0)
        twins_end++;

    struct buffer display = {0};
    put_distinct_name(names, item, twins_start, twins_end, &display);
    if (twins_end - twins_start > 1)
        put_qualifier(names, item->function, twins_start, twins_end, &display);
    if (names->symbolizer->entries[item->function].folded_count)
        put_folded(names, &names->symbolizer->entries[item->function], &display);
    return symbolizer_keep(names->symbolizer, &display);
}

const char *display_name(struct display_names *names, uint32_t function)
{
    if (!names->items && !form_groups(names)) {
        names->symbolizer->failed = true;
        return "";
    }
    struct display_item *item = &names->items[names->positions[function]];
    if (!item->text) {
        uint32_t start = item->group_start, end = item->group_end;
        if (sort_group(names, start, end, false))
            sort_group(names, start, end, true);
        item = &names->items[names->positions[function]];
    }
    if (!item->display)
        item->display = make_display_name(names, names->positions[function]);
    return item->display;
}

void display_names_deinit(struct display_names *names)
{
    free(names->items);
    free(names->positions);
    names->items = NULL;
    names->positions = NULL;
}
