#include "runtime/threads/wait_kinds.h"

enum {
    /* A thread that ran for longer than this in a gap may well have been preempted there. */
    BRIEF_RUN_TICKS = 1 << 20,
    WAITS_ASKED_AFTER_MISTAKE = 64,
    /* A mistake shows only at a reading, so readings must not stop altogether. */
    MOST_UNASKED_WAITS = 32,
};

static bool is_brief(struct waiting_gap gap)
{
    return gap.ran_ticks < BRIEF_RUN_TICKS;
}

static bool is_known_to_block(const struct wait_kinds *kinds, uint64_t function)
{
    for (uint32_t i = 0; i < BLOCKING_FUNCTIONS && i < kinds->learned; i++)
        if (kinds->blocking[i] == function)
            return true;
    return false;
}

static bool is_taken_as_blocked(const struct wait_kinds *kinds, struct waiting_gap gap)
{
    return !kinds->waits_to_ask && kinds->unasked_waits < MOST_UNASKED_WAITS && is_brief(gap) &&
           is_known_to_block(kinds, gap.function);
}

/* The switches since the last reading, less one for each wait that was taken as blocked. */
static struct os_switches new_switches(const struct wait_kinds *kinds, struct os_switches now)
{
    uint64_t expected = kinds->switches.voluntary + kinds->unasked_waits;
    return (struct os_switches){now.voluntary > expected ? now.voluntary - expected : 0,
                                now.forced - kinds->switches.forced, false};
}

/* A wait without any switch is time that a hypervisor took. Where there were both kinds, the cap
 * keeps one preemption from claiming half of a long sleep. */
static struct wait_parts divide(const struct wait_kinds *kinds, struct os_switches now,
                                struct waiting_gap gap)
{
    struct os_switches switches = new_switches(kinds, now);
    uint64_t preempted = gap.waited_ticks;
    if (!switches.forced && now.voluntary != kinds->switches.voluntary) {
        preempted = 0;
    } else if (switches.voluntary) {
        preempted = gap.waited_ticks / (switches.voluntary + switches.forced) * switches.forced;
        preempted = preempted < gap.ran_ticks ? preempted : gap.ran_ticks;
    }
    return (struct wait_parts){gap.waited_ticks - preempted, preempted, 0};
}

static void note_reading(struct wait_kinds *kinds, struct os_switches now)
{
    if (now.voluntary - kinds->switches.voluntary < kinds->unasked_waits) {
        kinds->learned = 0;
        kinds->waits_to_ask = WAITS_ASKED_AFTER_MISTAKE;
    }
    kinds->switches = now;
    kinds->has_switches = true;
    kinds->unasked_waits = 0;
}

void wait_kinds_restart(struct wait_kinds *kinds)
{
    struct os_switches now;
    if (os_thread_switches(0, &now))
        note_reading(kinds, now);
}

struct wait_parts wait_kinds_divide(struct wait_kinds *kinds, struct waiting_gap gap)
{
    if (is_taken_as_blocked(kinds, gap)) {
        kinds->unasked_waits++;
        return (struct wait_parts){.blocked = gap.waited_ticks};
    }
    struct os_switches now;
    if (!kinds->has_switches || !os_thread_switches(0, &now))
        return (struct wait_parts){0};
    struct wait_parts parts = divide(kinds, now, gap);
    struct os_switches switches = new_switches(kinds, now);
    /* The waits that were not asked about may have had several voluntary switches each. */
    bool has_blocked = switches.voluntary && (!switches.forced || !kinds->unasked_waits);
    if (has_blocked && is_brief(gap) && !is_known_to_block(kinds, gap.function))
        kinds->blocking[kinds->learned++ % BLOCKING_FUNCTIONS] = gap.function;
    kinds->waits_to_ask -= kinds->waits_to_ask > 0;
    note_reading(kinds, now);
    return parts;
}

static bool look_at(struct seen_switches *seen, uint64_t thread_id)
{
    struct seen_switches now = {.cpu_ns = os_thread_cpu_ns(thread_id)};
    if (now.cpu_ns && now.cpu_ns == seen->cpu_ns)
        return true;
    if (!os_thread_switches(thread_id, &now.switches))
        return false;
    *seen = now;
    return true;
}

struct wait_parts wait_kinds_divide_open(const struct wait_kinds *kinds, struct seen_switches *seen,
                                         uint64_t thread_id, struct waiting_gap gap)
{
    /* The thread may wake up and change its record meanwhile. */
    struct wait_kinds copy = *kinds;
    if (is_taken_as_blocked(&copy, gap))
        return (struct wait_parts){.blocked = gap.waited_ticks};
    if (!copy.has_switches || !look_at(seen, thread_id))
        return (struct wait_parts){0};
    return divide(&copy, seen->switches, gap);
}
