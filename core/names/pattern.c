#include "core/names/pattern.h"

#include <string.h>

#include "core/base/array.h"
#include "core/base/cursor.h"
#include "core/base/path.h"
#include "core/base/text_encoding.h"
#include "core/names/function_name.h"

/* A stored pattern. `start`, `glob` and `end` are offsets in the list's text. */
struct entry {
    size_t start, glob, end;
    enum pattern_kind kind;
    bool matched;
};

static const struct {
    const char *text;
    enum pattern_kind kind;
} prefixes[] = {{"module:", PATTERN_MODULE}, {"file:", PATTERN_FILE}};

static bool is_space(uint8_t byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

/* A prefix counts only with a single colon, because `file::open` is a name in a namespace. */
static enum pattern_kind kind_of(struct span text, size_t *prefix_bytes)
{
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        *prefix_bytes = strlen(prefixes[i].text);
        if (span_starts_with(text, prefixes[i].text) &&
            (text.bytes == *prefix_bytes || ((const char *)text.data)[*prefix_bytes] != ':'))
            return prefixes[i].kind;
    }
    *prefix_bytes = 0;
    return PATTERN_NAME;
}

static struct entry *entry_at(const struct pattern_list *list, size_t index)
{
    return (struct entry *)(void *)list->entries.data + index;
}

static bool add_pattern(struct pattern_list *list, struct span text)
{
    size_t prefix_bytes;
    struct entry entry = {.start = list->text.bytes, .kind = kind_of(text, &prefix_bytes)};
    while (prefix_bytes < text.bytes && is_space(((const uint8_t *)text.data)[prefix_bytes]))
        prefix_bytes++;
    entry.glob = entry.start + prefix_bytes;
    entry.end = entry.start + text.bytes;
    buffer_put(&list->text, text.data, text.bytes);
    buffer_put(&list->entries, &entry, sizeof entry);
    if (list->text.failed || list->entries.failed)
        return false;
    list->count++;
    return true;
}

static bool is_line_end(uint8_t byte)
{
    return byte == '\n' || byte == '\r';
}

/* A `#` inside a word starts no comment, since lambdas are named like `{lambda()#1}`. */
static bool add_all(struct pattern_list *list, struct span source, bool has_comments)
{
    const uint8_t *text = source.data;
    size_t start = 0;
    size_t end = 0; /* of the pattern so far, without trailing spaces */
    bool in_comment = false;
    for (size_t i = 0; i <= source.bytes; i++) {
        if (i == source.bytes || is_line_end(text[i]) || (text[i] == ';' && !in_comment)) {
            if (end > start && !add_pattern(list, (struct span){text + start, end - start}))
                return false;
            start = end = i + 1;
            in_comment = false;
        } else if (in_comment || (has_comments && text[i] == '#' && (end == start || end < i))) {
            in_comment = true;
        } else if (!is_space(text[i])) {
            if (end == start)
                start = i;
            if (text[i] == '\\' && i + 1 < source.bytes && !is_line_end(text[i + 1]))
                i++;
            end = i + 1;
        }
    }
    return true;
}

bool pattern_list_add(struct pattern_list *list, struct span patterns)
{
    return add_all(list, patterns, false);
}

bool pattern_list_add_file(struct pattern_list *list, struct span contents)
{
    struct buffer converted = {0};
    contents = text_encoding_read_file(contents, &converted);
    bool added = !converted.failed && add_all(list, contents, true);
    buffer_deinit(&converted);
    return added;
}

void pattern_list_deinit(struct pattern_list *list)
{
    buffer_deinit(&list->entries);
    buffer_deinit(&list->text);
    list->count = 0;
}

static size_t next_character(struct span text, size_t at)
{
    do
        at++;
    while (at < text.bytes && (((const uint8_t *)text.data)[at] & 0xc0) == 0x80);
    return at;
}

/* After a mismatch only the latest star is retried. That bounds the time by the product of the two
 * lengths. */
static bool matches_in_case(struct span glob, struct span subject, bool any_case)
{
    const uint8_t *pattern = glob.data;
    const uint8_t *text = subject.data;
    size_t in_glob = 0;
    size_t in_text = 0;
    size_t after_star = 0;
    size_t star_text_end = 0;
    while (in_text < subject.bytes) {
        bool has_more = in_glob < glob.bytes;
        size_t plain = in_glob + (in_glob + 1 < glob.bytes && pattern[in_glob] == '\\');
        if (has_more && pattern[in_glob] == '*') {
            after_star = ++in_glob;
            star_text_end = in_text;
        } else if (has_more && pattern[in_glob] == '?') {
            in_glob++;
            in_text = next_character(subject, in_text);
        } else if (has_more &&
                   (pattern[plain] == text[in_text] ||
                    (any_case && lower_case(pattern[plain]) == lower_case(text[in_text])))) {
            in_glob = plain + 1;
            in_text++;
        } else if (after_star) {
            in_glob = after_star;
            in_text = star_text_end = next_character(subject, star_text_end);
        } else {
            return false;
        }
    }
    while (in_glob < glob.bytes && pattern[in_glob] == '*')
        in_glob++;
    return in_glob == glob.bytes;
}

static bool glob_matches(struct span glob, struct span subject)
{
    return matches_in_case(glob, subject, false);
}

/* A glob may match the whole path or any part that follows a slash, so that `src/parser.c`
 * works. */
static bool path_matches(struct span glob, struct span path, bool any_case)
{
    const char *text = path.data;
    for (size_t i = 0; i < path.bytes; i++)
        if ((i == 0 || text[i - 1] == '/') && matches_in_case(glob, span_from(path, i), any_case))
            return true;
    return false;
}

/* Returns the length of an operator's name that starts at `at`, or 0. The `<` and `>` in such a
 * name are not brackets. */
static size_t operator_bytes(struct span name, size_t at)
{
    const char *text = name.data;
    if (!span_starts_with((struct span){text + at, name.bytes - at}, "operator"))
        return 0;
    size_t end = at + strlen("operator");
    while (end < name.bytes &&
           (text[end] == '<' || text[end] == '>' || text[end] == '=' || text[end] == '-'))
        end++;
    return end - at;
}

struct span pattern_bare_name(struct span name, char room[PATTERN_BARE_NAME_BYTES])
{
    const char *text = name.data;
    size_t bytes = 0;
    size_t depth = 0;
    size_t plain_until = 0;
    for (size_t i = 0; i < name.bytes; i++) {
        if (text[i] == 'o' && i >= plain_until)
            plain_until = i + operator_bytes(name, i);
        struct span rest = {text + i, name.bytes - i};
        bool is_plain = i < plain_until;
        if (!is_plain &&
            (text[i] == '<' || (text[i] == '[' && (depth || span_starts_with(rest, "[abi:")))))
            depth++;
        else if (!is_plain && depth && (text[i] == '>' || text[i] == ']'))
            depth--;
        else if (depth == 0 && bytes == PATTERN_BARE_NAME_BYTES)
            return (struct span){0};
        else if (depth == 0 && !span_starts_with(rest, " <"))
            room[bytes++] = text[i];
    }
    return (struct span){room, bytes < name.bytes && depth == 0 ? bytes : 0};
}

bool pattern_list_match(struct pattern_list *list, const struct pattern_subject *subject)
{
    char room[PATTERN_BARE_NAME_BYTES];
    struct span bare_name = pattern_bare_name(subject->name, room);
    struct span link_name = function_link_name(subject->symbol);
    /* The name of a module is a part of its path. */
    bool any_case =
        path_is_of_windows(subject->module) &&
        (uintptr_t)subject->name.data - (uintptr_t)subject->module.data < subject->module.bytes;
    bool any = false;
    for (size_t i = 0; i < list->count; i++) {
        struct entry *entry = entry_at(list, i);
        if (any && entry->matched)
            continue;
        struct span glob = {list->text.data + entry->glob, entry->end - entry->glob};
        struct span path = entry->kind == PATTERN_MODULE ? subject->module : subject->file;
        bool matches;
        if (entry->kind == PATTERN_NAME)
            matches = (subject->name.bytes && matches_in_case(glob, subject->name, any_case)) ||
                      (bare_name.bytes && glob_matches(glob, bare_name)) ||
                      (link_name.bytes && glob_matches(glob, link_name));
        else
            matches = path_matches(glob, path,
                                   path_is_of_windows(path) || path_is_of_windows(subject->module));
        list->matched_count += matches && !entry->matched;
        entry->matched |= matches;
        any |= matches;
    }
    return any;
}

struct pattern pattern_list_at(const struct pattern_list *list, size_t index)
{
    const struct entry *entry = entry_at(list, index);
    struct span text = {list->text.data + entry->start, entry->end - entry->start};
    return (struct pattern){entry->kind, text, entry->matched};
}

bool pattern_list_has_kind(const struct pattern_list *list, enum pattern_kind kind)
{
    for (size_t i = 0; i < list->count; i++)
        if (entry_at(list, i)->kind == kind)
            return true;
    return false;
}

void pattern_escape(struct buffer *out, struct span name)
{
    const uint8_t *text = name.data;
    size_t prefix_bytes;
    bool looks_prefixed = kind_of(name, &prefix_bytes) != PATTERN_NAME;
    for (size_t i = 0; i < name.bytes; i++) {
        uint8_t byte = text[i];
        /* A pattern file cannot hold a control character, even escaped, so a wildcard stands in for
         * it. */
        if (byte < ' ' || byte == 0x7f) {
            buffer_put(out, "?", 1);
            continue;
        }
        bool is_first = i == 0;
        if (byte == '*' || byte == '?' || byte == '\\' || byte == ';' ||
            (byte == '#' && (is_first || is_space(text[i - 1]))) ||
            (byte == ' ' && (is_first || i + 1 == name.bytes)) ||
            (is_first && (looks_prefixed || byte == '@')))
            buffer_put(out, "\\", 1);
        buffer_put(out, &byte, 1);
    }
}
