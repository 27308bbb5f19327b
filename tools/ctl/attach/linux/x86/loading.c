#include "tools/ctl/attach/linux/x86/loading.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/base/path.h"
#include "tools/analysis/base/append.h"
#include "tools/analysis/base/regular_file.h"
#include "tools/ctl/attach/linux/staging.h"
#include "tools/ctl/attach/linux/x86/errand.h"
#include "tools/ctl/process/linux/procfs.h"
#include "tools/ctl/process/linux/traceable.h"
#include "tools/ctl/process/waiting.h"

#define RUNTIME_NAME "libtrace.so.1"
#define PROGRAM_NAME "program"

/* How long a process that has only just started gets for loading its C library. */
enum { STARTING_MS = 1000 };

struct loading {
    struct borrower borrower;
    struct remote *remote;
    struct attach_block *block;
    char folder[PATH_MAX]; /* of the runtime, for us */
    int runtime;
    char program_copy[PATH_MAX + sizeof PROGRAM_NAME];     /* as the process sees it, or empty */
    char complaint[sizeof((struct errand *)0)->complaint]; /* the loader's first */
    bool has_failed;                                       /* the job has its problem */
};

static bool find_library(struct borrower *borrower)
{
    for (uint64_t end_ns = now_ns() + STARTING_MS * NS_PER_MS; now_ns() < end_ns;) {
        c_library_deinit(&borrower->library);
        if (c_library_find(&borrower->library, borrower->remote))
            return true;
        sleep_until(now_ns() + NS_PER_MS);
        remote_list_modules(borrower->remote);
    }
    return remote_fail(borrower->remote, "has not loaded glibc, which the runtime needs");
}

static bool call(struct loading *loading, const char *name, struct errand *errand)
{
    errand->function =
        remote_export_of(loading->remote, loading->borrower.library.module, name).address;
    if (!errand->function || loading->has_failed)
        return false;
    loading->has_failed = !errand_run(&loading->borrower, errand);
    return !loading->has_failed;
}

/* The runtime's symbols are made global so that it hears of the libraries that are loaded later.
 * They come last in every search, and so take the place of none. */
static bool open_runtime(struct loading *loading, const char *folder, const char *name)
{
    char path[PATH_MAX + sizeof ATTACH_PATH_MARK + NAME_MAX];
    int bytes = snprintf(path, sizeof path, "%s" ATTACH_PATH_MARK "%s", folder, name);
    struct errand errand = {.text = {path, (size_t)bytes + 1},
                            .arguments[1] = RTLD_NOW | RTLD_GLOBAL | RTLD_NODELETE,
                            .explainer = remote_export(loading->remote, "dlerror").address};
    if (!call(loading, "dlopen", &errand))
        return false;
    if (!errand.result && !loading->complaint[0])
        memcpy(loading->complaint, errand.complaint, sizeof loading->complaint);
    return errand.result != 0;
}

static bool has_proc(const struct remote *remote)
{
    return access(proc_path(remote->task, "root/proc/1").text, F_OK) == 0;
}

/* This needs no file system that may be written and run from, but it needs /proc. */
static bool open_from_memory(struct loading *loading)
{
    struct errand create = {.text = {RUNTIME_NAME, sizeof RUNTIME_NAME},
                            .arguments[1] = MFD_CLOEXEC};
    if (!has_proc(loading->remote) || !call(loading, "memfd_create", &create) ||
        (int)create.result < 0)
        return false;
    char number[16];
    snprintf(number, sizeof number, "%d", (int)create.result);
    int copy = open(proc_path(loading->remote->task, "fd/%s", number).text, O_WRONLY | O_CLOEXEC);
    bool is_copied = copy >= 0 && staging_copy(loading->runtime, copy);
    if (copy >= 0)
        close(copy);
    bool is_open = is_copied && open_runtime(loading, "/proc/thread-self/fd", number);
    call(loading, "close", &(struct errand){.arguments[0] = create.result});
    return is_open;
}

static bool open_from_copy(struct loading *loading)
{
    struct staging staging;
    bool is_open = false;
    for (size_t place = 0; !is_open && !loading->has_failed &&
                           staging_create(&staging, loading->remote->task, &place);) {
        is_open = staging_add(&staging, loading->runtime, RUNTIME_NAME) &&
                  open_runtime(loading, staging.path, RUNTIME_NAME);
        unlinkat(staging.folder, RUNTIME_NAME, 0);
        staging_close(&staging);
    }
    return is_open;
}

static bool load_runtime(struct loading *loading)
{
    struct remote *remote = loading->remote;
    char path[PATH_MAX + sizeof RUNTIME_NAME];
    if (!remote_export_of(remote, loading->borrower.library.module, "dlopen").address)
        return remote_fail(remote, "has a glibc older than 2.34, which cannot load the runtime "
                                   "later; start it with `trace-ctl run`");
    if (!traceable_find_runtime(loading->folder))
        return remote_fail(remote, "needs " RUNTIME_NAME ", which is not installed with this tool");
    snprintf(path, sizeof path, "%s/" RUNTIME_NAME, loading->folder);
    loading->runtime = regular_file_open(path);
    bool is_open = (staging_sees_same(remote->task, path) &&
                    open_runtime(loading, loading->folder, RUNTIME_NAME)) ||
                   open_from_memory(loading) || open_from_copy(loading);
    close(loading->runtime);
    if (loading->has_failed)
        return false;
    if (!is_open)
        return remote_fail(remote, "cannot load the runtime: %s",
                           loading->complaint[0]
                               ? loading->complaint
                               : "it has no folder into which that could be copied");
    remote_list_modules(remote);
    return orders_find_block(remote, loading->block) && find_library(&loading->borrower) &&
           (remote->block || remote_fail(remote, "has the runtime of another version"));
}

/* False without has_failed if the runtime could not open the trace. */
static bool start_with_output(struct loading *loading, const char *output)
{
    struct remote *remote = loading->remote;
    struct buffer settings = {0};
    buffer_put(&settings, remote->job->settings.data, remote->job->settings.bytes);
    append_format(&settings, "TRACE_OUT=%s%c%c", output, 0, 0);
    remote_write(remote, BLOCK_FIELD(remote, program_copy), loading->program_copy,
                 strnlen(loading->program_copy, ATTACH_TEXT_BYTES - 1) + 1);
    struct remote_symbol room = remote_export(remote, ATTACH_SETTINGS_NAME);
    struct errand errand = {remote_export(remote, ATTACH_FUNCTION_NAME).address,
                            .arguments = {room.address, remote->job->run_id}};
    if (settings.failed || settings.bytes > room.bytes ||
        !remote_write(remote, room.address, settings.data, settings.bytes))
        loading->has_failed = !remote_fail(remote, "has no room for so many patterns");
    else
        loading->has_failed =
            !errand_run(&loading->borrower, &errand) || !orders_read_block(remote, loading->block);
    buffer_deinit(&settings);
    return !loading->has_failed && errand.result;
}

/* Gives the folder of a value for TRACE_OUT. */
static void folder_of(const char *output, char folder[PATH_MAX])
{
    size_t bytes = 0;
    for (const char *at = output; at < path_base_name(output) && bytes + 1 < PATH_MAX; at++) {
        at += at[0] == '%' && at[1] == '%';
        folder[bytes++] = *at;
    }
    folder[bytes] = '\0';
}

/* The process has no way to see the run's other traces, so its name has to be its own. */
static bool start_staged(struct loading *loading, const char *folder)
{
    struct remote *remote = loading->remote;
    const char *name = path_base_name(remote->job->output), *dot = strrchr(name + 1, '.');
    int stem_bytes = (int)(dot ? (size_t)(dot - name) : strlen(name));
    struct staging staging;
    bool is_started = false;
    for (size_t place = 0;
         !is_started && !loading->has_failed && staging_create(&staging, remote->task, &place);) {
        struct buffer text = {0};
        append_format(&text, "%s/%.*s", staging.path, stem_bytes, name);
        if (remote->job->run_id)
            append_format(&text, ".%d", remote->pid);
        append(&text, name + stem_bytes);
        is_started = start_with_output(loading, terminated(&text));
        if (is_started) {
            text.bytes = 0;
            append_format(&text, "%.*s", (int)strcspn(name, ".%"), name);
            staging_send_courier(&staging, folder, terminated(&text));
            remote_write(remote, BLOCK_FIELD(remote, destination), folder, strlen(folder) + 1);
        }
        buffer_deinit(&text);
        staging_close(&staging);
    }
    return is_started;
}

static bool start_runtime(struct loading *loading)
{
    struct remote *remote = loading->remote;
    const char *output = remote->job->output;
    char folder[PATH_MAX], reason[ATTACH_TEXT_BYTES] = "it has no folder that it may write";
    folder_of(output, folder);
    /* The thread that waits for the old trace to be removed need not wait for its blocks to go. */
    int old_trace = regular_file_open(output);
    bool is_seen = staging_sees_same(remote->task, folder) || access(folder, F_OK) != 0;
    bool is_started = is_seen && start_with_output(loading, output);
    if (old_trace >= 0)
        close(old_trace);
    if (is_seen && !is_started)
        snprintf(reason, sizeof reason, "%.*s", (int)strcspn(loading->block->messages, "\n"),
                 loading->block->messages);
    if (!is_started && !loading->has_failed && access(folder, W_OK) == 0 &&
        (!is_seen || !remote->status.is_ours))
        is_started = start_staged(loading, folder);
    else if (!is_seen)
        snprintf(reason, sizeof reason, "cannot write in %.1000s: %s", folder, strerror(errno));
    return is_started || (!loading->has_failed && remote_fail(remote, "cannot record: %s", reason));
}

/* The runtime maps the program's file as it starts, and finds that through /proc. */
static bool start_without_proc(struct loading *loading)
{
    struct staging staging;
    if (!staging_create(&staging, loading->remote->task, &(size_t){0}))
        return start_runtime(loading);
    int program = regular_file_open(proc_path(loading->remote->task, "exe").text);
    if (program >= 0 && staging_add(&staging, program, PROGRAM_NAME))
        snprintf(loading->program_copy, sizeof loading->program_copy, "%s/" PROGRAM_NAME,
                 staging.path);
    if (program >= 0)
        close(program);
    bool is_started = start_runtime(loading);
    unlinkat(staging.folder, PROGRAM_NAME, 0);
    staging_close(&staging);
    return is_started;
}

static void finish(struct borrower *borrower)
{
    borrower_let_go(borrower);
    c_library_deinit(&borrower->library);
}

bool loading_start_runtime(struct remote *remote, struct attach_block *block)
{
    struct loading loading = {.borrower.remote = remote, .remote = remote, .block = block};
    bool is_started = find_library(&loading.borrower) &&
                      (remote->block || load_runtime(&loading)) &&
                      (has_proc(remote) ? start_runtime(&loading) : start_without_proc(&loading));
    finish(&loading.borrower);
    remote->writer = proc_find_writer(remote->pid);
    return is_started;
}

bool loading_release_runtime(struct remote *remote)
{
    struct borrower borrower = {.remote = remote};
    bool is_released =
        find_library(&borrower) &&
        errand_run(&borrower, &(struct errand){
                                  .function = remote_export(remote, ATTACH_FUNCTION_NAME).address});
    finish(&borrower);
    return is_released;
}
