/* The runtime's settings, which are read once from the environment. Any thread may read them
 * afterwards. A new setting is a field here and a row of the table in settings.c. */
#ifndef RUNTIME_STATE_SETTINGS_H
#define RUNTIME_STATE_SETTINGS_H

#include "core/format/job.h"
#include "core/names/pattern.h"
#include "runtime/platform/host.h"
#include "runtime/platform/os.h"

enum mode { MODE_EVENTS, MODE_SUMMARY, MODE_FLIGHT_RECORDER, MODE_OFF };
enum pause_choice { START_RECORDING, START_PAUSED, START_DORMANT };
enum backlog_choice { BACKLOG_WAIT, BACKLOG_DROP };
enum clock_choice { CHOOSE_AUTO, CHOOSE_OS, CHOOSE_TSC };
enum tiny_choice { TINY_AUTO, TINY_TIME, TINY_COUNT, TINY_SKIP };
enum fence_choice { FENCE_AUTO, FENCE_NEVER, FENCE_ALWAYS };
enum patch_choice { PATCH_ON, PATCH_OFF };

struct trigger {
    struct pattern_list patterns;
    uint64_t ns;
    bool is_for_running; /* waiting does not count toward `ns` */
};

struct value_rule {
    struct pattern_list patterns;
    struct buffer wish; /* as signature.h describes */
};

struct settings {
    struct buffer starting_directory; /* ends with a slash */
    struct buffer out;                /* TRACE_OUT, with %p and %e not yet replaced */
    unsigned mode, clock, tiny, patch, fence, paused, backlog;
    uint64_t tiny_ns, trigger_interval_ns;
    uint64_t max_bytes; /* 0 for no limit */
    uint64_t flight_recorder_bytes, max_paths;
    struct buffer triggers; /* matched by the writer alone */
    struct os_cpu_set writer_cpus;
    bool pins_writer;
    struct pattern_list include, exclude; /* matched by the writer alone */
    unsigned hooks_program, library_calls;
    struct pattern_list modules; /* matched by the writer alone */
    struct buffer hot;           /* of the uint64_t keys that hot_functions.h describes */
    struct buffer value_rules;   /* matched by the writer alone */
    unsigned watch;              /* RECORDS_ bits */
    bool is_privileged;
    bool is_attached; /* they come from trace-ctl attach, which also prints the messages */
    bool program_manages_output; /* the program has named the trace, and may delete it */

    struct job job;
};

extern struct settings settings;

/* A setting with a bad value keeps its default, and the user gets a message. */
void settings_load(const struct host_facts *facts);

/* For an attach to a process that records already. The first takes only the settings that choose
 * code to hook. The second forgets those, on the writer. */
void settings_start_hooking(char **variables);
void settings_stop_hooking(void);

static inline bool settings_filter_functions(void)
{
    return settings.include.count || settings.exclude.count;
}

static inline bool settings_have_patterns(void)
{
    return settings_filter_functions() || settings.triggers.bytes || settings.modules.count ||
           settings.value_rules.bytes;
}

static inline bool settings_hook_modules(void)
{
    return settings.hooks_program || settings.library_calls || settings.modules.count ||
           settings.value_rules.bytes || settings.watch;
}

static inline bool settings_drop_functions(void)
{
    return settings_filter_functions() || settings.tiny == TINY_SKIP;
}

static inline bool settings_count_functions(void)
{
    return settings.tiny == TINY_AUTO || settings.tiny == TINY_COUNT;
}

static inline bool settings_are_dormant(void)
{
    return settings.paused == START_DORMANT && settings.mode != MODE_OFF;
}

#endif
