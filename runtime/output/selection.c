#include "runtime/output/selection.h"

#include "runtime/output/naming.h"
#include "runtime/platform/text.h"
#include "runtime/state/messages.h"
#include "runtime/state/settings.h"
#include "runtime/state/threads.h"

enum { PATTERNS_NAMED = 5 };

bool selection_matches(struct pattern_list *list, const struct named_function *named)
{
    struct buffer name = {0};
    struct span module = named->module ? buffer_span(&named->module->path) : (struct span){0};
    naming_put_name(named, &name);
    struct pattern_subject subject = {
        .name = buffer_span(&name), .module = module, .symbol = named->function.symbol};
    bool is_match = pattern_list_match(list, &subject);
    buffer_deinit(&name);
    return is_match;
}

static bool is_filtered_out(const struct named_function *named)
{
    bool included = !settings.include.count || selection_matches(&settings.include, named);
    bool excluded = settings.exclude.count && selection_matches(&settings.exclude, named);
    return !included || excluded;
}

enum policy selection_reconsider(uint64_t address)
{
    enum policy policy = policy_of(address);
    struct named_function named = naming_look_up(address);
    if (naming_is_skipped(&named))
        policy = POLICY_DROPPED;
    if (policy == POLICY_UNKNOWN)
        policy =
            settings_filter_functions() && is_filtered_out(&named) ? POLICY_DROPPED : POLICY_TIMED;
    if (!policy_set(address, policy))
        threads_fail("record", "a function", "out of memory");
    return policy;
}

enum policy selection_decide(uint64_t address)
{
    enum policy policy = policy_of(address);
    return policy == POLICY_UNKNOWN ? selection_reconsider(address) : policy;
}

void selection_report_unused(const char *setting, const struct pattern_list *list)
{
    struct buffer names = {0};
    size_t unused = 0;
    for (size_t i = 0; i < list->count; i++) {
        struct pattern pattern = pattern_list_at(list, i);
        if (!pattern.matched && ++unused <= PATTERNS_NAMED)
            text_append(&names, "%s'%.*s'", unused > 1 ? ", " : "", (int)pattern.text.bytes,
                        (const char *)pattern.text.data);
    }
    if (unused > PATTERNS_NAMED)
        text_append(&names, " and %zu more", unused - PATTERNS_NAMED);
    if (unused)
        message_post(TO_STDERR | TO_TRACE, "%s: no function that ran matches %s", setting,
                     text_of(&names));
    buffer_deinit(&names);
}

void selection_report_unused_patterns(void)
{
    selection_report_unused("TRACE_INCLUDE", &settings.include);
    selection_report_unused("TRACE_EXCLUDE", &settings.exclude);
}
