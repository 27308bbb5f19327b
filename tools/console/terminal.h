/* What depends on whether a person is watching: the style of tables, and progress. For cli/. */
#ifndef TOOLS_CONSOLE_TERMINAL_H
#define TOOLS_CONSOLE_TERMINAL_H

#include "tools/analysis/output/base/format.h"

struct screen {
    struct style style;
    size_t table_rows; /* a screenful */
};

/* For anything but a terminal, also -1, the style is plain. */
struct screen screen_of(int descriptor);

struct progress {
    int descriptor; /* -1 when it is no terminal */
    uint64_t next_ns;
    bool shown;
};

/* Nothing shows until the work has taken a while. Times are those of any monotonic clock. */
void progress_init(struct progress *progress, int descriptor, uint64_t now_ns);
void progress_update(struct progress *progress, uint64_t now_ns, uint64_t read_bytes,
                     uint64_t total_bytes);
void progress_erase(struct progress *progress);

#endif
