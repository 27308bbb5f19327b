#include "runtime/api/holds.h"

#include "runtime/hooks/lifecycle/lifecycle.h"
#include "runtime/record/recording.h"
#include "runtime/state/mailbox.h"
#include "runtime/state/this_process.h"
#include "runtime/writer/pausing.h"

/* Runs on the writer. */
static void change_holds(struct writer *writer, void *step)
{
    if (*(const int *)step > 0 || this_process.global_holds)
        this_process.global_holds += (uint32_t) * (const int *)step;
    pausing_follow_holds(writer);
}

static void tell_writer(int step)
{
    mailbox_run(change_holds, &step);
}

bool hold_take(bool all_threads)
{
    this_thread.needs_record = true;
    bool has_record = lifecycle_prepare_thread(0) && this_process.recording_state == RECORDING_ON;
    this_thread.needs_record = false;
    if (!has_record)
        return false;
    if (all_threads) {
        tell_writer(1);
    } else {
        this_thread.record->holds++;
        this_process.thread_holds++;
        tracing.was_held = true;
        if (tracing.is_patched_out)
            tell_writer(0);
    }
    if (this_thread.is_detached || this_thread.armings != tracing.armings)
        recording_between(NULL, 0);
    return true;
}

void hold_release_thread(struct thread *thread)
{
    uint32_t holds = thread->holds;
    while (holds && !atomic_compare_exchange_weak(&thread->holds, &holds, holds - 1))
        continue;
    this_process.thread_holds -= holds != 0;
}

void hold_release(bool all_threads)
{
    this_thread.needs_record = all_threads;
    bool has_record = lifecycle_prepare_thread(0);
    this_thread.needs_record = false;
    if (has_record && all_threads)
        tell_writer(-1);
    else if (has_record)
        hold_release_thread(this_thread.record);
}
