#include "tools/analysis/replay/open_calls.h"

/* If a later run of the thread may be lost, its frames may have returned long before the end. */
static bool is_last_run_known(const struct loaded_trace *trace, const struct thread_tally *thread)
{
    if (trace_file_has_end(&trace->file) || trace_file_stops_at_summary(&trace->file))
        return thread->last_chunk >= trace->ending.after_losses;
    const struct recovered_thread *recovered =
        keyed_table_find(&trace->recovery.threads, KEY_OF_ID(thread->last_run.thread));
    return recovered && recovered->is_whole;
}

static uint64_t share_of(uint64_t ticks, uint32_t share)
{
    return (uint64_t)((__uint128_t)ticks * (share - 1) / LIVE_SHARE_PARTS);
}

static bool is_extended(const struct loaded_trace *trace, const struct tally *tally,
                        const struct thread_tally *thread)
{
    const struct replay_run *run = &thread->last_run;
    return tally->tree.details[run->node].depth && run->end_ticks < trace->ending.end_ticks &&
           run->end_ticks < tally->selection.to_ticks &&
           !trace_file_has_ended_thread(&trace->file, run->thread, thread->last_chunk) &&
           is_last_run_known(trace, thread);
}

static bool extend(const struct loaded_trace *trace, struct tally *tally, struct encoder *encoder,
                   const struct thread_tally *thread, uint64_t *guessed_ticks)
{
    const struct replay_run *run = &thread->last_run;
    const struct recovered_thread *recovered =
        keyed_table_find(&trace->recovery.threads, KEY_OF_ID(run->thread));
    uint32_t share = recovered ? recovered->quiet_share : 0;
    struct idle_stretch idle = {.until_ticks = trace->ending.end_ticks};
    if (share)
        idle.wait_ticks = share_of(idle.until_ticks - run->end_ticks, share);
    if (share && recovered->quiet_preempted_share) {
        uint64_t preempted = share_of(idle.wait_ticks, recovered->quiet_preempted_share);
        idle.wait_parts = (struct wait_parts){idle.wait_ticks - preempted, preempted, 0};
    }
    uint64_t earlier_ticks = thread->totals.ticks;
    struct encoder_stream stream = {0};
    bool ok = tally_resume_stream(tally, run, &stream) &&
              encoder_add_idle(encoder, &stream, idle) == ENCODER_OK;
    encoder_stream_deinit(&stream);
    if (!ok)
        return false;
    struct event_block block = encoder_last_run(encoder, (struct hook_costs){0});
    tally->chunk_number = thread->last_chunk;
    ok = tally_add_block(tally, &block);
    encoder_drop_last_run(encoder);
    *guessed_ticks += share ? 0 : thread->totals.ticks - earlier_ticks;
    return ok;
}

bool open_calls_end(const struct loaded_trace *trace, struct tally *tally, uint64_t *guessed_ticks)
{
    struct encoder *encoder = NULL;
    bool ok = true;
    *guessed_ticks = 0;
    for (size_t i = 0; ok && i < tally->threads.count; i++) {
        const struct thread_tally *thread = keyed_table_item(&tally->threads, i);
        if (is_extended(trace, tally, thread)) {
            encoder = encoder ? encoder : encoder_create(NULL, NULL);
            ok = encoder && extend(trace, tally, encoder, thread, guessed_ticks);
        }
        const struct replay_run *run = &thread->last_run;
        ok = ok &&
             (!tally->timer || call_timer_end_thread(tally->timer, run->thread, run->end_ticks));
    }
    encoder_destroy(encoder);
    return ok && (!tally->timer || call_timer_end_all(tally->timer));
}
