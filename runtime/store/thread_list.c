#include "runtime/store/thread_list.h"

#include "core/base/cursor.h"
#include "runtime/state/clock.h"
#include "runtime/state/hook_mode.h"

struct thread_record thread_list_record_of(const struct thread *thread)
{
    const struct live_thread *live = thread->live;
    struct span given = span_text_at((struct span){live->given_name, sizeof live->given_name}, 0);
    struct span name =
        given.bytes ? given : span_text_at((struct span){live->name, sizeof live->name}, 0);
    const struct accounted_time *time = &thread->accounted;
    return (struct thread_record){
        .id = live->id,
        .os_id = live->os_id,
        .flags = live->flags,
        .cpu_ns = time->cpu_ns > live->cpu_ns ? time->cpu_ns : live->cpu_ns,
        .repairs = live->repairs,
        .stray_exits = live->stray_exits,
        .switches = live->switches,
        .guesses = live->guesses,
        .name = name,
        .read_ticks = time->recorded.ticks,
        .accounted_ns = recorded_time_ns(&time->recorded),
        .pooled_ns = tracing_was_never_paused() ? time->pooled_ns : 0,
    };
}

struct idle_stretch thread_list_time_quiet(const struct thread *thread)
{
    const struct encoder_stream *stream = &thread->writer.stream;
    uint64_t now_ticks = clock_ticks();
    if (thread->status != THREAD_RUNNING || !stream->depth || thread->writer.is_absent ||
        now_ticks < stream->ticks + LONG_GAP_TICKS ||
        live_cursor(thread->live->state) != stream->position)
        return (struct idle_stretch){0};
    uint64_t cpu_ns = os_thread_cpu_ns(thread->live->os_id);
    if (!cpu_ns || live_cursor(thread->live->state) != stream->position)
        return (struct idle_stretch){0};
    return (struct idle_stretch){
        .wait_ticks = thread_waited_ticks(thread, now_ticks, cpu_ns, now_ticks - stream->ticks),
        .until_ticks = now_ticks};
}

static struct wait_parts divide_quiet(struct thread *thread, struct idle_stretch quiet)
{
    if (!quiet.wait_ticks)
        return (struct wait_parts){0};
    uint32_t depth = live_depth(thread->live->state);
    const struct live_frame *frames = thread->stack.frames;
    uint64_t gap_ticks = quiet.until_ticks - thread->writer.stream.ticks;
    return wait_kinds_divide_open(
        &thread->wait_kinds, &thread->writer.seen_switches, thread->live->os_id,
        (struct waiting_gap){frames[depth].function, gap_ticks - quiet.wait_ticks,
                             quiet.wait_ticks});
}

struct idle_stretch thread_list_measure_quiet(struct thread *thread)
{
    struct idle_stretch quiet = thread_list_time_quiet(thread);
    quiet.wait_parts = divide_quiet(thread, quiet);
    return quiet;
}

static uint16_t live_share(uint64_t part, uint64_t whole)
{
    return (uint16_t)(1 + (part * LIVE_SHARE_PARTS + whole / 2) / whole);
}

void thread_list_note_quiet_threads(void)
{
    for (struct thread *thread = threads_first(); thread; thread = thread->next) {
        struct idle_stretch quiet = thread_list_time_quiet(thread);
        if (!quiet.until_ticks)
            continue;
        struct live_thread *live = thread->live;
        uint64_t gap_ticks = quiet.until_ticks - thread->writer.stream.ticks;
        uint32_t share = live_share(quiet.wait_ticks, gap_ticks);
        /* Storing the same values again would make the system write the page to disk again. */
        if (live->quiet_cursor != thread->writer.stream.position || live->quiet_share != share) {
            struct wait_parts parts = divide_quiet(thread, quiet);
            live->quiet_preempted_share = parts.blocked || parts.preempted
                                              ? live_share(parts.preempted, quiet.wait_ticks)
                                              : 0;
            live->quiet_share = share;
            live->quiet_cursor = thread->writer.stream.position;
        }
    }
}

static void put_records(struct metadata *metadata, const struct open_chunk *chunk,
                        struct chunk_writer *chunks)
{
    struct buffer records = {0};
    for (struct thread *thread = threads_first(); thread; thread = thread->next) {
        if (thread->status == THREAD_FREE)
            continue;
        struct thread_record record = thread_list_record_of(thread);
        record_write(&records, CHUNK_THREADS, &record);
    }
    if (chunk->pool.id)
        record_write(&records, CHUNK_THREADS, &chunk->pool);
    metadata_put_buffer(metadata, chunks, CHUNK_THREADS, &records);
    buffer_deinit(&records);
}

void thread_list_put(struct metadata *metadata, struct open_chunk *chunk,
                     struct chunk_writer *chunks, enum thread_list_scope scope)
{
    put_records(metadata, chunk, chunks);
    for (struct thread *thread = threads_first(); thread; thread = thread->next) {
        if (thread->status == THREAD_FREE || !thread->writer.stream.ticks)
            continue;
        struct encoder_stream copy = thread->writer.stream;
        copy.depth = thread->writer.is_absent ? 0 : copy.depth;
        copy.horizon_ticks = 0;
        struct idle_stretch idle = scope == THREAD_LIST_UNTIL_NOW
                                       ? thread_list_measure_quiet(thread)
                                       : (struct idle_stretch){0};
        chunks->out.failed |= encoder_add_idle(chunk->encoder, &copy, idle) != ENCODER_OK;
        if (encoder_is_full(chunk->encoder))
            open_chunk_put_events(chunk, chunks, true);
    }
    open_chunk_put_events(chunk, chunks, true);
}
