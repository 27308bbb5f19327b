#include "runtime/state/settings.h"

#include <string.h>

#include "core/base/array.h"
#include "core/base/quantity.h"
#include "core/base/spelling.h"
#include "core/signatures/signature.h"
#include "core/signatures/watched.h"
#include "runtime/platform/os.h"
#include "runtime/platform/text.h"
#include "runtime/state/messages.h"

enum { PATTERN_FILE_LIMIT_BYTES = 64 << 20, NEAR_MISS_EDITS = 2 };

enum { LEAST_SIZE_BYTES = 64 << 10, LARGEST_FLIGHT_RECORDER_GIB = 64, MOST_PATHS = 100000000 };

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
    message_post(TO_BOTH, "%s=%s is ignored: it must be one of %s", setting->name, value,
                 setting->choices);
}

static void parse_duration(const struct setting *setting, const char *value)
{
    if (!quantity_parse_duration(span_of_text(value), setting->target))
        message_post(TO_BOTH, "%s=%s is ignored: it must be a duration such as 250ns or 1.5ms",
                     setting->name, value);
}

static void parse_max_size(const struct setting *setting, const char *value)
{
    uint64_t bytes;
    if (quantity_parse_size(span_of_text(value), &bytes))
        settings.max_bytes = bytes;
    else
        message_post(TO_BOTH, "%s=%s is ignored: it must be a size such as 500M, or 0 for no limit",
                     setting->name, value);
}

static void parse_flight_recorder_size(const struct setting *setting, const char *value)
{
    uint64_t bytes;
    if (quantity_parse_size(span_of_text(value), &bytes) && bytes >= LEAST_SIZE_BYTES &&
        bytes <= (uint64_t)LARGEST_FLIGHT_RECORDER_GIB << 30)
        settings.flight_recorder_bytes = bytes;
    else
        message_post(TO_BOTH, "%s=%s is ignored: it must be a size from 64K to 64G", setting->name,
                     value);
}

/* Reads a number, and moves past it and the spaces around it. Returns UINT64_MAX if there is none.
 * It stops after 18 digits, so the number cannot overflow. */
static uint64_t take_number(const char **text)
{
    uint64_t number = UINT64_MAX;
    while (**text == ' ')
        ++*text;
    for (int digits = 0; **text >= '0' && **text <= '9' && digits < 18; digits++, ++*text)
        number = (digits ? number * 10 : 0) + (uint64_t)(**text - '0');
    while (**text == ' ')
        ++*text;
    return number;
}

static void parse_max_paths(const struct setting *setting, const char *value)
{
    const char *rest = value;
    uint64_t number = take_number(&rest);
    if (!*rest && number >= 1 && number <= MOST_PATHS)
        settings.max_paths = number;
    else
        message_post(TO_BOTH, "%s=%s is ignored: it must be a number from 1 to 100000000",
                     setting->name, value);
}

static void parse_cpus(const struct setting *setting, const char *value)
{
    struct os_cpu_set cpus = {0};
    const char *rest = value;
    do {
        uint64_t first = take_number(&rest);
        uint64_t last = *rest == '-' ? (rest++, take_number(&rest)) : first;
        if (first > last || last >= OS_CPU_LIMIT || (*rest && *rest != ',')) {
            message_post(TO_BOTH, "%s=%s is ignored: it must be a list of cores such as 0,2-3",
                         setting->name, value);
            return;
        }
        for (uint64_t cpu = first; cpu <= last; cpu++)
            cpus.bits[cpu / 64] |= (uint64_t)1 << cpu % 64;
    } while (*rest++);
    settings.writer_cpus = cpus;
    settings.pins_writer = true;
}

/* A rule is PATTERN>DURATION. A C++ name may have a `>` of its own, so the last one divides
 * them. */
static const char *add_trigger(struct span rule)
{
    const char *text = rule.data;
    size_t end = rule.bytes;
    while (end && text[end - 1] != '>')
        end--;
    static const char running[] = " running";
    size_t suffix_bytes = sizeof running - 1;
    struct trigger trigger = {
        .is_for_running = rule.bytes - end > suffix_bytes &&
                          memcmp(text + rule.bytes - suffix_bytes, running, suffix_bytes) == 0};
    rule.bytes -= trigger.is_for_running ? suffix_bytes : 0;
    bool is_good =
        end && quantity_parse_duration((struct span){text + end, rule.bytes - end}, &trigger.ns) &&
        pattern_list_add(&trigger.patterns, (struct span){text, end - 1}) &&
        trigger.patterns.count && !pattern_list_has_kind(&trigger.patterns, PATTERN_FILE);
    if (is_good)
        buffer_put(&settings.triggers, &trigger, sizeof trigger);
    else
        pattern_list_deinit(&trigger.patterns);
    return is_good ? NULL
                   : "it must be a pattern and a duration, such as 'handle_order>2ms' or "
                     "'handle_order>2ms running'";
}

/* `add` returns what is wrong with a rule, or NULL. */
static void parse_rules(const struct setting *setting, const char *value,
                        const char *(*add)(struct span rule))
{
    for (const char *rule = value, *end = value; *end; rule = end + 1) {
        for (end = rule; *end && *end != ';';)
            end += end[0] == '\\' && end[1] ? 2 : 1;
        const char *problem = end > rule ? add((struct span){rule, (size_t)(end - rule)}) : NULL;
        if (problem)
            message_post(TO_BOTH, "%s=%.*s is ignored: %s", setting->name, (int)(end - rule), rule,
                         problem);
    }
}

static void parse_triggers(const struct setting *setting, const char *value)
{
    parse_rules(setting, value, add_trigger);
}

static const char *add_value_rule(struct span text)
{
    struct value_rule rule = {0};
    struct span wish;
    const char *problem = value_rule_parse(text, &rule.patterns, &wish);
    if (problem) {
        pattern_list_deinit(&rule.patterns);
        return problem;
    }
    buffer_put(&rule.wish, wish.data, wish.bytes);
    buffer_put(&settings.value_rules, &rule, sizeof rule);
    return NULL;
}

static void parse_values(const struct setting *setting, const char *value)
{
    parse_rules(setting, value, add_value_rule);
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
        message_post(TO_BOTH, "%s=%s is ignored: %s", setting->name, value, problem);
        pattern_list_deinit(list);
    }
}

static void parse_hot(const struct setting *setting, const char *value)
{
    for (const char *at = value; *at; at++) {
        if (*at != ',' && (*at < '0' || *at > '9') && (*at < 'a' || *at > 'f')) {
            message_post(TO_BOTH, "%s is ignored: trace-ctl sets it, for --hot", setting->name);
            return;
        }
    }
    for (struct span keys = span_of_text(value); keys.bytes;)
        buffer_put(&settings.hot, &(uint64_t){text_take_hexadecimal(&keys)}, sizeof(uint64_t));
}

static void parse_watch(const struct setting *setting, const char *value)
{
    settings.watch = watched_bits_of_list(span_of_text(value));
    if (!settings.watch)
        message_post(TO_BOTH, "%s=%s is ignored: it must be " WATCH_CHOICES, setting->name, value);
}

static const struct setting table[] = {
    {"TRACE_OUT", parse_text, &settings.out, NULL},
    {"TRACE_MODE", parse_choice, &settings.mode, "events, summary, ring, off"},
    {"TRACE_PAUSED", parse_choice, &settings.paused, "0, 1, dormant"},
    {"TRACE_BACKLOG", parse_choice, &settings.backlog, "wait, drop"},
    {"TRACE_MAX_SIZE", parse_max_size, NULL, NULL},
    {"TRACE_MAX_PATHS", parse_max_paths, NULL, NULL},
    {"TRACE_RING_SIZE", parse_flight_recorder_size, NULL, NULL},
    {"TRACE_TRIGGER", parse_triggers, NULL, NULL},
    {"TRACE_TRIGGER_INTERVAL", parse_duration, &settings.trigger_interval_ns, NULL},
    {"TRACE_WRITER_CPUS", parse_cpus, NULL, NULL},
    {"TRACE_CLOCK", parse_choice, &settings.clock, "auto, os, tsc"},
    {"TRACE_FENCE", parse_choice, &settings.fence, "auto, 0, 1"},
    {"TRACE_INCLUDE", parse_patterns, &settings.include, NULL},
    {"TRACE_EXCLUDE", parse_patterns, &settings.exclude, NULL},
    {"TRACE_TINY", parse_choice, &settings.tiny, "auto, time, count, skip"},
    {"TRACE_TINY_TIME", parse_duration, &settings.tiny_ns, NULL},
    {"TRACE_PATCH", parse_choice, &settings.patch, "1, 0"},
    {"TRACE_PROGRAM", parse_choice, &settings.hooks_program, "0, 1"},
    {"TRACE_MODULES", parse_patterns, &settings.modules, NULL},
    {"TRACE_LIBRARY_CALLS", parse_choice, &settings.library_calls, "0, 1"},
    {"TRACE_HOT", parse_hot, NULL, NULL},
    {"TRACE_VALUES", parse_values, NULL, NULL},
    {"TRACE_WATCH", parse_watch, NULL, NULL},
};

/* A name that is close to one of ours is reported as a misspelling. Other software uses the prefix
 * too, so any other name passes in silence. */
static void load_variable(struct span name, const char *value)
{
    const struct setting *nearest = NULL;
    size_t fewest_edits = NEAR_MISS_EDITS + 1;
    for (size_t i = 0; i < COUNT_OF(table); i++) {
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
        message_post(TO_BOTH, "%.*s is not a setting; did you mean %s?", (int)name.bytes,
                     (const char *)name.data, nearest->name);
}

static const char *value_of(char **variables, const char *name)
{
    for (; *variables; variables++)
        if (strncmp(*variables, name, strlen(name)) == 0 && (*variables)[strlen(name)])
            return *variables + strlen(name);
    return NULL;
}

void settings_load(const struct host_facts *facts)
{
    settings.is_privileged = facts->is_privileged;
    settings.tiny_ns = 1000;
    settings.trigger_interval_ns = 10 * NS_PER_S;
    settings.max_bytes = (uint64_t)4 << 30;
    settings.flight_recorder_bytes = 64 << 20;
    settings.max_paths = 1000000;
    text_append(&settings.out, "%s", facts->default_output ? facts->default_output : "out.trc");
    os_absolute_path(span_of_text("x"), &settings.starting_directory);
    if (settings.starting_directory.bytes)
        settings.starting_directory.bytes--;

    for (char **variable = facts->environment; !settings.is_privileged && variable && *variable;
         variable++) {
        if (strncmp(*variable, PREFIX, strlen(PREFIX)) != 0)
            continue;
        const char *value = text_after(span_of_text(*variable), "=").data;
        if (value)
            load_variable((struct span){*variable, (size_t)(value - 1 - *variable)}, value);
    }
    if (!settings.is_privileged && facts->environment)
        settings.job = job_of_environment(facts->environment);
    settings.program_manages_output =
        facts->default_output && strcmp(text_of(&settings.out), facts->default_output) == 0;
    if (settings.triggers.bytes && settings.mode != MODE_FLIGHT_RECORDER) {
        if (settings.mode != MODE_OFF)
            message_post(TO_BOTH, "TRACE_TRIGGER is ignored: it needs TRACE_MODE=ring");
        settings.triggers.bytes = 0;
    }
}

void settings_start_hooking(char **variables)
{
    static const char *const names[] = {
        "TRACE_PROGRAM=", "TRACE_MODULES=", "TRACE_LIBRARY_CALLS=", "TRACE_HOT="};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *value = value_of(variables, names[i]);
        if (value)
            load_variable((struct span){names[i], strlen(names[i]) - 1}, value);
    }
}

void settings_stop_hooking(void)
{
    settings.hooks_program = settings.library_calls = false;
    settings.hot.bytes = 0;
    pattern_list_deinit(&settings.modules);
}
