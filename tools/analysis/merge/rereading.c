#include "tools/analysis/merge/rereading.h"

#include "tools/analysis/model/failure.h"
#include "tools/analysis/replay/open_calls.h"
#include "tools/analysis/replay/workers.h"

bool rereading_is_possible(const struct profile *profile, struct profile_error *error)
{
    return (profile->origin && profile->origin->is_walkable) ||
           profile_fail(error, PROFILE_UNREADABLE, "the traces were not loaded for a second pass");
}

bool rereading_run(struct source *source, const struct filter *filter, struct call_timer *timer,
                   struct tally *tally, struct profile_error *error)
{
    if (!source_wake(source, error))
        return false;
    struct feed feed = {source, filter, timer, .is_rereading = true};
    uint64_t guessed_ticks;
    bool has_memory =
        workers_replay(&feed, tally, &(struct profile_options){0}, (struct reading_progress){0}) &&
        (feed.has_changed || open_calls_end(source, tally, &guessed_ticks));
    source_rest(source);
    if (!has_memory)
        return profile_fail_for_memory(error, source->file.name);
    return !feed.has_changed ||
           profile_fail(error, PROFILE_UNREADABLE, "%s: the file changed while it was being read",
                        source->file.name);
}
