/* The runtime's settings, read once from the environment. Any thread may read them afterwards. */
#ifndef RUNTIME_STATE_SETTINGS_H
#define RUNTIME_STATE_SETTINGS_H

#include "core/pattern.h"

enum mode { MODE_EVENTS, MODE_OFF };
enum clock_choice { CHOOSE_AUTO, CHOOSE_OS, CHOOSE_TSC };
enum tiny_choice { TINY_TIME, TINY_COUNT, TINY_SKIP };
enum fence_choice { FENCE_AUTO, FENCE_NEVER, FENCE_ALWAYS };
enum patch_choice { PATCH_ON, PATCH_OFF };

struct settings {
    struct buffer starting_directory; /* ends with a slash */
    struct buffer out;                /* with its %p and %e */
    unsigned mode, clock, tiny, patch, fence;
    uint64_t tiny_ns;
    struct pattern_list include, exclude; /* matched by the writer alone */
    bool is_privileged;
};

extern struct settings settings;

/* Posts a message for each mistake, and keeps the default there. */
void settings_load(char **environment, bool is_privileged);

static inline bool settings_filter_functions(void)
{
    return settings.include.count || settings.exclude.count;
}

#endif
