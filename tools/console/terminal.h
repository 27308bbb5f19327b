/* Handles what depends on whether a person is watching: the style and length of tables, and the
 * progress bar. For the main thread of either tool. */
#ifndef TOOLS_CONSOLE_TERMINAL_H
#define TOOLS_CONSOLE_TERMINAL_H

#include "tools/analysis/output/base/format.h"

struct screen {
    struct style style;
    size_t table_rows; /* how many rows of a table fit on the screen */
};

/* Returns a plain style if the descriptor is not a terminal, or is -1. */
struct screen screen_of(int descriptor);

struct progress {
    int descriptor; /* -1 if there is no terminal to show progress on */
    int columns;
    uint64_t next_ns;
    bool shown;
};

/* No progress is shown until the work has taken a while. The times may come from any monotonic
 * clock. */
void progress_init(struct progress *progress, int descriptor, uint64_t now_ns);
void progress_update(struct progress *progress, uint64_t now_ns, const char *activity,
                     uint64_t read_bytes, uint64_t total_bytes);
void progress_erase(struct progress *progress);

#endif
