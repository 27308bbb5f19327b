#include "tools/analysis/model/usage.h"

bool profile_records(const struct profile *profile, uint64_t bits)
{
    for (size_t i = 0; i < profile->process_count; i++)
        if (profile->processes[i].records & bits)
            return true;
    return false;
}

bool profile_add_usage(struct profile *profile, const struct usage_totals_record *record,
                       uint32_t path, uint32_t function)
{
    struct profile_usage usage = {(enum usage_kind)record->kind,
                                  path,
                                  function,
                                  record->holder_thread,
                                  record->name.bytes ? profile_keep_text(profile, record->name)
                                                     : "",
                                  record->count,
                                  record->bytes,
                                  record->ns,
                                  record->longest_ns,
                                  record->live_bytes,
                                  record->peak_bytes};
    if (usage.name)
        buffer_put(&profile->usage, &usage, sizeof usage);
    return usage.name && !profile->usage.failed;
}

void usage_add(struct profile_usage *sum, const struct profile_usage *more)
{
    sum->count += more->count;
    sum->bytes += more->bytes;
    sum->ns += more->ns;
    sum->live_bytes += more->live_bytes;
    sum->peak_bytes += more->peak_bytes;
    if (sum->longest_ns < more->longest_ns) {
        sum->longest_ns = more->longest_ns;
        sum->holder_tid = more->holder_tid;
    }
}
