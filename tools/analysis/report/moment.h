/* Moments in a trace as text. What one call writes, the other reads back. Any thread. */
#ifndef TOOLS_ANALYSIS_REPORT_MOMENT_H
#define TOOLS_ANALYSIS_REPORT_MOMENT_H

#include "tools/analysis/model/profile.h"

/* `1.5s` since the start, `-200ms` before the end, or `2025-03-01T14:30:05.25+01:00`, which may
 * have a space for the T and one before the zone, and is local time without a zone. */
bool moment_parse(const char *text, struct profile_moment *moment);

/* Appends a time since the profile's start as one word: local time to the nanosecond with its zone,
 * or a duration if the trace has no wall clock. */
void moment_put(struct buffer *out, const struct profile *profile, uint64_t since_start_ns);

struct local_time {
    char date[16], time[16];
    char zone_sign;
    int zone_hours, zone_minutes;
};

bool moment_to_local(uint64_t wall_ns, struct local_time *local);

#endif
