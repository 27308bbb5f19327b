/* trace-ctl list: shows this user's traced processes. For root it shows everyone's. */
#include <inttypes.h>
#include <unistd.h>

#include "tools/analysis/output/base/escape.h"
#include "tools/analysis/output/base/numbers.h"
#include "tools/console/messages.h"
#include "tools/console/terminal.h"
#include "tools/ctl/commands/display.h"
#include "tools/ctl/commands/options.h"

#define TABLE_COLUMNS "%7s  %-8s  %-7s  %-9s  %7s  %9s  "

/* One line of the list. Text is NULL if it is unknown. If the process could not be opened, `mode`
 * is NULL and `problem` says why. */
struct entry {
    pid_t pid;
    const char *user, *command, *mode, *state, *trace, *problem;
    uint64_t threads, trace_bytes;
};

static void put_json_text(struct buffer *out, const char *key, const char *text)
{
    append_format(out, ", \"%s\": ", key);
    if (text)
        escape_for_json(out, text);
    else
        append(out, "null");
}

static void put_json_row(struct buffer *out, const struct entry *entry)
{
    append_format(out, "%s\n  {\"pid\": %d", out->bytes ? "," : "", entry->pid);
    put_json_text(out, "user", entry->user);
    put_json_text(out, "command", entry->command);
    put_json_text(out, "mode", entry->mode);
    put_json_text(out, "state", entry->state);
    append_format(out, ", \"threads\": %" PRIu64, entry->threads);
    put_json_text(out, "trace", entry->trace);
    if (entry->trace)
        append_format(out, ", \"trace_bytes\": %" PRIu64, entry->trace_bytes);
    else
        put_json_text(out, "trace_bytes", NULL);
    put_json_text(out, "problem", entry->problem);
    append(out, "}");
}

static void put_table_row(struct buffer *out, const struct entry *entry)
{
    struct buffer line = {0};
    char pid[16];
    snprintf(pid, sizeof pid, "%d", entry->pid);
    append_format(&line, TABLE_COLUMNS "%s  %s", pid, entry->user, entry->mode ? entry->mode : "-",
                  entry->state ? entry->state : "-", number_count(entry->threads).text,
                  entry->trace ? number_size(entry->trace_bytes).text : "-",
                  entry->trace ? entry->trace : "-", entry->command);
    struct buffer escaped = {0};
    escape_for_terminal(&escaped, terminated(&line));
    size_t columns = screen_of(STDOUT_FILENO).style.columns;
    size_t least_columns = line.bytes - strlen(entry->command) + LIVE_NAME_BYTES;
    const char *text = terminated(&escaped);
    size_t bytes = strlen(text);
    if (columns && bytes > columns && bytes > least_columns) {
        bytes = columns > least_columns ? columns : least_columns;
        while (bytes && (text[bytes] & 0xc0) == 0x80)
            bytes--;
    }
    buffer_put(out, text, bytes);
    append(out, "\n");
    out->failed |= line.failed || escaped.failed;
    buffer_deinit(&line);
    buffer_deinit(&escaped);
}

static uint64_t count_threads(pid_t pid)
{
    struct buffer threads = {0};
    proc_list_threads(pid, &threads);
    uint64_t count = id_count(&threads);
    buffer_deinit(&threads);
    return count ? count - 1 : 0; /* the runtime's writer thread does not count */
}

static void put_process(struct buffer *out, const struct proc_status *status, bool is_json)
{
    char pid[16];
    snprintf(pid, sizeof pid, "%d", status->pid);
    struct target target;
    bool is_open = target_open(&target, pid);
    struct buffer user = {0}, command = {0};
    proc_put_user(&user, status->pid);
    proc_put_command(&command, status->pid, target.writer);
    struct entry entry = {
        .pid = status->pid,
        .user = terminated(&user),
        .command = terminated(&command),
        .mode = is_open ? target_mode_name(&target) : NULL,
        .state = is_open ? target_state_name(&target) : NULL,
        .trace = target.trace_path[0] ? target.trace_path : NULL,
        .problem = is_open ? NULL : target.problem,
        .threads = count_threads(status->pid),
        .trace_bytes = (uint64_t)target.trace.status.st_size,
    };
    if (target_is_stopped(&target))
        entry.state = "stopped";
    if (target.writer && entry.threads)
        (is_json ? put_json_row : put_table_row)(out, &entry);
    if (target.writer && entry.threads && !is_json && entry.problem)
        print_warning(entry.problem);
    out->failed |= user.failed || command.failed;
    buffer_deinit(&user);
    buffer_deinit(&command);
    target_close(&target);
}

static void print_rows(struct buffer *rows, bool is_json)
{
    if (is_json)
        printf("{\"format\": 1, \"rows\": [%s]}\n", terminated(rows));
    else if (rows->bytes)
        printf(TABLE_COLUMNS "trace and command\n%s", "pid", "user", "mode", "state", "threads",
               "size", terminated(rows));
    else
        puts("No traced process is running.");
}

static bool run(struct arguments *arguments, struct target *unused)
{
    (void)unused;
    const struct format *format = arguments->request.format;
    if (format != &CTL_FORMAT_TABLE && format != &FORMAT_JSON)
        return print_error("list takes --format table or json, not %s", format->name);
    struct buffer pids = {0}, rows = {0};
    int error = proc_list_processes(&pids);
    bool sees_all = proc_is_privileged();
    for (size_t i = 0; i < id_count(&pids); i++) {
        struct proc_status status;
        if (proc_read_status(ids_in(&pids)[i], &status) && (sees_all || status.is_ours) &&
            proc_find_writer(status.pid))
            put_process(&rows, &status, format == &FORMAT_JSON);
    }
    bool ok = (!error || print_error("cannot list the processes: %s", strerror(error))) &&
              (!rows.failed || print_no_memory());
    if (ok)
        print_rows(&rows, format == &FORMAT_JSON);
    buffer_deinit(&pids);
    buffer_deinit(&rows);
    return ok;
}

static const struct option OPTIONS[] = {
    {OPTION_FORMAT, .help = "table or json"},
    {0},
};

const struct command COMMAND_LIST = {
    .name = "list",
    .help = "the traced processes of this user",
    .options = OPTIONS,
    .run = run,
};
