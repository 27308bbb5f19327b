#include "tools/analysis/report/values/usage.h"

#include <stdlib.h>

#include "core/signatures/watched.h"
#include "tools/analysis/base/arena.h"
#include "tools/analysis/cursor/event_cursor.h"
#include "tools/analysis/merge/load_state.h"
#include "tools/analysis/report/fields.h"

/* The path that gets a path's usage, and its function. Each is an index plus 1, or 0. */
struct owner {
    uint32_t path, function;
};

/* Returns two owners for each path plus 1: in general, and for locks. */
static struct owner *find_owners(const struct symbolizer *symbolizer)
{
    const struct profile *profile = symbolizer->profile;
    struct owner *owners = calloc(2 * (profile->path_count + 1), sizeof *owners);
    uint8_t *is_helper = calloc(profile->function_count + 1, 2);
    for (size_t i = 0; is_helper && i < 2 * profile->function_count; i++) {
        const struct function_info *entry = &symbolizer->entries[i / 2];
        is_helper[i] = is_watch_helper(span_of_text(entry->symbol), span_of_text(entry->name),
                                       profile->functions[i / 2].flags & FUNCTION_LIBRARY, i % 2);
    }
    for (size_t i = 0; owners && is_helper && i < 2 * profile->path_count; i++) {
        const struct profile_path *path = PATH_AT(profile, i / 2);
        owners[2 + i] = is_helper[2 * (size_t)path->function + i % 2]
                            ? owners[2 * (size_t)(uint32_t)(path->parent + 1) + i % 2]
                            : (struct owner){(uint32_t)(i / 2 + 1), path->function + 1};
    }
    if (!is_helper)
        free(owners);
    owners = is_helper ? owners : NULL;
    free(is_helper);
    return owners;
}

/* Each process has a heap of its own, and so a ledger. */
static bool close_ledger(struct profile *profile, struct ledger *ledger)
{
    ledger_flush(ledger);
    bool ok = !ledger->failed;
    for (size_t i = 0; ok && i < ledger_count(ledger); i++) {
        struct usage_totals_record totals = ledger_totals(ledger, i);
        bool has_path = totals.kind <= USAGE_IO;
        ok = profile_add_usage(profile, &totals, has_path ? (uint32_t)totals.row - 1 : PROFILE_NONE,
                               (uint32_t)(has_path ? totals.holder : totals.row) - 1);
    }
    ledger_deinit(ledger);
    return ok;
}

bool report_read_usage(struct report *report)
{
    struct profile *profile = report->profile;
    bool has_events = false;
    for (size_t i = 0; i < profile->process_count; i++)
        has_events |=
            profile->processes[i].has_timeline && profile->processes[i].records & RECORDS_USAGE;
    if (profile->has_usage || !has_events)
        return true;
    profile->has_usage = true;
    struct owner *owners = find_owners(report->symbolizer);
    struct event_cursor *cursor = event_cursor_open_usage(profile, USAGE_EVENTS);
    struct ledger ledger = {0};
    uint32_t process = 0;
    bool ok = owners != NULL;
    for (const struct profile_span *span; ok && (span = event_cursor_next(cursor));) {
        ok = span->process == process || close_ledger(profile, &ledger);
        process = span->process;
        struct owner owner = owners[2 * (size_t)(uint32_t)(span->path + 1) +
                                    (span->usage->kind == VALUES_LOCK_WAIT)];
        ledger_add(&ledger, span->usage, span->is_unselected ? NO_OWNER : owner.path,
                   owner.function);
    }
    ok &= close_ledger(profile, &ledger);
    free(owners);
    struct profile_error error;
    return event_cursor_close(cursor, &error) ? ok : report_refuse(report, "%s", error.message);
}

static const char *shortfall_of(const struct profile_process *process, unsigned bit)
{
    if (!(process->records & bit))
        return "was recorded without them";
    if (process->is_summary && process->ended == ENDED_ABRUPT && process->recovered_events)
        return "is a summary whose process died, which loses the latest totals";
    if (bit != RECORDS_ALLOCATIONS)
        return NULL;
    if (process->is_summary && process->has_timeline)
        return "turned into a summary, which saw no earlier block, so live bytes and peaks are off";
    if (process->first_event_ns)
        return "holds only the end of a run, so live bytes and peaks lack earlier blocks";
    return process->dropped_events ? "has gaps, so blocks that were freed may seem live" : NULL;
}

bool report_check_usage(struct report *report, unsigned bit)
{
    struct profile *profile = report->profile;
    const char *name = RECORDS_NAMES[__builtin_ctz(bit)];
    if (!profile_records(profile, bit))
        return report_refuse(report,
                             "%s has no record of %s; record with --watch %s or "
                             "TRACE_WATCH=%s",
                             profile->processes[0].file, name, name, name);
    for (size_t i = 0; i < profile->process_count; i++) {
        const char *shortfall = shortfall_of(&profile->processes[i], bit);
        if (shortfall)
            return profile_warn(profile, "--%s: %s %s", name, profile->processes[i].file,
                                shortfall);
    }
    return bit != RECORDS_ALLOCATIONS || !profile->has_rough_peaks ||
           profile_warn(profile, "a summary knows peaks only for its own paths, so those of the "
                                 "chosen functions are upper bounds");
}

/* A function that is on a path twice counts once. */
const struct profile_usage *inclusive_allocations(struct profile *profile)
{
    if (profile->inclusive_allocations)
        return profile->inclusive_allocations;
    size_t count, sum_count = profile->path_count + profile->function_count;
    struct profile_usage *sums = arena_allocate(profile->arena, (sum_count + 1) * sizeof *sums);
    const struct profile_usage *usage = profile_usage(profile, &count);
    for (size_t i = 0; sums && i < count; i++) {
        for (uint32_t at = usage[i].kind == USAGE_ALLOCATIONS ? usage[i].path : PROFILE_NONE;
             at != PROFILE_NONE;) {
            const struct profile_path *path = PATH_AT(profile, at);
            struct profile_usage *of_function = &sums[profile->path_count + path->function];
            usage_add(&sums[at], &usage[i]);
            if (of_function->path != i + 1)
                usage_add(of_function, &usage[i]);
            of_function->path = (uint32_t)i + 1;
            at = path->parent;
        }
    }
    return profile->inclusive_allocations = sums;
}

const struct profile_usage *row_allocations(const struct report *report, const struct row *row)
{
    const struct profile *profile = report->profile;
    return profile->inclusive_allocations
               ? &profile->inclusive_allocations[report->view->lists_paths
                                                     ? row->subject
                                                     : profile->path_count + row->function]
               : NULL;
}

static struct value get_inclusive(struct report *report, const struct row *row, size_t offset)
{
    return value_integer(integer_at(row_allocations(report, row), offset));
}

const struct field INCLUSIVE_ALLOCATION_FIELDS[] = {
    {"inclusive_allocations", get_inclusive, offsetof(struct profile_usage, count), NULL},
    {"inclusive_allocated_bytes", get_inclusive, offsetof(struct profile_usage, bytes), NULL},
    {0},
};
