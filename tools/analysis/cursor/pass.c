#include "tools/analysis/cursor/pass.h"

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

bool pass_init(struct pass *pass, struct loaded_trace *trace, const struct filter *filter,
               struct call_timer *timer, struct profile_error *error)
{
    *pass = (struct pass){.chunks = {trace, filter, timer, .is_later_pass = true}};
    if (!tally_init(&pass->tally))
        return profile_fail_for_memory(error, trace->file.name);
    if (!loaded_trace_resume(trace, error))
        return false;
    pass->tally.forgets_paths = timer != NULL;
    workers_init(&pass->workers, &pass->chunks, &pass->tally, 0);
    pass->is_running = true;
    return true;
}

void pass_use_slicer(struct pass *pass, struct replay_slicer *slicer, replay_listener *on_run)
{
    pass->tally.slicer = slicer;
    pass->tally.observer = on_run;
    pass->tally.observer_context = slicer;
    pass->tally.forgets_paths = true;
    workers_init(&pass->workers, &pass->chunks, &pass->tally, 1);
    pass->workers.budget_nodes /= 2; /* the slicer's owner keeps something for each node too */
}

bool pass_step(struct pass *pass)
{
    return workers_step(&pass->workers);
}

/* Returns false if a step ran out of memory. */
static bool stop(struct pass *pass)
{
    bool has_memory = workers_finish(&pass->workers);
    loaded_trace_suspend(pass->chunks.trace);
    pass->is_running = false;
    return has_memory;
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
    return open_calls_end(trace, &pass->tally, &guessed_ticks) ||
           profile_fail_for_memory(error, trace->file.name);
}

void pass_deinit(struct pass *pass)
{
    if (pass->is_running)
        stop(pass);
    tally_deinit(&pass->tally);
    *pass = (struct pass){0};
}
