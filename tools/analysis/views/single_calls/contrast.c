#include "tools/analysis/views/single_calls/contrast.h"

#include <stdlib.h>

#include "core/base/arithmetic.h"
#include "tools/analysis/cursor/call_profile.h"
#include "tools/analysis/cursor/event_cursor.h"
#include "tools/analysis/model/untimed_calls.h"
#include "tools/analysis/report/grouping.h"

enum {
    NOTABLE_SHARE = 10, /* a path stands out if it has a tenth of the call's extra time */
    MAX_CHILDREN = NOTABLE_SHARE,
};

/* The state while one call is compared with the other calls of its function. A path inside the call
 * has "peers": the paths of the whole profile that take the same route from any call of the
 * function. The figures of the peers include this call. */
struct contrast {
    struct report *report;
    const uint32_t *path_ends;
    const struct profile *call_profile;
    const uint32_t *call_path_ends;
    uint64_t *peer_ns; /* indexed by function, and all zero between uses */
    uint64_t other_calls;
    size_t first_row;
    bool is_slower, is_cut_short;
    uint64_t notable_ns;
};

struct choice {
    uint32_t path;
    uint64_t extra_ns;
};

uint32_t *find_subtree_ends(const struct profile *profile)
{
    size_t count = profile->path_count;
    uint32_t *ends = calloc(count + 1, sizeof *ends);
    for (size_t i = count; ends && i-- > 0;) {
        if (!ends[i])
            ends[i] = (uint32_t)i + 1;
        uint32_t parent = PATH_AT(profile, i)->parent;
        if (parent != PROFILE_NONE && !ends[parent])
            ends[parent] = ends[i];
    }
    return ends;
}

const struct call_facts *row_call_facts(const struct report *report, const struct row *row)
{
    return (const struct call_facts *)report->facts.data + row->subject;
}

/* The time by which paths stand out. */
static uint64_t judged_ns(const struct contrast *contrast, const struct times *times)
{
    return contrast->report->selection.running ? less(times->net_ns, times->waiting_ns)
                                               : times->raw_ns;
}

static uint64_t mean_of_others(const struct contrast *contrast, uint64_t all_ns, uint64_t own_ns)
{
    uint64_t calls = contrast->other_calls;
    return calls ? (less(all_ns, own_ns) + calls / 2) / calls : 0;
}

static size_t peer_count(const struct buffer *peers)
{
    return peers->bytes / sizeof(uint32_t);
}

static uint32_t peer_at(const struct buffer *peers, size_t index)
{
    return ((const uint32_t *)peers->data)[index];
}

static struct typical typical_of(const struct contrast *contrast, const struct profile_path *own,
                                 const struct buffer *peers)
{
    if (!contrast->other_calls)
        return (struct typical){0};
    uint64_t calls = 0;
    struct times inclusive = {0}, exclusive = {0};
    for (size_t i = 0; i < peer_count(peers); i++) {
        const struct profile_path *peer = PATH_AT(contrast->report->profile, peer_at(peers, i));
        calls += peer->calls;
        times_add(&inclusive, &peer->inclusive);
        times_add(&exclusive, &peer->exclusive);
    }
    return (struct typical){
        .calls = (double)less(calls, own->calls) / (double)contrast->other_calls,
        .inclusive_ns = mean_of_others(contrast, inclusive.raw_ns, own->inclusive.raw_ns),
        .exclusive_ns = mean_of_others(contrast, exclusive.raw_ns, own->exclusive.raw_ns),
        .judged_inclusive_ns = mean_of_others(contrast, judged_ns(contrast, &inclusive),
                                              judged_ns(contrast, &own->inclusive)),
        .judged_exclusive_ns = mean_of_others(contrast, judged_ns(contrast, &exclusive),
                                              judged_ns(contrast, &own->exclusive)),
        .known = true,
    };
}

static void list_peer_children(const struct contrast *contrast, const struct buffer *peers,
                               struct buffer *children)
{
    const uint32_t *ends = contrast->path_ends;
    for (size_t i = 0; i < peer_count(peers); i++)
        for (uint32_t peer = peer_at(peers, i), at = peer + 1; at < ends[peer]; at = ends[at])
            buffer_put(children, &at, sizeof at);
}

/* Inserts into a list that is sorted with the most extra time first. Returns the new length. */
static size_t insert_choice(struct choice *choices, size_t count, struct choice choice)
{
    size_t place = count;
    for (; place && choices[place - 1].extra_ns < choice.extra_ns; place--)
        choices[place] = choices[place - 1];
    choices[place] = choice;
    return count + 1;
}

static size_t choose_children(struct contrast *contrast, uint32_t parent,
                              const struct buffer *peer_children,
                              struct choice choices[MAX_CHILDREN + 1])
{
    const struct profile *profile = contrast->report->profile;
    for (size_t i = 0; contrast->is_slower && i < peer_count(peer_children); i++) {
        const struct profile_path *peer = PATH_AT(profile, peer_at(peer_children, i));
        contrast->peer_ns[peer->function] += judged_ns(contrast, &peer->inclusive);
    }
    size_t count = 0;
    const uint32_t *ends = contrast->call_path_ends;
    for (uint32_t at = parent + 1; at < ends[parent]; at = ends[at]) {
        uint64_t ns = judged_ns(contrast, &PATH_AT(contrast->call_profile, at)->inclusive);
        uint64_t all_ns = contrast->peer_ns[PATH_AT(contrast->call_profile, at)->function];
        uint64_t extra_ns = less(ns, mean_of_others(contrast, all_ns, ns));
        if (extra_ns && extra_ns >= contrast->notable_ns)
            count = insert_choice(choices, count, (struct choice){at, extra_ns});
        if (count > MAX_CHILDREN) {
            count = MAX_CHILDREN;
            contrast->is_cut_short = true;
        }
    }
    for (size_t i = 0; i < peer_count(peer_children); i++)
        contrast->peer_ns[PATH_AT(profile, peer_at(peer_children, i))->function] = 0;
    return count;
}

static size_t inner_row_count(const struct report *report)
{
    return report->inner_rows.bytes / sizeof(struct row);
}

static uint32_t add_row(struct contrast *contrast, const struct profile_path *path,
                        const struct buffer *peers, uint32_t parent_row)
{
    struct report *report = contrast->report;
    struct row row = {
        .name = report->symbolizer->entries[path->function].name,
        .subject = (uint32_t)inner_row_count(report),
        .function = path->function,
        .parent = parent_row,
        .depth = path->depth,
    };
    row_add_path(&row, report->profile, path, true);
    struct call_facts facts = {.typical = typical_of(contrast, path, peers)};
    buffer_put(&report->inner_rows, &row, sizeof row);
    buffer_put(&report->facts, &facts, sizeof facts);
    return row.subject;
}

/* This recurses once for each row, so CONTRAST_MAX_ROWS bounds the depth. It frees `peers` before
 * it descends, because a recursive program has many of them. */
static bool add_subtree(struct contrast *contrast, uint32_t path, struct buffer *peers,
                        uint32_t parent_row)
{
    struct report *report = contrast->report;
    uint32_t row = add_row(contrast, PATH_AT(contrast->call_profile, path), peers, parent_row);
    struct buffer children = {0};
    list_peer_children(contrast, peers, &children);
    bool added =
        !peers->failed && !children.failed && !report->inner_rows.failed && !report->facts.failed;
    buffer_deinit(peers);

    struct choice choices[MAX_CHILDREN + 1];
    size_t count = added ? choose_children(contrast, path, &children, choices) : 0;
    for (size_t i = 0; added && i < count; i++) {
        if (inner_row_count(report) - contrast->first_row >= CONTRAST_MAX_ROWS) {
            contrast->is_cut_short = true;
            break;
        }
        struct buffer child_peers = {0};
        for (size_t j = 0; j < peer_count(&children); j++) {
            uint32_t peer = peer_at(&children, j);
            if (PATH_AT(report->profile, peer)->function ==
                PATH_AT(contrast->call_profile, choices[i].path)->function)
                buffer_put(&child_peers, &peer, sizeof peer);
        }
        if (i + 1 == count)
            buffer_deinit(&children);
        added = add_subtree(contrast, choices[i].path, &child_peers, row);
    }
    buffer_deinit(&children);
    return added;
}

static uint32_t find_cause(const struct contrast *contrast)
{
    const struct report *report = contrast->report;
    const struct row *rows = (const struct row *)report->inner_rows.data;
    size_t cause = contrast->first_row;
    uint64_t most_ns = 0;
    for (size_t i = cause; i < inner_row_count(report); i++) {
        const struct typical *typical = &row_call_facts(report, &rows[i])->typical;
        uint64_t ns = less(judged_ns(contrast, &rows[i].exclusive),
                           contrast->is_slower ? typical->judged_exclusive_ns : 0);
        if (ns > most_ns) {
            most_ns = ns;
            cause = i;
        }
    }
    return (uint32_t)cause;
}

static bool add_call(struct contrast *contrast, const struct profile_span *call)
{
    const struct profile *profile = contrast->report->profile;
    const struct profile_path *root = PATH_AT(contrast->call_profile, 0);
    struct buffer peers = {0};
    uint64_t calls = 0;
    for (uint32_t i = 0; i < profile->path_count; i++) {
        /* A path without calls, such as that of an OpenMP team's thread, has no typical call. */
        if (PATH_AT(profile, i)->function == root->function &&
            (PATH_AT(profile, i)->calls || !call->has_start)) {
            buffer_put(&peers, &i, sizeof i);
            calls += PATH_AT(profile, i)->calls;
        }
    }
    /* Untimed calls count too. Their timed callees are in the sums, and the rest of them is tiny.
     */
    contrast->other_calls = less(calls, call->has_start);
    uint64_t ns = judged_ns(contrast, &root->inclusive);
    uint64_t extra_ns = less(ns, typical_of(contrast, root, &peers).judged_inclusive_ns);
    contrast->is_slower = contrast->other_calls && extra_ns;
    contrast->notable_ns = (extra_ns ? extra_ns : ns) / NOTABLE_SHARE;
    if (!add_subtree(contrast, 0, &peers, PROFILE_NONE))
        return false;

    struct call_facts *facts =
        (struct call_facts *)contrast->report->facts.data + contrast->first_row;
    facts->span = *call;
    facts->cause = find_cause(contrast);
    facts->is_slower = contrast->is_slower;
    facts->is_cut_short = contrast->is_cut_short;
    return true;
}

bool contrast_add(struct report *report, const uint32_t *path_ends, const struct profile_span *call)
{
    struct profile_error error;
    struct profile *call_profile = profile_of_call(report->profile, call, &error);
    if (!call_profile)
        return report_refuse(report, "%s", error.message);
    uint32_t *call_path_ends = find_subtree_ends(call_profile);
    struct contrast contrast = {
        .report = report,
        .path_ends = path_ends,
        .call_profile = call_profile,
        .call_path_ends = call_path_ends,
        .peer_ns = calloc(report->profile->function_count + 1, sizeof *contrast.peer_ns),
        .first_row = inner_row_count(report),
    };
    struct untimed_bound untimed;
    bool added =
        call_path_ends && contrast.peer_ns &&
        profile_bound_untimed_calls(call_profile, profile_tiny_ns(report->profile), &untimed) &&
        add_call(&contrast, call);
    free(call_path_ends);
    profile_destroy(call_profile);
    free(contrast.peer_ns);
    return added;
}
