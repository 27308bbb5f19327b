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
/* The same for amounts that are not bytes. */
void progress_update_share(struct progress *progress, uint64_t now_ns, const char *activity,
                           uint64_t done, uint64_t total);

/* Call this before rows are written to the descriptor in the midst of the work. If they go to a
 * terminal, the bar comes back only once no rows have come for a while. If they go to a pipe it
 * stays away, since the reader may be a pager on the same terminal. */
void progress_make_way(struct progress *progress, uint64_t now_ns, int descriptor);

void progress_erase(struct progress *progress);

#endif
