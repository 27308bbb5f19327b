#include "runtime/files/trace_file.h"

#include <string.h>

#include "core/base/array.h"
#include "core/base/path.h"
#include "runtime/files/earlier_runs.h"
#include "runtime/files/file_names.h"
#include "runtime/files/turn.h"
#include "runtime/platform/text.h"
#include "runtime/state/heap.h"
#include "runtime/state/messages.h"
#include "runtime/state/run.h"
#include "runtime/state/settings.h"

enum { TAKEN = 1, READER_PATIENCE_MS = 5000 };

/* A parent's writer takes up to a sweep to start the keeper. */
enum { KEEPER_PATIENCE_MS = 200, KEEPER_LOOK_MS = 10 };

/* A forked child keeps these. */
static struct buffer pattern;
static bool has_opened;

/* An old file is removed, not emptied, where possible: a reader that has it open keeps it whole,
 * other names and the target of a link stay as they are, and ext4 makes the closing of an emptied
 * file wait for the disk. */
static int replace(const char *path)
{
    struct os_file_info info;
    if (os_describe_path(path, false, &info) == 0 && info.is_link)
        return os_remove(path) == 0 ? os_open(path, OS_CREATE_NEW) : OS_ERROR_BUSY;
    int old = os_open(path, OS_OPEN_WRITE);
    if (old < 0)
        return info.is_regular ? OS_ERROR_BUSY : old;
    int result = OS_ERROR_BUSY;
    if (info.is_regular && os_try_lock(old, OS_LOCK_WRITER)) {
        if (os_remove(path) == 0)
            result = os_open(path, OS_CREATE_NEW);
        else if (info.names == 1 && os_reset_file(old) == 0)
            return old;
    }
    os_close(old);
    return result;
}

static int claim_regular(struct trace_file *file, bool may_replace)
{
    /* A part of the name could be the name of another file. */
    if (heap_has_failed())
        return OS_ERROR_NO_MEMORY;
    int descriptor = os_open(text_of(&file->path), OS_CREATE_NEW);
    if (os_error_is_name_taken(descriptor) && may_replace)
        descriptor = replace(text_of(&file->path));
    if (os_error_is_name_taken(descriptor) || descriptor == OS_ERROR_BUSY)
        return TAKEN;
    if (descriptor < 0)
        return descriptor;
    os_try_lock(descriptor, OS_LOCK_WRITER);
    file->descriptor = descriptor;
    file->is_regular = true;
    return 0;
}

static int claim_after_earlier_runs(struct trace_file *file, const char *plain_path)
{
    struct turn turn;
    int result = claim_regular(file, turn_begin(&turn, plain_path) &&
                                         earlier_runs_clear(plain_path, text_of(&file->path)));
    turn_end(&turn);
    return result;
}

/* The reader of a pipe may start a moment after the program does. */
static int claim_stream(struct trace_file *file, bool is_pipe)
{
    for (uint64_t end_ns = os_monotonic_ns() + READER_PATIENCE_MS * NS_PER_MS;;) {
        file->descriptor = os_open(text_of(&file->path), OS_OPEN_STREAM);
        if (!is_pipe || !os_error_is_no_reader(file->descriptor) || os_monotonic_ns() >= end_ns)
            break;
        os_sleep(NS_PER_MS);
    }
    if (file->descriptor < 0)
        return file->descriptor;
    if (!is_pipe || os_try_lock(file->descriptor, OS_LOCK_WRITER))
        return 0;
    os_close(file->descriptor);
    return TAKEN;
}

/* These links stand for the program's own descriptors, and are no files to be replaced. */
static bool names_descriptor(const char *path)
{
    static const char *const starts[] = {"/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (strncmp(path, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

/* Whoever starts a set-uid program could have planted the name, so that never opens an old file. */
static int claim_first_choice(struct trace_file *file, const char *plain_path, bool is_child)
{
    struct os_file_info info;
    if (!settings.is_privileged && os_describe_path(plain_path, true, &info) == 0 &&
        (info.is_stream || (info.is_regular && names_descriptor(plain_path)))) {
        bool takes_one_trace = info.is_pipe || info.is_regular;
        return is_child && takes_one_trace ? TAKEN : claim_stream(file, takes_one_trace);
    }
    bool names_pid = strchr(text_of(&pattern), *FILE_NAME_PID) != NULL;
    if (settings.job.rank && !names_pid) {
        struct buffer infix = {0};
        file->path.bytes = 0;
        file_name_with_infix(&file->path, plain_path,
                             text_append(&infix, RANK_INFIX "%zu", settings.job.rank));
        buffer_deinit(&infix);
    }
    if (is_child)
        return names_pid ? claim_regular(file, false) : TAKEN;
    return settings.is_privileged ? claim_regular(file, false)
                                  : claim_after_earlier_runs(file, plain_path);
}

static int claim(struct trace_file *file, bool is_child)
{
    struct buffer plain = {0}, first_choice = {0};
    const char *plain_path = file_name_with_pid(&plain, text_of(&pattern), file->process.pid);
    file->path.bytes = 0;
    text_append(&file->path, "%s", plain_path);
    int result =
        heap_has_failed() ? OS_ERROR_NO_MEMORY : claim_first_choice(file, plain_path, is_child);
    text_append(&first_choice, "%s", text_of(&file->path));
    bool is_first_choice = result == 0;
    for (uint64_t n = 0; result == TAKEN; n++) {
        file->path.bytes = 0;
        file_name_of_sibling(&file->path, text_of(&first_choice), file->process.pid, n);
        result = claim_regular(file, false);
    }
    if (!is_first_choice && !run_has_record() && !settings.is_privileged)
        run_use_record_at(text_of(&first_choice));
    if (heap_has_failed() && result)
        file->path.bytes = 0;
    buffer_deinit(&plain);
    buffer_deinit(&first_choice);
    return result;
}

/* Other ranks, and programs with another setting, want other files than the keeper's. */
static uint64_t keeper_key(void)
{
    return run_id() ^ settings.job.rank ^ chunk_hash(buffer_span(&settings.out));
}

static bool join_keeper(void)
{
    struct buffer keepers_pattern = {0};
    int first_trace = OS_ERROR_NO_DATA;
    for (int waited_ms = 0; first_trace < 0 && waited_ms <= KEEPER_PATIENCE_MS;
         waited_ms += KEEPER_LOOK_MS) {
        os_sleep(waited_ms ? KEEPER_LOOK_MS * NS_PER_MS : 0);
        first_trace = os_join_keeper(keeper_key(), file_name_allows, &keepers_pattern);
    }
    if (first_trace < 0)
        return false;
    buffer_deinit(&pattern);
    pattern = keepers_pattern;
    if (run_has_record())
        os_close(first_trace);
    else
        run_use_record(first_trace, "");
    return true;
}

int trace_file_open(struct trace_file *file)
{
    *file = (struct trace_file){.process = os_describe_process()};
    if (!has_opened)
        file_name_pattern(&pattern);
    int result = claim(file, has_opened);
    if (os_error_is_refusal(result) && !has_opened && run_is_inherited() &&
        !settings.is_privileged && !settings.is_attached && join_keeper())
        result = claim(file, true);
    if (result || settings_have_patterns())
        run_use_record_of_ancestor();
    has_opened = true;
    if (!result)
        os_announce_trace(text_of(&file->path));
    return result;
}

void trace_file_share_with_run(struct trace_file *file)
{
    if (file->is_regular && !run_has_record())
        run_use_record_at(text_of(&file->path));
    if (run_has_record())
        os_keep_folder(&(struct os_run_folder){text_of(&pattern), file_name_allows,
                                               run_record_path(), keeper_key(), file->process});
}

void trace_file_look_for_harm(struct trace_file *file)
{
    struct os_file_info info;
    if (!file->is_regular || file->is_harmed || os_describe_file(file->descriptor, &info) != 0)
        return;
    char magic[FILE_MAGIC_BYTES] = {0};
    bool is_emptied =
        info.bytes < sizeof magic || (os_read_at(file->descriptor, 0, magic, sizeof magic) == 0 &&
                                      memcmp(magic, FILE_MAGIC, sizeof magic) != 0);
    file->is_harmed = is_emptied || (info.names == 0 && !settings.program_manages_output);
    if (file->is_harmed)
        message_post(TO_BOTH, "%s was %s while the program ran, so the trace is lost",
                     text_of(&file->path), is_emptied ? "emptied or overwritten" : "deleted");
}

int trace_file_check_replaceable(const char *path)
{
    /* The program may have given up root a moment ago, and must not write with the writer's. */
    os_follow_program(true);
    struct os_file_info info;
    if (os_describe_path(path, true, &info) != 0)
        return 0;
    if (!info.is_regular)
        return OS_ERROR_NOT_A_FILE;
    int descriptor = os_open(path, OS_OPEN_READ);
    bool has_writer = descriptor >= 0 && os_is_locked(descriptor, OS_LOCK_WRITER);
    if (descriptor >= 0)
        os_close(descriptor);
    return has_writer ? OS_ERROR_BUSY : 0;
}

int trace_file_move(struct trace_file *file, const char *path)
{
    if (!file->is_regular)
        return OS_ERROR_NOT_A_FILE;
    if (file_name_leads_to(path, file->descriptor))
        return 0;
    int error = trace_file_check_replaceable(path);
    if (!error)
        error = os_rename(text_of(&file->path), path);
    if (!error) {
        file->path.bytes = 0;
        os_announce_trace(text_append(&file->path, "%s", path));
    }
    return error;
}

/* Nothing belongs beside a device. */
void trace_file_name_snapshot(struct trace_file *file, uint64_t n, struct buffer *path)
{
    const char *name = text_of(&file->path);
    if (!file->is_regular) {
        buffer_put(path, settings.starting_directory.data, settings.starting_directory.bytes);
        name = path_base_name(name);
    }
    text_append(path, "%.*s.%zu" SNAPSHOT_INFIX "%zu.trc", (int)path_stem_bytes(name), name,
                file->process.pid, n);
}
