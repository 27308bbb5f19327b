/* The functions of trace.h that the writer carries out: starting, stopping, snapshots and moving
 * the trace. The time that the caller waits is a stall. */
#include <trace/trace.h>

#include "runtime/hooks/lifecycle/lifecycle.h"
#include "runtime/platform/text.h"
#include "runtime/record/thread_mode.h"
#include "runtime/state/mailbox.h"
#include "runtime/state/this_process.h"
#include "runtime/store/store.h"
#include "runtime/writer/pausing.h"
#include "runtime/writer/snapshot.h"
#include "runtime/writer/writer.h"

struct file_request {
    request_function *carry_out;
    const char *path;
    struct buffer absolute_path;
    int error;
};

static void start_on_writer(struct writer *writer, void *has_started)
{
    *(bool *)has_started = pausing_start(writer, 0);
}

static bool start(struct recording *recording, uint64_t unused)
{
    (void)unused;
    bool has_started = false;
    recording_mark(recording);
    mailbox_call((struct request){start_on_writer, &has_started, true});
    if (has_started)
        recording->ticks = recording->last_ticks = tracing.start_ticks;
    recording->owes_stamp = true;
    return thread_mode_follow(recording);
}

static void stop_on_writer(struct writer *writer, void *unused)
{
    (void)unused;
    pausing_stop(writer);
}

static bool stop(struct recording *recording, uint64_t unused)
{
    (void)unused;
    if (this_thread.record->holds || this_process.global_holds)
        recording_mark(recording);
    else
        thread_mode_leave(recording);
    mailbox_call((struct request){stop_on_writer, NULL, true});
    recording->owes_stamp = true;
    return thread_mode_follow(recording);
}

void trace_start(void)
{
    if (lifecycle_prepare_thread(0))
        recording_between(start, 0);
}

void trace_stop(void)
{
    if (lifecycle_prepare_thread(0))
        recording_between(stop, 0);
}

static void snapshot_on_writer(struct writer *writer, void *argument)
{
    static const char reason[] = "the program asked for it";
    struct file_request *request = argument;
    uint64_t number;
    request->error = request->path
                         ? snapshot_write(writer, text_of(&request->absolute_path), reason)
                         : snapshot_write_numbered(writer, reason, &number);
}

static void move_on_writer(struct writer *writer, void *argument)
{
    struct file_request *request = argument;
    request->error = request->path ? store_move(&writer->store, text_of(&request->absolute_path))
                                   : OS_ERROR_INVALID;
}

/* The path is made absolute here, since the writer has a working directory of its own. */
static bool send(struct recording *recording, uint64_t argument)
{
    struct file_request *request = (struct file_request *)argument;
    recording_mark(recording);
    if (request->path)
        os_absolute_path(span_of_text(request->path), &request->absolute_path);
    mailbox_call((struct request){request->carry_out, request, true});
    buffer_deinit(&request->absolute_path);
    recording->owes_stamp = true;
    return true;
}

static int ask_about_file(request_function *carry_out, const char *path)
{
    struct file_request request = {carry_out, path, .error = OS_ERROR_NO_DATA};
    if (path && !*path)
        return -OS_ERROR_INVALID;
    if (lifecycle_prepare_thread(0))
        recording_between(send, (uintptr_t)&request);
    return -request.error;
}

int trace_snapshot(const char *path)
{
    return ask_about_file(snapshot_on_writer, path);
}

int trace_move_output(const char *path)
{
    return ask_about_file(move_on_writer, path);
}
