/* The constants of the trace format, which docs/contributing/format.md specifies. They are stored
 * in files, so none may ever change its value. */
#ifndef CORE_FORMAT_FORMAT_H
#define CORE_FORMAT_FORMAT_H

#include <stdint.h>

enum {
    FORMAT_VERSION = 3,
    FIRST_FORMAT_VERSION = 2,
    FILE_HEADER_BYTES = 16,
    CHUNK_HEADER_BYTES = 40,
    EVENTS_HEADER_BYTES = 36,
};

/* Hook costs are stored in fractions of a tick. This is a macro because it is used with
 * floating-point numbers. */
#define COST_UNITS_PER_TICK 256

/* What fusing has spared is stored in shares of the cost of one untimed call. */
#define SHARES_PER_UNTIMED_CALL 32

enum {
    LIMIT_PAYLOAD_BYTES = 128 << 20,
    LIMIT_CHUNK_EVENTS = 1 << 20,
    LIMIT_ID = (1 << 24) - 1,
    LIMIT_STACK_FRAMES = 1 << 24,
};

enum chunk_kind {
    CHUNK_PROCESS = 1,
    CHUNK_CLOCK = 2,
    CHUNK_MODULES = 3,
    CHUNK_FUNCTIONS = 4,
    CHUNK_THREADS = 5,
    CHUNK_EVENTS = 6,
    CHUNK_END = 7,
    CHUNK_NOTES = 8,
    CHUNK_LABELS = 9,
    CHUNK_SPANS = 10,
    CHUNK_EXCERPT = 11,
    CHUNK_CHECKPOINT_AREA = 12,
    CHUNK_CHECKPOINT = 13,
    CHUNK_PROCESS_TOTALS = 14,
    CHUNK_THREAD_TOTALS = 15,
    CHUNK_PATH_TOTALS = 16,
    CHUNK_FOLDED_TOTALS = 17,
    CHUNK_RUN = 21,
    CHUNK_FUNCTION_COLUMNS = 24,
    CHUNK_USAGE_TOTALS = 30,
};

enum { CHUNK_COMPRESSED = 1 };

/* What an event is. A symbol from EVENT_FIRST_FUNCTION on is an entry, to the function whose id is
 * the symbol less that constant. A new kind takes the first reserved number, which older readers
 * pass over. */
enum event_symbol {
    EVENT_EXIT = 0,
    EVENT_ENTER_WIDE = 1,
    EVENT_RUN = 2,
    EVENT_RUN_END = 3,
    EVENT_STALL = 4,
    EVENT_WAIT = 5,
    EVENT_MARK = 6,
    EVENT_SWITCH = 7,
    EVENT_RESUME = 8,
    EVENT_GAP = 9,
    EVENT_FENCE = 10,
    EVENT_LABELS = 11,
    EVENT_SUSPEND = 12,
    EVENT_SPARED = 13,
    EVENT_RETIME = 14,
    EVENT_VALUES = 15,
    EVENT_VALUE_COSTS = 16,
    EVENT_FIRST_RESERVED = 17,
    EVENT_VALUES_AGAIN = 23, /* plus the kind of the value event */
    EVENT_FIRST_FUNCTION = 32,
};

/* The argument of a wait. The last kind is running time, which only a sampler tells apart. */
enum wait_kind { WAIT_UNKNOWN = 0, WAIT_BLOCKED = 1, WAIT_PREEMPTED = 2, WAIT_IN_KERNEL = 3 };

/* The two time bytes that are no count of ticks: the event has no time stamp, or its ticks are a
 * varint among the arguments. */
enum { TIME_UNTIMED = 254, TIME_IN_ARGUMENTS = 255 };

/* A signed argument has its sign in the lowest bit. */
static inline uint64_t format_of_signed(int64_t value)
{
    return value < 0 ? (uint64_t)-value << 1 | 1 : (uint64_t)value << 1;
}

static inline int64_t format_to_signed(uint64_t argument)
{
    return argument & 1 ? -(int64_t)(argument >> 1) : (int64_t)(argument >> 1);
}

enum clock_kind { CLOCK_KIND_TSC = 0, CLOCK_KIND_OS = 1 };

enum {
    FUNCTION_SKIPPED = 1,
    FUNCTION_ZONE = 2,     /* the program gave its name, which is no symbol */
    FUNCTION_MISSING = 4,  /* a zone that stands for the frames from before the hooks were armed */
    FUNCTION_OVERFLOW = 8, /* a zone that stands for the paths that a summary had no room for */
    FUNCTION_OUTSIDE = 16, /* a zone that stands for running time outside all traced functions */
    FUNCTION_LIBRARY = 32, /* it stands for the calls that other modules make of a function */
    /* It has no machine code of its own, as when it was only inlined. Its unit is the source file
     * that declares it, and its offset the line. */
    FUNCTION_DECLARED = 256,
    FUNCTION_LINE = 512, /* a zone that stands for a line of its caller, given in the same way */
    /* No hook saw some of its calls return; it has jumped to a function of which that holds; some
     * of those calls were taken to end at their jump, and not at the next event. */
    FUNCTION_END_UNSEEN = 1024,
    FUNCTION_JUMPED_TO_UNSEEN = 2048,
    FUNCTION_ENDED_AT_JUMP = 4096,
    /* Untraced, the processor may work on many of its calls or callees at once. */
    FUNCTION_OVERLAPS = 8192,
    FUNCTION_REFUSAL_SHIFT = 16, /* the eight bits from here are an enum refusal */
};

#define MISSING_FRAMES_NAME "(missing frames)"
#define OVERFLOW_NAME "(more paths)"
#define OUTSIDE_NAME "(outside traced functions)"

/* Parts of the names of a run's files. */
#define CRASHED_INFIX ".crashed"
#define RANK_INFIX ".rank-"
#define SNAPSHOT_INFIX ".snapshot-"

enum { EXCERPT_OF_RUNNING = 1 };

/* Without TOTALS_HAVE_MARGINS, a time has only an uncertainty, in the place of its lower margin. */
enum { TOTALS_SAMPLED = 1, TOTALS_HAVE_MARGINS = 4 };

enum { THREAD_UNTRACED = 1, THREAD_ENDED = 2 };

/* The pool is a thread record that stands for all CPU time of threads that had called no hook. */
#define POOL_THREAD_ID UINT32_MAX
#define POOL_THREAD_NAME "(remaining threads)"

#endif
