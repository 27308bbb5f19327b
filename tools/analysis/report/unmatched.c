#include "tools/analysis/report/unmatched.h"

#include "core/base/spelling.h"
#include "tools/analysis/sources/labels.h"

/* A pattern file made for another program must not push the report off the screen. */
enum { NAMED_PATTERNS = 10 };

/* Tables shorten names and add what tells them apart, but the runtime knows only the names. */
static uint32_t function_shown_as(struct labels *labels, struct span pattern)
{
    struct lexicon *lexicon = labels->lexicon;
    struct pattern_list list = {0};
    lexicon->failed |= !pattern_list_add(&list, pattern);
    uint32_t found = PROFILE_NONE;
    for (uint32_t i = 0; found == PROFILE_NONE && i < lexicon->profile->function_count; i++) {
        struct pattern_subject label = {.name = span_of_text(labels_get(labels, i))};
        struct pattern_subject signature = {.name = span_of_text(lexicon_signature(lexicon, i))};
        if (pattern_list_match(&list, &label) || pattern_list_match(&list, &signature))
            found = i;
    }
    pattern_list_deinit(&list);
    return found;
}

static uint32_t function_spelled_like(const struct lexicon *lexicon, struct span pattern)
{
    uint32_t found = PROFILE_NONE;
    size_t limit = pattern.bytes / 4 + 1;
    for (uint32_t i = 0; i < lexicon->profile->function_count; i++) {
        size_t distance = spelling_distance(pattern, span_of_text(lexicon->entries[i].name));
        if (distance < limit) {
            limit = distance;
            found = i;
        }
    }
    return found;
}

/* The shortest name that has the pattern in it, in any letter case. */
static uint32_t function_containing(struct lexicon *lexicon, struct span pattern)
{
    const char *part = profile_keep_text(lexicon->profile, pattern);
    lexicon->failed |= !part;
    uint32_t found = PROFILE_NONE;
    size_t limit = SIZE_MAX;
    for (uint32_t i = 0; part && i < lexicon->profile->function_count; i++) {
        const char *name = lexicon->entries[i].name;
        if (strlen(name) < limit && strcasestr(name, part)) {
            limit = strlen(name);
            found = i;
        }
    }
    return found;
}

static void put_name(struct buffer *out, const struct lexicon *lexicon, uint32_t function)
{
    char room[PATTERN_BARE_NAME_BYTES];
    struct span name = span_of_text(lexicon->entries[function].name);
    struct span bare = pattern_bare_name(name, room);
    append(out, "'");
    pattern_escape(out, bare.bytes ? bare : name);
    append(out, "'");
}

static bool has_byte(struct span text, char byte)
{
    return memchr(text.data, byte, text.bytes) != NULL;
}

static void put_advice(struct buffer *out, struct labels *labels, struct span pattern)
{
    uint32_t function = function_shown_as(labels, pattern);
    if (function != PROFILE_NONE) {
        append(out, "; patterns match whole names without parameters, such as ");
        put_name(out, labels->lexicon, function);
    } else if (has_byte(pattern, ',') && !has_byte(pattern, '<') && !has_byte(pattern, '(')) {
        append(out, "; separate patterns with ';'");
    } else if ((function = function_spelled_like(labels->lexicon, pattern)) != PROFILE_NONE ||
               (function = function_containing(labels->lexicon, pattern)) != PROFILE_NONE) {
        append(out, "; the closest name is ");
        put_name(out, labels->lexicon, function);
    }
}

static const char *describe(struct labels *labels, const char *option, struct pattern pattern)
{
    struct buffer text = {0};
    append_format(&text, "%s '%.*s' matches no function in the trace", option,
                  (int)pattern.text.bytes, (const char *)pattern.text.data);
    if (pattern.kind == PATTERN_NAME && pattern.text.bytes)
        put_advice(&text, labels, pattern.text);
    return lexicon_keep(labels->lexicon, &text);
}

bool unmatched_warn(struct lexicon *lexicon, const char *option, const struct pattern_list *list)
{
    struct labels labels = {.lexicon = lexicon};
    size_t count = 0;
    bool ok = true;
    for (size_t i = 0; i < list->count; i++) {
        struct pattern pattern = pattern_list_at(list, i);
        if (!pattern.matched && ++count <= NAMED_PATTERNS)
            ok &= profile_warn(lexicon->profile, "%s", describe(&labels, option, pattern));
    }
    labels_deinit(&labels);
    if (count > NAMED_PATTERNS)
        ok &= profile_warn(lexicon->profile, "in all, %zu patterns of %s match no function", count,
                           option);
    return ok && !lexicon->failed;
}

const char *unmatched_describe(struct lexicon *lexicon, const char *option,
                               const struct pattern_list *list)
{
    struct labels labels = {.lexicon = lexicon};
    struct pattern none = {.text = span_of_text("")};
    const char *text = describe(&labels, option, list->count ? pattern_list_at(list, 0) : none);
    labels_deinit(&labels);
    return text;
}
