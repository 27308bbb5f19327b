#include "runtime/functions/selection.h"

#include <string.h>

#include "core/base/array.h"
#include "core/base/path.h"
#include "runtime/functions/naming.h"
#include "runtime/platform/text.h"
#include "runtime/state/failure.h"
#include "runtime/state/messages.h"
#include "runtime/state/run.h"
#include "runtime/state/settings.h"

enum { PATTERNS_NAMED = 5 };

static bool matches(struct pattern_list *list, const struct pattern_subject *subject)
{
    size_t matched_before = list->matched_count;
    bool is_match = pattern_list_match(list, subject);
    for (size_t i = 0; is_match && list->matched_count != matched_before && i < list->count; i++)
        if (pattern_list_at(list, i).matched)
            run_note_match(pattern_list_at(list, i).text);
    return is_match;
}

bool selection_matches(struct pattern_list *list, const struct named_function *named)
{
    struct buffer name = {0};
    struct span module = named->module ? buffer_span(&named->module->path) : (struct span){0};
    naming_put_name(named, &name);
    bool is_match = matches(list, &(struct pattern_subject){.name = buffer_span(&name),
                                                            .module = module,
                                                            .symbol = named->function.symbol});
    buffer_deinit(&name);
    return is_match;
}

/* People name a library by its path, by its file's name, or by that name without its ending. */
bool selection_has_module(const struct module *module)
{
    struct span path = buffer_span(&module->path), base = path_base(path);
    const char *dot = base.data ? memchr(base.data, '.', base.bytes) : NULL;
    struct span names[] = {
        path, base, {base.data, dot ? (size_t)(dot - (const char *)base.data) : base.bytes}};
    bool is_match = false;
    for (size_t i = 0; i < COUNT_OF(names) && settings.modules.count; i++)
        is_match |=
            matches(&settings.modules, &(struct pattern_subject){.name = names[i], .module = path});
    return is_match;
}

static bool is_filtered_out(const struct named_function *named)
{
    bool included = !settings.include.count || selection_matches(&settings.include, named);
    bool excluded = settings.exclude.count && selection_matches(&settings.exclude, named);
    return !included || excluded;
}

enum policy selection_reconsider(struct naming *naming, uint64_t address)
{
    enum policy policy = policy_of(address);
    struct named_function named = naming_look_up(naming, address);
    if (naming_is_skipped(naming, &named))
        policy = POLICY_DROPPED;
    if (policy == POLICY_UNKNOWN)
        policy =
            settings_filter_functions() && is_filtered_out(&named) ? POLICY_DROPPED : POLICY_TIMED;
    if (!policy_set(address, policy))
        recording_fail("record", "a function", "out of memory");
    return policy;
}

enum policy selection_decide(struct naming *naming, uint64_t address)
{
    enum policy policy = policy_of(address);
    return policy == POLICY_UNKNOWN ? selection_reconsider(naming, address) : policy;
}

static void put_unused(const char *setting, const struct pattern_list *list, struct buffer *lines)
{
    size_t unused = 0;
    for (size_t i = 0; i < list->count; i++) {
        struct pattern pattern = pattern_list_at(list, i);
        if (pattern.matched || run_has_match(pattern.text) || ++unused > PATTERNS_NAMED)
            continue;
        if (unused == 1)
            text_append(lines, "%s: no %s%s matches", setting,
                        list == &settings.modules ? "library that could get hooks"
                                                  : "function that ran",
                        settings.job.rank_count > 1 ? " in the first rank" : "");
        text_append(lines, "%s'%.*s'", unused > 1 ? ", " : " ", (int)pattern.text.bytes,
                    (const char *)pattern.text.data);
    }
    if (unused > PATTERNS_NAMED)
        text_append(lines, " and %zu more", unused - PATTERNS_NAMED);
    if (unused)
        buffer_put(lines, "", 1);
}

/* The ranks of a parallel job share no record of what matched. So only the first rank warns, and it
 * speaks only of its own functions. */
void selection_report_unused_patterns(int own_trace)
{
    struct buffer lines = {0};
    put_unused("TRACE_INCLUDE", &settings.include, &lines);
    put_unused("TRACE_EXCLUDE", &settings.exclude, &lines);
    put_unused("TRACE_MODULES (--module)", &settings.modules, &lines);
    const struct trigger *triggers = (const struct trigger *)settings.triggers.data;
    for (size_t i = 0; i < settings.triggers.bytes / sizeof *triggers; i++)
        put_unused("TRACE_TRIGGER", &triggers[i].patterns, &lines);
    const struct value_rule *rules = (const struct value_rule *)settings.value_rules.data;
    for (size_t i = 0; i < settings.value_rules.bytes / sizeof *rules; i++)
        put_unused("TRACE_VALUES (--values)", &rules[i].patterns, &lines);
    if (lines.bytes && !lines.failed && settings.job.rank == 0 && run_leave_as_last(own_trace))
        for (size_t at = 0; at < lines.bytes; at += strlen((const char *)lines.data + at) + 1)
            message_post(TO_BOTH, "%s", (const char *)lines.data + at);
    buffer_deinit(&lines);
}
