#include "runtime/attach/attachment.h"

#include <string.h>

#include "runtime/attach/fresh_start.h"
#include "runtime/attach/open_frames.h"
#include "runtime/hooks/lifecycle/shared.h"
#include "runtime/stack/fibers.h"
#include "runtime/state/settings.h"
#include "runtime/writer/finish.h"
#include "runtime/writer/snapshot.h"

static struct buffer list_variables(const char *variables)
{
    struct buffer list = {0};
    for (const char *variable = variables; *variable; variable += strlen(variable) + 1)
        buffer_put(&list, (const void *)&variable, sizeof variable);
    buffer_put(&list, (const void *)&(const char *){NULL}, sizeof(const char *));
    return list;
}

const char *attachment_objection(const char *variables)
{
    if (lifecycle.phase == PHASE_OFF || this_process.recording_state != RECORDING_ON)
        return "its trace has ended, and a runtime that the program uses cannot begin another";
    if (lifecycle_is_configured() && settings_hook_modules())
        return "it has hooks already, from `trace-ctl run` or its own settings";
    if (lifecycle.phase == PHASE_RECORDING && settings.mode == MODE_OFF)
        return "it has TRACE_MODE=off, and uses the runtime for captures";
    for (; lifecycle.phase == PHASE_RECORDING && *variables; variables += strlen(variables) + 1)
        if (span_starts_with(span_of_text(variables), "TRACE_VALUES=") ||
            span_starts_with(span_of_text(variables), "TRACE_WATCH="))
            return "its own trace has begun without values; start it with TRACE_VALUES or "
                   "TRACE_WATCH";
    return NULL;
}

bool attachment_begin(const char *variables, uint64_t run_id)
{
    if (!fresh_start_prepare())
        return false;
    uint64_t signals = os_block_signals();
    struct buffer environment = list_variables(variables);
    fibers_find_open_frames_by(open_frames_walk);
    threads_expect_prepared(true);
    bool is_begun = !environment.failed && lifecycle_attach((char **)environment.data, run_id);
    buffer_deinit(&environment);
    os_restore_signals(signals);
    return is_begun;
}

void attachment_add_hooks(const char *variables)
{
    uint64_t signals = os_block_signals();
    struct buffer environment = list_variables(variables);
    if (!environment.failed)
        settings_start_hooking((char **)environment.data);
    buffer_deinit(&environment);
    modules_scan(0);
    os_restore_signals(signals);
}

void attachment_end_trace(struct writer *writer)
{
    snapshot_if_triggered(writer);
    finish_trace(writer, 0);
}

void attachment_release(void)
{
    fresh_start();
}
