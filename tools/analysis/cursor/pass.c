#include "tools/analysis/cursor/pass.h"

#include "tools/analysis/model/failure.h"
#include "tools/analysis/replay/open_calls.h"

bool pass_is_possible(const struct profile *profile, struct profile_error *error)
{
    return (profile->load_state && profile->load_state->keeps_traces) ||
           profile_fail(error, PROFILE_UNREADABLE, "the traces were not loaded for a second pass");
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
