#include "tools/console/terminal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/arithmetic.h"
#include "tools/analysis/output/base/numbers.h"
#include "tools/platform/system.h"

enum {
    DEFAULT_COLUMNS = 80,
    DEFAULT_TABLE_ROWS = 40,
    LEAST_TABLE_ROWS = 10,
    LINES_AROUND_TABLE = 10, /* the command, the heading, the notes below and the next prompt */
    PROGRESS_DELAY_NS = 700000000,
    PROGRESS_INTERVAL_NS = 100000000,
    PROGRESS_COLUMNS = 52,
    BAR_COLUMNS = 20,
};

static bool wants_plain_text(void)
{
    const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return (no_color && no_color[0]) || (terminal && strcmp(terminal, "dumb") == 0);
}

struct screen screen_of(int descriptor)
{
    struct screen screen = {.table_rows = DEFAULT_TABLE_ROWS};
    if (!isatty(descriptor))
        return screen;
    struct system_terminal terminal = system_terminal_of(descriptor);
    screen.style.color = terminal.takes_escapes && !wants_plain_text();
    screen.style.unicode = screen.style.color && terminal.takes_unicode;
    screen.style.columns = DEFAULT_COLUMNS;
    if (terminal.columns && terminal.rows) {
        screen.style.columns = terminal.columns;
        screen.table_rows = terminal.rows > LEAST_TABLE_ROWS + LINES_AROUND_TABLE
                                ? terminal.rows - LINES_AROUND_TABLE
                                : LEAST_TABLE_ROWS;
    }
    return screen;
}

/* A line that wraps could not be overwritten. */
void progress_init(struct progress *progress, int descriptor, uint64_t now_ns)
{
    size_t columns = screen_of(descriptor).style.columns;
    *progress = (struct progress){columns ? descriptor : -1,
                                  columns > PROGRESS_COLUMNS ? PROGRESS_COLUMNS : (int)columns - 1,
                                  now_ns + PROGRESS_DELAY_NS, false};
}

/* The previous line is overwritten with spaces, and not with escape codes, so that this works on
 * any terminal. */
static void draw(struct progress *progress, uint64_t now_ns, const char *activity, uint64_t done,
                 uint64_t total, bool are_bytes)
{
    if (progress->descriptor < 0 || now_ns < progress->next_ns)
        return;
    char line[96], bar[BAR_COLUMNS + 1] = {0};
    memset(bar, '.', BAR_COLUMNS);
    memset(bar, '#', part_of(BAR_COLUMNS, done, total));
    if (total)
        snprintf(line, sizeof line, "%s [%s] %s%s%s", activity, bar, number_share(done, total).text,
                 are_bytes ? " of " : "", are_bytes ? number_size(total).text : "");
    else
        snprintf(line, sizeof line, "%s %s", activity, number_size(done).text);
    dprintf(progress->descriptor, "\r%-*.*s", progress->columns, progress->columns, line);
    progress->next_ns = now_ns + PROGRESS_INTERVAL_NS;
    progress->shown = true;
}

void progress_update(struct progress *progress, uint64_t now_ns, const char *activity,
                     uint64_t read_bytes, uint64_t total_bytes)
{
    draw(progress, now_ns, activity, read_bytes, total_bytes, true);
}

void progress_update_share(struct progress *progress, uint64_t now_ns, const char *activity,
                           uint64_t done, uint64_t total)
{
    draw(progress, now_ns, activity, done, total, false);
}

void progress_make_way(struct progress *progress, uint64_t now_ns, int descriptor)
{
    struct stat status;
    bool is_terminal = isatty(descriptor);
    if (!is_terminal && fstat(descriptor, &status) == 0 &&
        (S_ISREG(status.st_mode) || S_ISCHR(status.st_mode)))
        return;
    progress_erase(progress);
    progress->next_ns = is_terminal ? now_ns + PROGRESS_DELAY_NS : UINT64_MAX;
}

void progress_erase(struct progress *progress)
{
    if (progress->shown)
        dprintf(progress->descriptor, "\r%*s\r", progress->columns, "");
    progress->shown = false;
}
