/* Converts moments in a trace to text and back. A moment that a report prints can be given to
 * --from, --to or --at. Any thread. */
#ifndef TOOLS_ANALYSIS_REPORT_SELECTION_MOMENT_H
#define TOOLS_ANALYSIS_REPORT_SELECTION_MOMENT_H

#include "tools/analysis/model/profile.h"

/* Accepts a time since the start (`1.5s`), a time before the end (`-200ms`), or a date
 * (`2025-03-01T14:30:05.25+01:00`). A date may have a space in the place of the T, and another
 * before the zone. A date without a zone is in local time. */
bool moment_parse(const char *text, struct profile_moment *moment);

/* Appends a moment without any spaces in it. It is written as local time, to the nanosecond and
 * with its zone. If the trace has no wall clock, it is written as a duration since the start. */
void moment_put(struct buffer *out, const struct profile *profile, uint64_t since_start_ns);

struct local_time {
    char date[16], time[16];
    char zone_sign;
    int zone_hours, zone_minutes;
};

bool moment_to_local(uint64_t wall_ns, struct local_time *local);

#endif
