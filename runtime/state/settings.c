#include "runtime/state/settings.h"

#include <string.h>

#include "core/quantity.h"
#include "core/spelling.h"
#include "runtime/platform/os.h"
#include "runtime/platform/text.h"
#include "runtime/state/messages.h"

enum { PATTERN_FILE_LIMIT_BYTES = 64 << 20, NEAR_MISS_EDITS = 2 };

#define PREFIX "TRACE_"

struct settings settings;

struct setting {
    const char *name;
    void (*parse)(const struct setting *setting, const char *value);
    void *target;
    const char *choices; /* in the order of their enum, the default first */
};

static void parse_text(const struct setting *setting, const char *value)
{
    struct buffer *text = setting->target;
    text->bytes = 0;
    text_append(text, "%s", value);
}

static void parse_choice(const struct setting *setting, const char *value)
{
    const char *choice = setting->choices;
    for (unsigned index = 0; *choice; index++) {
        size_t bytes = 0;
        while (choice[bytes] && choice[bytes] != ',')
            bytes++;
        if (spelling_distance(span_of_text(value), (struct span){choice, bytes}) == 0) {
            *(unsigned *)setting->target = index;
            return;
        }
        choice += bytes + (choice[bytes] ? strlen(", ") : 0);
    }
    message_post(TO_STDERR, "%s=%s is ignored: it must be one of %s", setting->name, value,
                 setting->choices);
}

static void parse_duration(const struct setting *setting, const char *value)
{
    if (!quantity_parse_duration(span_of_text(value), setting->target))
        message_post(TO_STDERR, "%s=%s is ignored: it must be a duration such as 250ns or 1.5ms",
                     setting->name, value);
}

static const char *read_patterns(struct pattern_list *list, const char *value)
{
    if (value[0] != '@')
        return pattern_list_add(list, span_of_text(value)) ? NULL : "out of memory";
    struct buffer contents = {0};
    int error = os_read_path(value + 1, PATTERN_FILE_LIMIT_BYTES + 1, &contents);
    const char *problem = NULL;
    if (error)
        problem = os_error_text(error);
    else if (contents.bytes > PATTERN_FILE_LIMIT_BYTES)
        problem = "the file is larger than 64 MiB";
    else if (!pattern_list_add_file(list, buffer_span(&contents)))
        problem = "out of memory";
    buffer_deinit(&contents);
    return problem;
}

static void parse_patterns(const struct setting *setting, const char *value)
{
    struct pattern_list *list = setting->target;
    const char *problem = read_patterns(list, value);
    if (!problem && pattern_list_has_kind(list, PATTERN_FILE))
        problem = "file: patterns need debug information, so only trace-analyze takes them";
    if (problem) {
        message_post(TO_STDERR | TO_TRACE, "%s=%s is ignored: %s", setting->name, value, problem);
        pattern_list_deinit(list);
    }
}

static const struct setting table[] = {
    {"TRACE_OUT", parse_text, &settings.out, NULL},
    {"TRACE_MODE", parse_choice, &settings.mode, "events, off"},
    {"TRACE_CLOCK", parse_choice, &settings.clock, "auto, os, tsc"},
    {"TRACE_FENCE", parse_choice, &settings.fence, "auto, 0, 1"},
    {"TRACE_INCLUDE", parse_patterns, &settings.include, NULL},
    {"TRACE_EXCLUDE", parse_patterns, &settings.exclude, NULL},
    {"TRACE_TINY", parse_choice, &settings.tiny, "time, count, skip"},
    {"TRACE_TINY_TIME", parse_duration, &settings.tiny_ns, NULL},
    {"TRACE_PATCH", parse_choice, &settings.patch, "1, 0"},
};

/* Other software uses the prefix too, so a name that is far from all of ours passes in silence. */
static void load_variable(struct span name, const char *value)
{
    const struct setting *nearest = NULL;
    size_t fewest_edits = NEAR_MISS_EDITS + 1;
    for (size_t i = 0; i < sizeof table / sizeof *table; i++) {
        if (span_equal(name, span_of_text(table[i].name))) {
            if (*value)
                table[i].parse(&table[i], value);
            return;
        }
        size_t edits = spelling_distance(name, span_of_text(table[i].name));
        bool extends = strncmp(name.data, table[i].name, strlen(table[i].name)) == 0;
        if (extends && edits > NEAR_MISS_EDITS)
            edits = NEAR_MISS_EDITS;
        if (edits < fewest_edits) {
            fewest_edits = edits;
            nearest = &table[i];
        }
    }
    if (nearest)
        message_post(TO_STDERR, "%.*s is not a setting; did you mean %s?", (int)name.bytes,
                     (const char *)name.data, nearest->name);
}

void settings_load(char **environment, bool is_privileged)
{
    settings.is_privileged = is_privileged;
    settings.tiny_ns = 1000;
    text_append(&settings.out, "out.trc");
    os_absolute_path(span_of_text("."), &settings.starting_directory);
    if (settings.starting_directory.bytes)
        settings.starting_directory.bytes--;

    for (char **variable = environment; !is_privileged && *variable; variable++) {
        if (strncmp(*variable, PREFIX, strlen(PREFIX)) != 0)
            continue;
        const char *value = text_after(span_of_text(*variable), "=").data;
        if (value)
            load_variable((struct span){*variable, (size_t)(value - 1 - *variable)}, value);
    }
}
