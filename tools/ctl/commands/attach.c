/* trace-ctl attach and trace-ctl detach: trace a running process that was not rebuilt. */
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/format/job.h"
#include "tools/analysis/base/append.h"
#include "tools/analysis/output/base/numbers.h"
#include "tools/console/messages.h"
#include "tools/ctl/attach/attach.h"
#include "tools/ctl/commands/display.h"
#include "tools/ctl/commands/hooking_options.h"
#include "tools/ctl/process/control.h"
#include "tools/ctl/process/family.h"
#include "tools/ctl/process/waiting.h"
#include "tools/platform/system.h"

#define SETTING_PREFIX "TRACE_"

/* If this tool is killed during --for, the process pauses by itself so long after the time. */
enum { GRACE_S = 5, LOOK_MS = 50 };

static void begin_job(struct attach_job *job, const struct arguments *arguments, pid_t pid)
{
    *job = (struct attach_job){.target.pid = pid, .timeout_ns = arguments->timeout_ns};
    snprintf(job->target.title, sizeof job->target.title, "process %d", pid);
}

static void print_notes(struct attach_job *job)
{
    for (char *line = strtok(job->notes, "\n"); line; line = strtok(NULL, "\n"))
        print_warning(line);
}

static bool has_ended(pid_t pid)
{
    struct proc_stat stat;
    return !proc_read_process(pid, &stat) || (stat.state == 'Z' && stat.thread_count <= 1);
}

static bool detach_one(const struct arguments *arguments, pid_t pid, bool may_end)
{
    struct attach_job job;
    begin_job(&job, arguments, pid);
    bool is_done = detach_process(&job);
    print_notes(&job);
    if (is_done)
        print_result("%s is detached: %s", job.target.title, job.trace_path);
    return is_done || (may_end && !attached_run_id(pid)) || print_problem(&job.target);
}

static bool is_among(const struct buffer *ids, pid_t pid)
{
    for (size_t i = 0; i < id_count(ids); i++)
        if (ids_in(ids)[i] == pid)
            return true;
    return false;
}

/* Gives each descendant a turn, also those that are forked meanwhile. `seen` has the processes that
 * have had theirs, and the first is their ancestor. Returns 0 after the last. */
static pid_t next_descendant(struct buffer *seen, struct buffer *family)
{
    for (int listing = 0; listing < 2 && !seen->failed; listing++) {
        for (size_t i = 0; i < id_count(family); i++) {
            pid_t pid = ids_in(family)[i];
            if (is_among(seen, pid))
                continue;
            buffer_put(seen, &pid, sizeof pid);
            return pid;
        }
        family->bytes = 0;
        if (!listing)
            family_list(ids_in(seen)[0], family);
    }
    return 0;
}

/* A forked child has its parent's hooks, so it is detached with its parent. `known` are processes
 * that may no longer be descendants. Returns how many were attached. */
static size_t detach_descendants(const struct arguments *arguments, pid_t pid, uint64_t run_id,
                                 struct buffer *known, bool *is_done)
{
    struct buffer seen = {0};
    size_t count = 0;
    buffer_put(&seen, &pid, sizeof pid);
    for (pid_t child; (child = next_descendant(&seen, known));) {
        uint64_t own_run_id = attached_run_id(child);
        if (!own_run_id || (own_run_id != run_id && !arguments->children))
            continue;
        count++;
        *is_done &= detach_one(arguments, child, true);
    }
    buffer_deinit(&seen);
    return count;
}

static bool detach(struct arguments *arguments, struct target *target)
{
    uint64_t run_id = attached_run_id(target->pid);
    bool is_own_turn = run_id || !arguments->children;
    bool is_done = !is_own_turn || detach_one(arguments, target->pid, false);
    struct buffer known = {0};
    if ((run_id || arguments->children) &&
        !detach_descendants(arguments, target->pid, run_id, &known, &is_done) && !is_own_turn)
        is_done = detach_one(arguments, target->pid, false);
    buffer_deinit(&known);
    return is_done;
}

/* The settings in this tool's environment apply too, unless an option takes their place. */
static bool gather_settings(struct arguments *arguments, struct buffer *settings)
{
    struct buffer options = {0};
    bool is_read = hooking_settings(arguments, &options);
    for (char **variable = environ; is_read && *variable; variable++) {
        size_t name_bytes = strcspn(*variable, "=") + 1;
        bool is_used = strncmp(*variable, SETTING_PREFIX, strlen(SETTING_PREFIX)) == 0;
        for (size_t at = 0; is_used && at < options.bytes;
             at += strlen((char *)options.data + at) + 1)
            is_used = strncmp((char *)options.data + at, *variable, name_bytes) != 0;
        if (is_used)
            buffer_put(settings, *variable, strlen(*variable) + 1);
    }
    buffer_put(settings, options.data, options.bytes);
    buffer_deinit(&options);
    return is_read && (!settings->failed || print_no_memory());
}

struct attachment {
    struct arguments *arguments;
    struct buffer output, settings;
    uint64_t run_id;
    struct buffer attached; /* of pid_t */
};

static void set_backstop(const struct attachment *attachment, pid_t pid)
{
    const struct arguments *arguments = attachment->arguments;
    struct target target;
    if (target_open_pid(&target, pid))
        control_send(&target,
                     &(struct order){LIVE_START,
                                     time_after(arguments->duration_ns, GRACE_S * NS_PER_S),
                                     .timeout_ns = arguments->timeout_ns});
    target_close(&target);
}

/* The runtime reads only the variables that it is handed. It gets a process's rank but not its job,
 * since each attachment is a run of its own, which replaces the last. */
static void pass_on_rank(pid_t pid, struct buffer *settings)
{
    struct buffer texts = {0}, list = {0};
    proc_put_environment(&texts, pid);
    for (char *text = (char *)texts.data; !texts.failed && text < (char *)texts.data + texts.bytes;
         text += strlen(text) + 1)
        buffer_put(&list, (const void *)&text, sizeof text);
    buffer_put(&list, (const void *)&(char *){NULL}, sizeof(char *));
    struct job job = list.failed ? (struct job){0} : job_of_environment((char **)(void *)list.data);
    if (job.has_rank)
        append_format(settings, "PMI_RANK=%" PRIu64 "%cPMI_SIZE=%" PRIu64 "%c", job.rank, 0,
                      job.rank_count, 0);
    settings->failed |= texts.failed || list.failed;
    buffer_deinit(&job.name);
    buffer_deinit(&list);
    buffer_deinit(&texts);
}

static bool attach_one(struct attachment *attachment, pid_t pid)
{
    struct attach_job job;
    begin_job(&job, attachment->arguments, pid);
    job.output = (const char *)attachment->output.data;
    size_t common_bytes = attachment->settings.bytes;
    pass_on_rank(pid, &attachment->settings);
    if (attachment->settings.failed)
        return print_no_memory();
    job.settings = buffer_span(&attachment->settings);
    job.run_id = attachment->run_id;
    bool is_done = attach_process(&job);
    attachment->settings.bytes = common_bytes;
    print_notes(&job);
    if (!is_done)
        return (attachment->attached.bytes && has_ended(pid)) || print_problem(&job.target);
    if (job.is_inherited)
        return true;
    if (job.adds_to_trace)
        print_warning("the process records a trace of its own, which gets the new hooks' calls; "
                      "only --module, --hot and --no-library-calls apply");
    attachment->run_id = attachment->run_id ? attachment->run_id : job.run_id;
    buffer_put(&attachment->attached, &pid, sizeof pid);
    print_result("%s is attached, with hooks in %s function%s after a stop of %s: %s",
                 job.target.title, number_count(job.hooked_functions).text,
                 job.hooked_functions == 1 ? "" : "s", number_duration(job.longest_stop_ns).text,
                 job.trace_path);
    if (attachment->arguments->duration_ns && !job.adds_to_trace)
        set_backstop(attachment, pid);
    return true;
}

/* A descendant that cannot be hooked, such as a static helper, is named but fails nothing. */
static void attach_descendants(struct attachment *attachment, pid_t pid)
{
    struct buffer family = {0};
    family_list(pid, &family);
    for (size_t i = 1; i < id_count(&family) && !system_was_interrupted(); i++)
        attach_one(attachment, ids_in(&family)[i]);
    buffer_deinit(&family);
}

static bool is_any_alive(const struct buffer *ids)
{
    for (size_t i = 0; i < id_count(ids); i++)
        if (!has_ended(ids_in(ids)[i]))
            return true;
    return false;
}

static bool wait_and_detach(struct attachment *attachment, pid_t pid)
{
    const struct arguments *arguments = attachment->arguments;
    bool is_done = flush_standard_output();
    uint64_t end_ns = time_after(now_ns(), arguments->duration_ns);
    for (uint64_t now = now_ns();
         now < end_ns && !system_was_interrupted() && is_any_alive(&attachment->attached);
         now = now_ns())
        sleep_until(end_ns - now < LOOK_MS * NS_PER_MS ? end_ns : now + LOOK_MS * NS_PER_MS);
    if (has_ended(pid))
        print_result("process %d has ended, and its trace with it", pid);
    else if (attached_run_id(pid))
        is_done &= detach_one(arguments, pid, true);
    detach_descendants(arguments, pid, attachment->run_id, &attachment->attached, &is_done);
    return is_done;
}

static bool attach(struct arguments *arguments, struct target *target)
{
    struct attachment attachment = {.arguments = arguments};
    system_catch_interruptions();
    bool is_done = hooking_output(arguments, &attachment.output) &&
                   gather_settings(arguments, &attachment.settings) &&
                   attach_one(&attachment, target->pid);
    if (is_done && arguments->children)
        attach_descendants(&attachment, target->pid);
    if (is_done && arguments->duration_ns)
        is_done = wait_and_detach(&attachment, target->pid);
    buffer_deinit(&attachment.output);
    buffer_deinit(&attachment.settings);
    buffer_deinit(&attachment.attached);
    return is_done;
}

static const struct option ATTACH_OPTIONS[] = {
    {OPTION_FOR, .help = "wait this long, and then detach"},
    {OPTION_CHILDREN},
    HOOKING_OPTIONS,
    {OPTION_TIMEOUT},
    {0},
};

const struct command COMMAND_ATTACH = {
    .name = "attach",
    .help = "trace a running process that was not rebuilt",
    .options = ATTACH_OPTIONS,
    .output = OUTPUT_TRACE,
    .has_target = true,
    .needs_no_runtime = true,
    .run = attach,
};

static const struct option DETACH_OPTIONS[] = {
    {OPTION_CHILDREN},
    {OPTION_TIMEOUT},
    {0},
};

const struct command COMMAND_DETACH = {
    .name = "detach",
    .help = "take the hooks out again, and complete the trace",
    .options = DETACH_OPTIONS,
    .has_target = true,
    .needs_no_runtime = true,
    .run = detach,
};
