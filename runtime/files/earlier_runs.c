#include "runtime/files/earlier_runs.h"

#include <string.h>

#include "core/base/path.h"
#include "core/format/live.h"
#include "runtime/files/file_names.h"
#include "runtime/platform/text.h"
#include "runtime/state/heap.h"
#include "runtime/state/map.h"
#include "runtime/state/messages.h"
#include "runtime/state/run.h"
#include "runtime/state/settings.h"

/* What is known of a run. */
enum { IS_ALIVE = 1, HAS_CRASHED = 2, IS_IN_THE_WAY = 4 };

struct old_trace {
    struct buffer path;
    uint64_t run_id, pid, changed_ns;
    bool was_kept, has_crashed, has_writer;
};

struct listing {
    const char *plain_path, *wanted_path;
    struct buffer traces;
    struct map runs;
    size_t most_traces; /* of runs that are not kept as crashed, or 0 to list all traces */
    bool is_first_of_run, may_replace;
};

#define FOR_EACH_TRACE(trace, listing)                                                             \
    for (struct old_trace * (trace) = (void *)(listing)->traces.data;                              \
         (trace) && (uint8_t *)(trace) < (listing)->traces.data + (listing)->traces.bytes;         \
         (trace)++)

static int open_regular(const char *path, struct os_file_info *info)
{
    return os_describe_path(path, false, info) == 0 && info->is_regular
               ? os_open(path, OS_OPEN_READ)
               : OS_ERROR_NOT_A_FILE;
}

static bool has_crashed(const char *path, uint64_t trace_id)
{
    struct buffer live_path = {0};
    struct os_file_info info;
    struct live_header header = {0};
    int file = open_regular(text_append(&live_path, "%s" LIVE_SUFFIX, path), &info);
    buffer_deinit(&live_path);
    if (file < 0)
        return false;
    os_read_at(file, 0, &header, sizeof header);
    os_close(file);
    return header.trace_id == trace_id && !(header.flags & LIVE_LEFT);
}

/* Ranks that do not know their job are runs of their own. Each leaves the traces of the others. */
static bool is_in_the_way(const struct file_name *name)
{
    if (!settings.job.has_rank || settings.job.name.bytes || run_is_inherited())
        return true;
    return !name->pid && (name->rank == settings.job.rank ||
                          (settings.job.rank_count && name->rank >= settings.job.rank_count));
}

/* The lock is tested first: a process that has let go of it has also written its description. */
static void examine(struct listing *listing, const struct file_name *name, struct old_trace *trace)
{
    const char *path = text_of(&trace->path);
    struct os_file_info info;
    int file = open_regular(path, &info);
    if (file < 0)
        return;
    trace->has_writer = os_is_locked(file, OS_LOCK_WRITER);
    bool is_alive = trace->has_writer || os_is_locked(file, OS_LOCK_RUN);
    struct buffer storage = {0};
    struct process_record owner = run_read_owner(file, &storage);
    /* TRACE_OUT=out.%p.trc gives the names that the children of out.trc get. */
    bool may_be_named_on_purpose =
        name->pid && (!owner.output_setting.bytes || text_after(owner.output_setting, "%p").data);
    buffer_deinit(&storage);
    os_close(file);
    if (trace->has_writer && strcmp(path, listing->wanted_path) == 0)
        listing->may_replace = false;
    /* A number that is not the pid is the user's, who has saved the trace under that name. */
    if (!owner.run_id || (name->pid && name->pid != owner.pid))
        return;
    listing->is_first_of_run &= owner.run_id != run_id() && !run_is_older_than(owner.run_id);
    trace->run_id = owner.run_id;
    trace->pid = owner.pid;
    trace->changed_ns = info.changed_ns;
    trace->has_crashed = !trace->was_kept && !is_alive && has_crashed(path, owner.trace_id);
    uint64_t *facts = map_at(&listing->runs, owner.run_id);
    if (facts)
        *facts |= (is_alive ? IS_ALIVE : 0) | (trace->has_crashed ? HAS_CRASHED : 0) |
                  (is_in_the_way(name) && !may_be_named_on_purpose ? IS_IN_THE_WAY : 0);
}

static bool visit(void *context, const char *base)
{
    struct listing *listing = context;
    const char *plain_base = path_base_name(listing->plain_path);
    struct file_name name;
    if (!file_name_parse(plain_base, base, &name) || name.is_live || name.is_snapshot ||
        (name.is_crashed && listing->most_traces))
        return true;
    struct old_trace trace = {.was_kept = name.is_crashed};
    text_append(&trace.path, "%.*s%s", (int)(plain_base - listing->plain_path), listing->plain_path,
                base);
    examine(listing, &name, &trace);
    if (trace.run_id)
        buffer_put(&listing->traces, &trace, sizeof trace);
    else
        buffer_deinit(&trace.path);
    return listing->is_first_of_run &&
           (!listing->most_traces || listing->traces.bytes < listing->most_traces * sizeof trace);
}

/* With its live file. No new name removes both. */
static int move(const char *path, const char *new_path)
{
    struct buffer live = {0}, new_live = {0};
    text_append(&live, "%s" LIVE_SUFFIX, path);
    text_append(&new_live, "%s" LIVE_SUFFIX, new_path ? new_path : "");
    int error = heap_has_failed() ? OS_ERROR_NO_MEMORY
                : new_path        ? os_rename(path, new_path)
                                  : os_remove(path);
    if (!error && new_path)
        os_rename(text_of(&live), text_of(&new_live));
    else if (!error)
        os_remove(text_of(&live));
    buffer_deinit(&live);
    buffer_deinit(&new_live);
    return error;
}

static uint64_t facts_of(const struct listing *listing, const struct old_trace *trace)
{
    return map_get(&listing->runs, trace->run_id);
}

static const struct old_trace *latest_crash(const struct listing *listing)
{
    const struct old_trace *latest = NULL;
    FOR_EACH_TRACE(trace, listing)
    if (trace->has_crashed && facts_of(listing, trace) == (HAS_CRASHED | IS_IN_THE_WAY) &&
        (!latest || trace->changed_ns > latest->changed_ns))
        latest = trace;
    return latest;
}

static void keep(const struct listing *listing, struct old_trace *trace, bool is_announced)
{
    const char *path = text_of(&trace->path);
    size_t stem = path_stem_bytes(listing->plain_path);
    struct buffer kept = {0};
    text_append(&kept, "%.*s" CRASHED_INFIX "%s", (int)stem, path, path + stem);
    if (move(path, text_of(&kept)) == 0 && is_announced)
        message_post(TO_BOTH, "the last run ended abruptly; its trace is kept as %s",
                     text_of(&kept));
    buffer_deinit(&kept);
}

/* A process of a living run has ended, and its trace has the name that this one wants. */
static void move_aside(struct listing *listing, struct old_trace *trace)
{
    struct buffer sibling = {0};
    struct os_file_info info;
    for (uint64_t n = 0; !n || os_describe_path(text_of(&sibling), false, &info) == 0; n++) {
        sibling.bytes = 0;
        file_name_of_sibling(&sibling, listing->wanted_path, trace->pid, n);
    }
    listing->may_replace = move(text_of(&trace->path), text_of(&sibling)) == 0;
    buffer_deinit(&sibling);
}

static void clear(struct listing *listing)
{
    const struct old_trace *crash = latest_crash(listing);
    FOR_EACH_TRACE(trace, listing)
    {
        uint64_t facts = facts_of(listing, trace);
        bool is_wanted = strcmp(text_of(&trace->path), listing->wanted_path) == 0;
        if (facts & IS_ALIVE && is_wanted && !trace->has_writer)
            move_aside(listing, trace);
        else if ((facts & (IS_ALIVE | IS_IN_THE_WAY)) == IS_IN_THE_WAY &&
                 (crash ? trace->run_id != crash->run_id : !trace->was_kept))
            move(text_of(&trace->path), NULL);
    }
    FOR_EACH_TRACE(trace, listing)
    if (crash && trace->run_id == crash->run_id && !trace->was_kept)
        keep(listing, trace, trace == crash);
}

static bool list_folder(struct listing *listing)
{
    const char *path = listing->plain_path;
    struct buffer folder = {0};
    text_append(&folder, "%.*s", (int)(path_base_name(path) - path), path);
    bool is_listed = os_each_file(text_of(&folder), visit, listing);
    buffer_deinit(&folder);
    return is_listed;
}

static void listing_deinit(struct listing *listing)
{
    FOR_EACH_TRACE(trace, listing)
    buffer_deinit(&trace->path);
    buffer_deinit(&listing->traces);
    map_deinit(&listing->runs);
}

bool earlier_runs_gave_way(const char *plain_path)
{
    enum { GLANCED_TRACES = 4 };
    struct listing listing = {plain_path, "", .most_traces = GLANCED_TRACES,
                              .is_first_of_run = true};
    list_folder(&listing);
    listing_deinit(&listing);
    return !listing.is_first_of_run;
}

bool earlier_runs_clear(const char *plain_path, const char *wanted_path)
{
    struct listing listing = {plain_path, wanted_path, .is_first_of_run = true,
                              .may_replace = true};
    if (!list_folder(&listing))
        visit(&listing, path_base_name(wanted_path));
    listing.may_replace &= listing.is_first_of_run && !heap_has_failed();
    if (listing.may_replace)
        clear(&listing);
    listing_deinit(&listing);
    return listing.may_replace;
}
