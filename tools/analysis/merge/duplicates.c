#include "tools/analysis/merge/duplicates.h"

void duplicates_deinit(struct duplicates *duplicates)
{
    keyed_table_deinit(&duplicates->holders);
    keyed_table_deinit(&duplicates->first_parts);
}

static bool count_trace(struct duplicates *duplicates, struct span key, struct trace_holder own,
                        struct repeats *count)
{
    duplicates->holders.item_bytes = sizeof own;
    struct trace_holder *holder = keyed_table_put(&duplicates->holders, key);
    if (!holder)
        return false;
    if (!holder->name)
        *holder = own;
    count->all++;
    if (holder->name != own.name) {
        count->repeated++;
        count->holder = *holder;
    }
    return true;
}

/* Counts a trace, or a summary of a selection of it if `part` is not 0. Such a summary is a
 * duplicate if the whole trace or an equal selection came before. Whether it overlaps a different
 * selection is not known. */
static bool count_part(struct duplicates *duplicates, uint64_t id, uint64_t part,
                       struct trace_holder own, struct repeats *count)
{
    duplicates->first_parts.item_bytes = sizeof(const char *);
    bool is_known = keyed_table_find(&duplicates->holders, KEY_OF_ID(id));
    uint64_t key[] = {id, part};
    size_t repeated = count->repeated;
    if (!count_trace(duplicates, part && !is_known ? (struct span){key, sizeof key} : KEY_OF_ID(id),
                     own, count))
        return false;
    const char **first = (const char **)keyed_table_put(&duplicates->first_parts, KEY_OF_ID(id));
    if (!first)
        return false;
    if (!*first)
        *first = own.name;
    if (*first != own.name && count->repeated == repeated)
        count->other_part = *first;
    return true;
}

/* If trace ids are missing, only the very same file is known to be a duplicate. */
bool duplicates_find(struct duplicates *duplicates, const struct trace_file *file,
                     struct repeats *count)
{
    *count = (struct repeats){0};
    size_t member_count;
    const struct profile_process *members = combined_processes(&file->combined, &member_count);
    struct trace_holder own = {file->name, member_count > 0};
    bool lacks_ids = false;
    for (size_t i = 0; i < member_count || i == 0; i++) {
        uint64_t id = member_count ? members[i].trace_id : file->catalog.process.trace_id;
        lacks_ids |= id == 0;
        if (id && !count_part(duplicates, id, member_count ? members[i].part : 0, own, count))
            return false;
    }
    uint64_t inode[] = {file->status.st_dev, file->status.st_ino};
    return !lacks_ids || count_trace(duplicates, (struct span){inode, sizeof inode}, own, count);
}

bool duplicates_warn(const struct repeats *count, const char *name, struct profile *profile)
{
    if (count->other_part && !profile_warn(profile,
                                           "%s: %s has another selection of the same trace, and "
                                           "anything that is in both counts twice",
                                           name, count->other_part))
        return false;
    if (count->repeated == 0)
        return true;
    if (count->repeated < count->all) {
        profile->complete = profile->lost_events_known = false;
        return profile_warn(profile,
                            "%s: %zu of its %zu traces also came in %s or another file, and count "
                            "twice, so totals are too high",
                            name, count->repeated, count->all, count->holder.name);
    }
    const char *relation = count->holder.is_combined ? "already part of" : "the same trace as";
    return profile_warn(profile, "%s: %s %s, so it counts only once", name, relation,
                        count->holder.name);
}
