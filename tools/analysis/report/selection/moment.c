#include "tools/analysis/report/selection/moment.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#include "core/base/quantity.h"
#include "tools/analysis/base/append.h"
#include "tools/platform/clock.h"

/* Each function whose name begins with take_ moves `text` past what it has read, if it succeeds. */
static bool take_any(const char **text, const char *bytes)
{
    bool found = **text && strchr(bytes, **text);
    *text += found;
    return found;
}

static bool take_number(const char **text, int digits, int greatest, int *number)
{
    *number = 0;
    for (int i = 0; i < digits; i++) {
        if (!isdigit((unsigned char)(*text)[i]))
            return false;
        *number = 10 * *number + ((*text)[i] - '0');
    }
    *text += digits;
    return *number <= greatest;
}

static bool take_date(const char **text, struct tm *date)
{
    if (!(take_number(text, 4, 2500, &date->tm_year) && take_any(text, "-") &&
          take_number(text, 2, 12, &date->tm_mon) && take_any(text, "-") &&
          take_number(text, 2, 31, &date->tm_mday)))
        return false;
    date->tm_year -= 1900;
    date->tm_mon--;
    struct tm normal = *date;
    timegm(&normal);
    return normal.tm_mon == date->tm_mon && normal.tm_mday == date->tm_mday;
}

static bool take_time_of_day(const char **text, struct tm *date, uint64_t *ns)
{
    if (!(take_number(text, 2, 23, &date->tm_hour) && take_any(text, ":") &&
          take_number(text, 2, 59, &date->tm_min)))
        return false;
    if (!take_any(text, ":"))
        return true;
    if (!take_number(text, 2, 60, &date->tm_sec))
        return false;
    if (!take_any(text, ".,"))
        return true;
    const char *first = *text;
    for (uint64_t unit = NS_PER_S / 10; isdigit((unsigned char)**text); unit /= 10)
        *ns += unit * (uint64_t)(*(*text)++ - '0');
    return *text > first;
}

static bool parse_zone(const char *text, long *seconds_east)
{
    if (take_any(&text, "Zz"))
        return !*text;
    int sign = *text == '-' ? -1 : 1, hours, minutes = 0;
    if (!take_any(&text, "+-") || !take_number(&text, 2, 23, &hours))
        return false;
    if ((take_any(&text, ":") || *text) && !take_number(&text, 2, 59, &minutes))
        return false;
    *seconds_east = sign * (hours * 3600L + minutes * 60L);
    return !*text;
}

static bool parse_wall_time(const char *text, uint64_t *wall_ns)
{
    struct tm date = {.tm_isdst = -1};
    uint64_t ns = 0;
    long seconds_east = 0;
    if (!take_date(&text, &date) || !take_any(&text, "Tt ") || !take_time_of_day(&text, &date, &ns))
        return false;
    take_any(&text, " ");
    if (*text && !parse_zone(text, &seconds_east))
        return false;
    time_t seconds = *text ? timegm(&date) - seconds_east : mktime(&date);
    *wall_ns = (uint64_t)seconds * NS_PER_S + ns;
    return seconds >= 0;
}

bool moment_parse(const char *text, struct profile_moment *moment)
{
    moment->kind = MOMENT_SINCE_1970;
    if (parse_wall_time(text, &moment->ns))
        return true;
    moment->kind = take_any(&text, "-") ? MOMENT_BEFORE_END : MOMENT_SINCE_START;
    return quantity_parse_duration(span_of_text(text), &moment->ns);
}

/* This works out the zone's offset itself, because not every system has tm_gmtoff or strftime's
 * %z. */
bool moment_to_local(uint64_t wall_ns, struct local_time *local)
{
    time_t seconds = (time_t)(wall_ns / NS_PER_S);
    struct tm parts;
    if (!localtime_r(&seconds, &parts) ||
        !strftime(local->date, sizeof local->date, "%Y-%m-%d", &parts) ||
        !strftime(local->time, sizeof local->time, "%H:%M:%S", &parts))
        return false;
    int minutes_east = (int)((timegm(&parts) - seconds) / 60);
    local->zone_sign = minutes_east < 0 ? '-' : '+';
    local->zone_hours = abs(minutes_east) / 60;
    local->zone_minutes = abs(minutes_east) % 60;
    return true;
}

void moment_put(struct buffer *out, const struct profile *profile, uint64_t since_start_ns)
{
    uint64_t start_ns = profile_start_wall_ns(profile), ns = start_ns + since_start_ns;
    struct local_time local;
    if (!start_ns || !moment_to_local(ns, &local)) {
        append_format(out, "%" PRIu64 ".%09" PRIu64 "s", since_start_ns / NS_PER_S,
                      since_start_ns % NS_PER_S);
        return;
    }
    append_format(out, "%sT%s.%09" PRIu64 "%c%02d:%02d", local.date, local.time, ns % NS_PER_S,
                  local.zone_sign, local.zone_hours, local.zone_minutes);
}
