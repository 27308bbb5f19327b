#include "tools/analysis/replay/ending.h"

#include "core/base/arithmetic.h"

#include <inttypes.h>
#include <string.h>

struct evidence {
    const struct trace_file *file;
    const struct tally *tally;
    const struct recovery *recovery;
    uint64_t unread_events; /* written, but in chunks that are lost */
    uint64_t gap_events;    /* never written */
    uint64_t malformed_chunks;
};

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static bool warn_of_damage(struct profile *profile, const struct evidence *evidence)
{
    const char *name = evidence->file->name;
    const struct scanner_damage *damage = &evidence->file->scanner.damage;
    bool ok = true;
    if (damage->file_header)
        ok &= profile_warn(profile, "%s: the file header is damaged; read as format version %d",
                           name, FORMAT_VERSION);
    if (damage->read_error)
        ok &= profile_warn(profile, "%s: reading stopped early: %s", name,
                           strerror(damage->read_error));
    if (damage->second_trace)
        ok &= profile_warn(profile, "%s: a second trace follows in this file, and was not read",
                           name);
    if (damage->missing_chunks)
        ok &= profile_warn(profile, "%s: damaged: %" PRIu64 " chunk%s missing or corrupt", name,
                           damage->missing_chunks, damage->missing_chunks == 1 ? " is" : "s are");
    else if (damage->unsound_bytes && !damage->file_header && !damage->second_trace)
        ok &= profile_warn(profile, "%s: damaged: skipped %" PRIu64 " corrupt byte%s", name,
                           damage->unsound_bytes, plural(damage->unsound_bytes));
    if (damage->repeated_chunks)
        ok &=
            profile_warn(profile, "%s: damaged: skipped %" PRIu64 " repeated or misplaced chunk%s",
                         name, damage->repeated_chunks, plural(damage->repeated_chunks));
    if (evidence->malformed_chunks)
        ok &= profile_warn(profile,
                           "%s: damaged: part or all of %" PRIu64 " malformed chunk%s is missing",
                           name, evidence->malformed_chunks, plural(evidence->malformed_chunks));
    if (evidence->unread_events)
        ok &= profile_warn(profile,
                           "%s: %" PRIu64
                           " entries and exits are missing, so counts and times are too low",
                           name, evidence->unread_events);
    if (evidence->gap_events)
        ok &= profile_warn(profile,
                           "%s: %" PRIu64
                           " entries and exits were dropped while recording, so counts are too low",
                           name, evidence->gap_events);
    if (!evidence->file->catalog.has_process && !evidence->file->combined.processes.bytes)
        ok &= profile_warn(profile, "%s: the description of the process is missing", name);
    return ok;
}

static bool warn_of_ending(struct profile *profile, const struct evidence *evidence,
                           enum profile_ending ended)
{
    const char *name = evidence->file->name;
    const struct recovery *recovery = evidence->recovery;
    uint64_t detached = recovery->detached_threads;
    if (trace_file_has_end(evidence->file))
        return true;
    if (trace_file_stops_at_summary(evidence->file))
        return profile_warn(profile,
                            "%s: only the events before it went on as a summary were read, and "
                            "some threads may lack their last moments before that",
                            name);
    if (ended == ENDED_RUNNING)
        return profile_warn(
            profile, "%s: the process is still running, so the trace is incomplete%s", name,
            !recovery->found || recovery->is_damaged || recovery->is_partial || detached
                ? "; its latest events are left out"
                : "");
    if (ended == ENDED_UNKNOWN)
        return profile_warn(
            profile,
            "%s: the trace is cut short after %" PRIu64
            " bytes and %s%s, so all later events are missing",
            name, evidence->file->scanner.read_bytes - evidence->file->scanner.trailing_bytes,
            recovery->unusable ? "its live file " : "has no live file",
            recovery->unusable ? recovery->unusable : "");
    bool ok = true;
    if (recovery->is_partial)
        ok &= profile_warn(profile,
                           "%s: the live file could not hold all of the process's state, so its "
                           "last events may be missing",
                           name);
    if (recovery->is_damaged)
        ok &= profile_warn(
            profile, "%s: the live file is damaged, so the last events may be missing or wrong",
            name);
    if (detached)
        ok &= profile_warn(
            profile,
            "%s: the trace stops short of its live file, so the last events of %" PRIu64
            " thread%s are missing",
            name, detached, plural(detached));
    else if (recovery->is_ahead)
        ok &= profile_warn(
            profile, "%s: the trace stops short of its live file, so its end is missing", name);
    return ok;
}

static bool warn_of_history(struct profile *profile, const struct loaded_trace *trace)
{
    const struct catalog *catalog = &trace->file.catalog;
    const struct excerpt_record *excerpt = &catalog->excerpt;
    if (!excerpt->from_ticks && !excerpt->earlier_events)
        return true;
    uint64_t end_ns = catalog_ns_until(catalog, trace->ending.end_ticks);
    uint64_t from_ns = catalog_ns_until(catalog, excerpt->from_ticks);
    return profile_warn(profile,
                        "%s: the ring holds the last %.3f s of %.3f s; %" PRIu64
                        " earlier entries and exits were overwritten",
                        trace->file.name, (double)less(end_ns, from_ns) / 1e9, (double)end_ns / 1e9,
                        excerpt->earlier_events);
}

static void judge(struct ending *ending, const struct evidence *evidence)
{
    const struct recovery *recovery = evidence->recovery;
    const struct scanner *scanner = &evidence->file->scanner;
    const struct scanner_damage *damage = &scanner->damage;
    /* If the last chunk was only partly written, its slots are still in the ring buffer and can be
     * recovered. Those of a chunk that was damaged later need not be there. */
    bool is_recovered =
        ending->ended == ENDED_ABRUPT && !recovery->is_partial && !recovery->is_damaged &&
        !recovery->detached_threads && !recovery->is_ahead && !damage->read_error &&
        scanner->trailing_bytes == damage->torn_bytes && evidence->tally->malformed_chunks == 0;
    const struct excerpt_record *excerpt = &evidence->file->catalog.excerpt;
    ending->lost_events = evidence->unread_events + evidence->gap_events + excerpt->earlier_events;
    ending->lost_events_known = (trace_file_has_end(evidence->file) || is_recovered) &&
                                !damage->second_trace && !evidence->file->catalog.run_has_failed;
    ending->complete = ending->lost_events_known && ending->lost_events == 0 &&
                       !excerpt->from_ticks && damage->missing_chunks == 0 &&
                       evidence->malformed_chunks == 0;
    ending->after_losses = greatest(evidence->tally->after_last_malformed,
                                    evidence->unread_events ? damage->after_last_hole : 0);
}

void ending_find_end(struct loaded_trace *trace, uint64_t last_ticks)
{
    const struct trace_file *file = &trace->file;
    const struct recovery *recovery = &trace->recovery;
    struct ending *ending = &trace->ending;
    if (trace_file_has_end(file)) {
        ending->ended =
            file->catalog.excerpt.flags & EXCERPT_OF_RUNNING ? ENDED_RUNNING : ENDED_EXIT;
        ending->end_ticks = file->catalog.end_ticks;
    } else {
        ending->ended = recovery->found ? ENDED_ABRUPT : ENDED_UNKNOWN;
        if (file->had_writer || recovery->has_writer)
            ending->ended = ENDED_RUNNING;
        ending->end_ticks = greatest(recovery->alive_ticks, file->catalog.last_clock.ticks);
    }
    ending->end_ticks = greatest(ending->end_ticks, last_ticks);
}

bool ending_settle(struct loaded_trace *trace, const struct tally *tally, uint64_t events,
                   struct profile *profile)
{
    const struct trace_file *file = &trace->file;
    struct ending *ending = &trace->ending;
    ending->events = events + file->totals.process.events;
    ending->dropped_events = file->totals.process.gap_events;
    ending->gaps = file->totals.process.gaps;
    for (size_t i = 0; i < tally->threads.count; i++) {
        const struct thread_tally *thread = keyed_table_item(&tally->threads, i);
        ending->dropped_events += thread->totals.gap_events;
        ending->gaps += thread->totals.gaps;
    }
    uint64_t accounted = ending->events + file->catalog.excerpt.earlier_events;
    uint64_t written = greatest(file->events_written, tally->events_written);
    struct evidence evidence = {
        .file = file,
        .tally = tally,
        .recovery = &trace->recovery,
        .unread_events = less(written, accounted),
        .gap_events = ending->dropped_events,
        .malformed_chunks = file->malformed_chunks + tally->malformed_chunks,
    };
    judge(ending, &evidence);
    return warn_of_damage(profile, &evidence) && warn_of_history(profile, trace) &&
           warn_of_ending(profile, &evidence, ending->ended);
}
