#include "runtime/files/turn.h"

#include "core/base/path.h"
#include "runtime/files/earlier_runs.h"
#include "runtime/files/file_names.h"
#include "runtime/platform/text.h"
#include "runtime/state/heap.h"
#include "runtime/state/settings.h"

/* A process that is stopped or killed in its turn holds up the others for a while only. */
enum { PATIENCE_MS = 5000, LONGEST_JOB_PATIENCE_MS = 120000, LONGEST_PAUSE_MS = 32 };

/* The turn goes by a lock, which ends with the process that holds it. */
static int take(const char *path, enum os_open_mode mode)
{
    int file = os_open(path, mode);
    if (mode == OS_CREATE_NEW && os_error_is_name_taken(file))
        return OS_ERROR_BUSY;
    if (file < 0 || (os_try_lock(file, OS_LOCK_WRITER) && file_name_leads_to(path, file)))
        return file;
    os_close(file);
    return OS_ERROR_BUSY;
}

static int await_lock(const char *path)
{
    for (uint64_t end_ns = os_monotonic_ns() + PATIENCE_MS * NS_PER_MS;; os_sleep(NS_PER_MS)) {
        int file = take(path, OS_OPEN_OR_CREATE);
        if (file != OS_ERROR_BUSY || os_monotonic_ns() >= end_ns)
            return file;
    }
}

static uint64_t changed_ns_of_folder(const char *path)
{
    struct buffer folder = {0};
    struct os_file_info info = {0};
    os_describe_path(text_append(&folder, "%.*s.", (int)(path_base_name(path) - path), path), true,
                     &info);
    buffer_deinit(&folder);
    return info.changed_ns;
}

/* On some shared file systems a lock does not reach other hosts, so among ranks the turn goes to
 * the one that creates the file. Removing thousands of old traces takes long there, so the others
 * wait while the folder keeps changing. */
static bool await_job(struct turn *turn, const char *plain_path)
{
    const char *path = text_of(&turn->path);
    uint64_t start_ns = os_monotonic_ns(), quiet_since_ns = start_ns, changed_ns = 0;
    for (uint64_t pause_ms = 1; !earlier_runs_gave_way(plain_path);
         pause_ms += pause_ms < LONGEST_PAUSE_MS ? pause_ms : 0) {
        turn->file = take(path, OS_CREATE_NEW);
        uint64_t now_ns = os_monotonic_ns();
        struct os_file_info info;
        if (turn->file != OS_ERROR_BUSY ||
            now_ns - start_ns >= LONGEST_JOB_PATIENCE_MS * NS_PER_MS ||
            (os_describe_path(path, false, &info) == 0 && (info.bytes || !info.is_regular)))
            return true;
        uint64_t earlier_ns = changed_ns;
        changed_ns = changed_ns_of_folder(path);
        if (changed_ns != earlier_ns)
            quiet_since_ns = now_ns;
        else if (now_ns - quiet_since_ns >= PATIENCE_MS * NS_PER_MS && os_remove(path) != 0)
            return true;
        os_sleep(pause_ms * NS_PER_MS);
    }
    return false;
}

bool turn_begin(struct turn *turn, const char *plain_path)
{
    *turn = (struct turn){.file = OS_ERROR_NO_MEMORY};
    text_append(&turn->path, "%s.lock", plain_path);
    if (heap_has_failed())
        return true;
    if (settings.job.name.bytes)
        return await_job(turn, plain_path);
    turn->file = await_lock(text_of(&turn->path));
    return true;
}

void turn_end(struct turn *turn)
{
    struct os_file_info info;
    if (turn->file >= 0 && os_describe_file(turn->file, &info) == 0 && info.bytes == 0)
        os_remove(text_of(&turn->path));
    if (turn->file >= 0)
        os_close(turn->file);
    buffer_deinit(&turn->path);
}
