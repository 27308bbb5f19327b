#include "tools/analysis/report/values/lock_holders.h"

#include <inttypes.h>

#include "tools/analysis/base/arena.h"
#include "tools/analysis/report/fields.h"

enum lock_part { PART_LOCK, PART_HOLDER, PART_TID, PART_THREAD };

static const char *name_of_thread(const struct profile *profile, uint64_t tid)
{
    for (size_t i = 0; tid && i < profile->thread_count; i++)
        if (profile->threads[i].os_id == tid)
            return profile->threads[i].name;
    return "";
}

static struct value get_part(struct report *report, const struct row *row, size_t part)
{
    const struct profile_usage *wait = row->usage;
    if (!wait || (part == PART_HOLDER && wait->function == PROFILE_NONE))
        return value_text(NULL);
    if (part == PART_TID)
        return value_unless_zero(wait->holder_tid);
    return value_text(part == PART_LOCK     ? wait->name
                      : part == PART_HOLDER ? report->symbolizer->entries[wait->function].name
                                            : name_of_thread(report->profile, wait->holder_tid));
}

const struct field LOCK_FIELDS[] = {
    {"lock", get_part, PART_LOCK, NULL},
    {"holder", get_part, PART_HOLDER, NULL},
    {"holder_tid", get_part, PART_TID, NULL},
    {"holder_thread", get_part, PART_THREAD, NULL},
    {0},
};

void put_lock_holder(struct report *report, const struct profile_usage *wait, struct buffer *out)
{
    append(out, wait->holder_tid ? ", held" : "");
    if (wait->function != PROFILE_NONE)
        append_format(out, " by %s", display_name(&report->display_names, wait->function));
    const char *thread = name_of_thread(report->profile, wait->holder_tid);
    if (wait->holder_tid)
        append_format(out, " on %s [%" PRIu64 "]", *thread ? thread : "thread", wait->holder_tid);
}

static bool keep_wait(struct profile *profile, struct row *row, const struct usage_event *event)
{
    struct profile_usage *wait = row->usage ? (struct profile_usage *)row->usage
                                            : arena_allocate(profile->arena, sizeof *wait);
    const char *name =
        profile_keep_text(profile, (struct span){event->name.data, event->name.bytes});
    if (!wait || !name)
        return false;
    *wait = (struct profile_usage){USAGE_LOCKS,          PROFILE_NONE, event->holder - 1,
                                   event->holder_thread, name,         1,
                                   .ns = event->duration};
    row->usage = wait;
    return true;
}

bool report_find_lock_waits(struct report *report,
                            const struct profile_span *(*call_of)(const struct report *,
                                                                  const struct row *))
{
    if (!report->row_count || !profile_records(report->profile, RECORDS_LOCKS))
        return true;
    struct event_cursor *cursor = event_cursor_open_usage(report->profile, 1 << VALUES_LOCK_WAIT);
    bool ok = true;
    for (const struct profile_span *wait; ok && (wait = event_cursor_next(cursor));) {
        for (struct row *row = report->rows; ok && row < report->rows + report->row_count; row++) {
            const struct profile_span *call = call_of(report, row);
            if (wait->thread == call->thread && wait->end_ns > call->start_ns &&
                wait->end_ns <= call->end_ns &&
                (!row->usage || row->usage->ns < wait->usage->duration))
                ok = keep_wait(report->profile, row, wait->usage);
        }
    }
    struct profile_error error;
    return event_cursor_close(cursor, &error) ? ok : report_refuse(report, "%s", error.message);
}
