/* A value event is a few words that a thread has recorded between its entries and exits: the
 * arguments of a call, an allocation, a wait for a lock. docs/contributing/format-values.md says
 * what the words of each kind mean. Any thread may call these. */
#ifndef CORE_FORMAT_VALUES_H
#define CORE_FORMAT_VALUES_H

#include "core/base/cursor.h"

/* These numbers are stored in files. */
enum value_event_kind {
    VALUES_ARGUMENTS = 0, /* comes before the entry of its function */
    VALUES_RESULT = 1,    /* comes after the exit */
    VALUES_UNWINDING = 2,
    VALUES_ALLOCATION = 3,
    VALUES_FREE = 4,
    VALUES_LOCK_WAIT = 5,
    VALUES_IO = 6,
    /* These two have only their cost to report. */
    VALUES_QUIET_CALL = 7, /* of a watched function */
    VALUES_DETOUR = 8,     /* into the slow path and back, around the stall that it was */
    COMMON_VALUE_KINDS = 9,
    VALUE_EVENT_KINDS = 16,
};

/* What a process was asked to record beside its calls. */
enum { RECORDS_ALLOCATIONS = 1, RECORDS_LOCKS = 2, RECORDS_IO = 4, RECORDS_VALUES = 8 };
enum { RECORDS_KINDS = 4 };
extern const char *const RECORDS_NAMES[RECORDS_KINDS]; /* by the number of the bit */

enum {
    MOST_PARAMETERS = 16,
    VALUE_TEXT_BYTES = 120,
    TEXT_BYTES_PER_WORD = 6, /* so many fit in a slot */
    TEXT_WORDS = 1 + VALUE_TEXT_BYTES / TEXT_BYTES_PER_WORD,
    MOST_VALUE_WORDS = 2 + MOST_PARAMETERS * TEXT_WORDS,
};

/* The first word of the arguments has the call site, as an offset and the id of its module. Above
 * those it has a bit for each argument that could not be read. */
enum { SITE_MODULE_SHIFT = 32, UNREAD_SHIFT = 48 };

struct value_event {
    uint32_t kind;
    uint32_t function; /* an id, or 0 */
    uint32_t count;
    const uint64_t *words;
};

/* What it costs a thread to record an event of each kind, in cost units. */
struct value_costs {
    uint32_t of_kind[COMMON_VALUE_KINDS];
};

/* `arguments` stands at the number of the arguments of EVENT_VALUE_COSTS. */
struct value_costs value_costs_read(struct cursor arguments);

static inline uint32_t value_cost_of(const struct value_costs *costs, uint64_t kind)
{
    return kind < COMMON_VALUE_KINDS ? costs->of_kind[kind] : 0;
}

/* Within a run of events, the first words of an event are stored as differences from those of the
 * last similar event. Counters and addresses then take next to no room. */
enum { HISTORY_ROWS = 32, HISTORY_WORDS = 8 };

struct value_history {
    bool is_current; /* cleared when a run begins */
    uint64_t rows[HISTORY_ROWS][HISTORY_WORDS];
};

static inline uint64_t *value_history_row(struct value_history *history, uint64_t kind,
                                          uint64_t function)
{
    if (!history->is_current)
        *history = (struct value_history){.is_current = true};
    return history->rows[(function * 2 + kind) % HISTORY_ROWS];
}

/* A text is a word that has its length, and then its bytes. */
static inline uint64_t value_text_word(size_t bytes, bool is_cut)
{
    return 1 + 2 * bytes + is_cut;
}

/* In the place of a length, this says that the next word is a pointer which leads to no text. */
enum { NO_TEXT = 0 };

struct value_text {
    size_t bytes;
    bool is_cut;
    char data[VALUE_TEXT_BYTES];
};

/* Reads a text from `count` words. Returns how many it takes, or 0 if they are no text. */
size_t value_text_read(const uint64_t *words, size_t count, struct value_text *text);

enum parameter_type {
    TYPE_UNKNOWN = 0, /* it has no word */
    TYPE_SIGNED = 1,
    TYPE_UNSIGNED = 2,
    TYPE_BOOLEAN = 3,
    TYPE_FLOAT = 4,
    TYPE_POINTER = 5,
    TYPE_TEXT = 6,
};

/* The record of a function whose values are recorded has a list of these: its parameters in the
 * order of their words, and then its result. */
struct parameter {
    uint64_t type, bytes;
    bool is_result;
    struct span name;
    struct span enumerators; /* each is a varint and a string */
};

void parameter_write(struct buffer *out, const struct parameter *parameter);

/* Returns false at the end of the list, or at a malformed item. */
bool parameter_read(struct cursor *list, struct parameter *parameter);

#endif
