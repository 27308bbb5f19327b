#include "tools/analyze/reader/ending.h"

#include <inttypes.h>
#include <string.h>

#include "core/live.h"
#include "tools/analyze/reader/recovery.h"

struct evidence {
    const struct trace_file *file;
    const struct tally *tally;
    struct recovery recovery;
    uint64_t unread_events; /* written, but in chunks that are lost */
    uint64_t gap_events;    /* never written */
    uint64_t malformed_chunks;
};

static uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static bool has_exited(const struct trace_file *file)
{
    const struct scanner *scanner = &file->scanner;
    return file->last_chunk_is_end && !scanner->damage.read_error && scanner->trailing_bytes == 0;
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
    if (!evidence->file->catalog.has_process)
        ok &= profile_warn(profile, "%s: the description of the process is missing", name);
    return ok;
}

static bool warn_of_ending(struct profile *profile, const struct evidence *evidence,
                           enum profile_ending ended)
{
    const char *name = evidence->file->name;
    const struct recovery *recovery = &evidence->recovery;
    uint64_t detached = recovery->detached_threads;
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
        ok &= profile_warn(profile,
                           "%s: the live file is damaged, so the last events may be missing", name);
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

static bool is_last_run_known(const struct evidence *evidence, const struct thread_tally *thread,
                              enum profile_ending ended)
{
    if (ended != ENDED_EXIT)
        return thread->is_recovered;
    uint64_t after_losses = evidence->tally->after_last_malformed;
    if (evidence->unread_events)
        after_losses = larger(after_losses, evidence->file->scanner.damage.after_last_hole);
    return thread->last_chunk >= after_losses;
}

/* If a later run of the thread may be lost, its frames may have returned long before the end. */
static void extend_open_calls(const struct evidence *evidence, struct ending *ending,
                              struct tally *tally)
{
    for (size_t i = 0; i < tally->threads.count; i++) {
        struct thread_tally *thread = keyed_table_item(&tally->threads, i);
        const struct replay_run *run = &thread->last_run;
        struct path_node *top = &tally->tree.nodes[run->node];
        const struct thread_record *record =
            keyed_table_find(&evidence->file->catalog.threads, KEY_OF_ID(run->thread));
        if (tally->tree.details[run->node].outermost_timed != PATH_EMPTY &&
            !(record && record->flags & THREAD_ENDED) && run->end_ticks < ending->end_ticks &&
            is_last_run_known(evidence, thread, ending->ended)) {
            uint64_t ticks = ending->end_ticks - run->end_ticks;
            top->ticks += ticks;
            thread->totals.ticks += ticks;
            if (thread->quiet_share == 0) {
                ending->extended_ticks += ticks;
                continue;
            }
            uint64_t waited =
                (uint64_t)((__uint128_t)ticks * (thread->quiet_share - 1) / LIVE_SHARE_PARTS);
            tally->tree.details[run->node].wait_ticks += waited;
            thread->totals.wait_ticks += waited;
        }
    }
}

static void judge(struct ending *ending, const struct evidence *evidence)
{
    const struct recovery *recovery = &evidence->recovery;
    const struct scanner *scanner = &evidence->file->scanner;
    const struct scanner_damage *damage = &scanner->damage;
    /* The slots of a torn chunk are still in the ring, but those of a corrupt one need not be. */
    bool is_recovered =
        ending->ended == ENDED_ABRUPT && !recovery->is_partial && !recovery->is_damaged &&
        !recovery->detached_threads && !recovery->is_ahead && !damage->read_error &&
        scanner->trailing_bytes == damage->torn_bytes && evidence->tally->malformed_chunks == 0;
    ending->lost_events = evidence->unread_events + evidence->gap_events;
    ending->lost_events_known =
        (ending->ended == ENDED_EXIT || is_recovered) && !damage->second_trace;
    ending->complete = ending->lost_events_known && ending->lost_events == 0 &&
                       damage->missing_chunks == 0 && evidence->malformed_chunks == 0;
    ending->recovered_events = recovery->events;
}

bool ending_settle(struct ending *ending, struct trace_file *file, struct tally *tally,
                   bool had_writer, struct profile *profile)
{
    struct evidence evidence = {.file = file, .tally = tally};
    *ending = (struct ending){.ended = ENDED_EXIT, .end_ticks = file->catalog.end_ticks};
    if (!has_exited(file)) {
        if (!recovery_run(&evidence.recovery, file, tally))
            return false;
        ending->ended = evidence.recovery.found ? ENDED_ABRUPT : ENDED_UNKNOWN;
        if (had_writer || evidence.recovery.has_writer)
            ending->ended = ENDED_RUNNING;
        ending->end_ticks = larger(evidence.recovery.alive_ticks, file->catalog.last_clock.ticks);
    }
    for (size_t i = 0; i < tally->threads.count; i++) {
        const struct thread_tally *thread = keyed_table_item(&tally->threads, i);
        evidence.gap_events += thread->totals.gap_events;
        ending->end_ticks = larger(ending->end_ticks, thread->last_run.end_ticks);
    }
    uint64_t events_written = larger(file->events_written, tally->events_written);
    evidence.unread_events = larger(events_written, tally->events) - tally->events;
    evidence.malformed_chunks = file->malformed_chunks + tally->malformed_chunks;

    judge(ending, &evidence);
    extend_open_calls(&evidence, ending, tally);
    return warn_of_damage(profile, &evidence) && warn_of_ending(profile, &evidence, ending->ended);
}
