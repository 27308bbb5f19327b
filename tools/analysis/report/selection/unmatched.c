#include "tools/analysis/report/selection/unmatched.h"

#include "core/base/spelling.h"
#include "tools/analysis/sources/display_names.h"

/* Only this many patterns get a warning each. Otherwise a pattern file that was made for another
 * program would push the report off the screen. */
enum { NAMED_PATTERNS = 10 };

/* Finds a function that the pattern would match by the name that tables show. Users copy such
 * names, but patterns must match the real name, which is all that the runtime knows. */
static uint32_t function_shown_as(struct display_names *display_names, struct span pattern)
{
    struct symbolizer *symbolizer = display_names->symbolizer;
    struct pattern_list list = {0};
    symbolizer->failed |= !pattern_list_add(&list, pattern);
    uint32_t found = PROFILE_NONE;
    for (uint32_t i = 0; found == PROFILE_NONE && i < symbolizer->profile->function_count; i++) {
        struct pattern_subject label = {.name = span_of_text(display_name(display_names, i))};
        struct pattern_subject signature = {.name =
                                                span_of_text(symbolizer_signature(symbolizer, i))};
        if (pattern_list_match(&list, &label) || pattern_list_match(&list, &signature))
            found = i;
    }
    pattern_list_deinit(&list);
    return found;
}

static uint32_t function_spelled_like(const struct symbolizer *symbolizer, struct span pattern)
{
    uint32_t found = PROFILE_NONE;
    size_t limit = pattern.bytes / 4 + 1;
    for (uint32_t i = 0; i < symbolizer->profile->function_count; i++) {
        size_t distance = spelling_distance(pattern, span_of_text(symbolizer->entries[i].name));
        if (distance < limit) {
            limit = distance;
            found = i;
        }
    }
    return found;
}

/* Finds the function with the shortest name that contains the pattern, in any letter case. */
static uint32_t function_containing(struct symbolizer *symbolizer, struct span pattern)
{
    const char *part = profile_keep_text(symbolizer->profile, pattern);
    symbolizer->failed |= !part;
    uint32_t found = PROFILE_NONE;
    size_t limit = SIZE_MAX;
    for (uint32_t i = 0; part && i < symbolizer->profile->function_count; i++) {
        const char *name = symbolizer->entries[i].name;
        if (strlen(name) < limit && strcasestr(name, part)) {
            limit = strlen(name);
            found = i;
        }
    }
    return found;
}

static void put_name(struct buffer *out, const struct symbolizer *symbolizer, uint32_t function)
{
    char room[PATTERN_BARE_NAME_BYTES];
    struct span name = span_of_text(symbolizer->entries[function].name);
    struct span bare = pattern_bare_name(name, room);
    append(out, "'");
    pattern_escape(out, bare.bytes ? bare : name);
    append(out, "'");
}

static bool has_byte(struct span text, char byte)
{
    return memchr(text.data, byte, text.bytes) != NULL;
}

static void put_advice(struct buffer *out, struct display_names *display_names, struct span pattern)
{
    uint32_t function = function_shown_as(display_names, pattern);
    if (function != PROFILE_NONE) {
        append(out, "; patterns match whole names without parameters, such as ");
        put_name(out, display_names->symbolizer, function);
    } else if (has_byte(pattern, ',') && !has_byte(pattern, '<') && !has_byte(pattern, '(')) {
        append(out, "; separate patterns with ';'");
    } else if ((function = function_spelled_like(display_names->symbolizer, pattern)) !=
                   PROFILE_NONE ||
               (function = function_containing(display_names->symbolizer, pattern)) !=
                   PROFILE_NONE) {
        append(out, "; the closest name is ");
        put_name(out, display_names->symbolizer, function);
    }
}

static const char *describe(struct display_names *display_names, const char *option,
                            struct pattern pattern)
{
    struct buffer text = {0};
    append_format(&text, "%s '%.*s' matches no function in the trace", option,
                  (int)pattern.text.bytes, (const char *)pattern.text.data);
    if (pattern.kind == PATTERN_NAME && pattern.text.bytes)
        put_advice(&text, display_names, pattern.text);
    return symbolizer_keep(display_names->symbolizer, &text);
}

bool unmatched_warn(struct symbolizer *symbolizer, const char *option,
                    const struct pattern_list *list)
{
    struct display_names display_names = {.symbolizer = symbolizer};
    size_t count = 0;
    bool ok = true;
    for (size_t i = 0; i < list->count; i++) {
        struct pattern pattern = pattern_list_at(list, i);
        if (!pattern.matched && ++count <= NAMED_PATTERNS)
            ok &=
                profile_warn(symbolizer->profile, "%s", describe(&display_names, option, pattern));
    }
    display_names_deinit(&display_names);
    if (count > NAMED_PATTERNS)
        ok &= profile_warn(symbolizer->profile, "in all, %zu patterns of %s match no function",
                           count, option);
    return ok && !symbolizer->failed;
}

const char *unmatched_describe(struct symbolizer *symbolizer, const char *option,
                               const struct pattern_list *list)
{
    struct display_names display_names = {.symbolizer = symbolizer};
    struct pattern none = {.text = span_of_text("")};
    const char *text =
        describe(&display_names, option, list->count ? pattern_list_at(list, 0) : none);
    display_names_deinit(&display_names);
    return text;
}
