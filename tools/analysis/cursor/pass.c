#include "tools/analysis/cursor/pass.h"

#include "core/base/arithmetic.h"
#include "tools/analysis/model/failure.h"
#include "tools/analysis/replay/open_calls.h"

bool pass_is_possible(const struct profile *profile, struct profile_error *error)
{
    return (profile->load_state && profile->load_state->keeps_traces) ||
           profile_fail(error, PROFILE_UNREADABLE, "the traces were not loaded for a second pass");
}

uint32_t pass_thread_index(const struct profile *profile, const struct loaded_trace *trace,
                           uint32_t id)
{
    const struct profile_process *process = &profile->processes[trace->process];
    uint32_t low = process->first_thread;
    for (uint32_t high = low + process->thread_count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (profile->threads[middle].id == id)
            return middle;
        if (profile->threads[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    /* One row may stand for all threads of a trace that ends as a summary. */
    return process->is_summary && process->thread_count == 1 ? process->first_thread : PROFILE_NONE;
}

bool pass_start(struct pass *pass, struct profile_error *error)
{
    struct loaded_trace *trace = pass->chunks.trace;
    pass->chunks.is_later_pass = true;
    if (!tally_init(&pass->tally))
        return profile_fail_for_memory(error, trace->file.name);
    if (!pass->digests && !loaded_trace_resume(trace, error))
        return false;
    pass->tally.forgets_paths = pass->chunks.timer != NULL;
    workers_init(&pass->workers, &pass->chunks, &pass->tally, pass->state->workers);
    pass->workers.reader.on_slice = pass->on_slice;
    pass->workers.reader.context = pass->context;
    pass->is_running = true;
    return true;
}

bool pass_step(struct pass *pass)
{
    if (pass->digests) {
        struct span digest = kept_digest_at(pass->digests, pass->next_digest++);
        pass->read_bytes += digest.bytes;
        return digest.bytes && workers_read_digest(&pass->workers, digest);
    }
    bool has_more = workers_step(&pass->workers);
    pass->read_bytes = pass->workers.read_bytes;
    return has_more;
}

void pass_show_progress(const struct pass *pass)
{
    const struct loaded_trace *trace = pass->chunks.trace;
    uint64_t bytes = pass->read_bytes;
    if (pass->digests)
        bytes = part_of(pass->state->total_bytes, bytes, pass->digests->bytes);
    load_state_show_progress(pass->state, PROGRESS_REREADING, trace, bytes);
}

/* Returns false if a step ran out of memory. */
static bool stop(struct pass *pass)
{
    bool has_memory = workers_finish(&pass->workers);
    loaded_trace_suspend(pass->chunks.trace);
    pass->is_running = false;
    return has_memory;
}

static bool stand_at_end(struct pass *pass, const struct replay_run *run)
{
    uint64_t end_ticks;
    struct trace_slice slice = {
        run->thread, trace_step_at(pass->chunks.steps, run->end_ticks, &end_ticks),
        .parts = &(struct slice_part){run->node, .stands = STANDS_AT_END}, .count = 1};
    return !pass->tally.tree.details[run->node].depth ||
           !filter_takes(pass->chunks.filter, run->thread, run->labels) ||
           pass->on_slice(pass->context, &slice);
}

/* The calls that are open at the end last on, and so make slices too. */
static bool end_with_slices(struct pass *pass)
{
    struct tally *tally = &pass->tally;
    struct digest_writer writer;
    struct digest_reader reader = {tally, pass->on_slice, .context = pass->context};
    uint64_t guessed_ticks;
    bool ok = digest_writer_init(&writer, tally, 0, tally->timer) &&
              digest_writer_begin(&writer, 0, pass->chunks.steps) &&
              open_calls_end(pass->chunks.trace, tally, &guessed_ticks) &&
              digest_read(&reader, buffer_span(&writer.digest));
    digest_reader_deinit(&reader);
    digest_writer_deinit(&writer);
    tally->slicer = NULL;
    tally->observer_context = NULL;
    for (size_t i = 0; ok && i < tally->threads.count; i++) {
        const struct thread_tally *thread = keyed_table_item(&tally->threads, i);
        ok = !thread->stands_in_window || stand_at_end(pass, &thread->last_run);
    }
    return ok;
}

bool pass_finish(struct pass *pass, struct profile_error *error)
{
    const struct loaded_trace *trace = pass->chunks.trace;
    if (!stop(pass))
        return profile_fail_for_memory(error, trace->file.name);
    if (pass->chunks.has_changed)
        return profile_fail(error, PROFILE_UNREADABLE,
                            "%s: the file is damaged, or changed while it was being read",
                            trace->file.name);
    uint64_t guessed_ticks;
    return (pass->chunks.steps ? end_with_slices(pass)
                               : open_calls_end(trace, &pass->tally, &guessed_ticks)) ||
           profile_fail_for_memory(error, trace->file.name);
}

void pass_deinit(struct pass *pass)
{
    if (pass->is_running)
        stop(pass);
    tally_deinit(&pass->tally);
    *pass = (struct pass){0};
}
