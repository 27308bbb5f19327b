/* Adds up allocations, waits for locks and I/O by their owner, which is a call path. A summary and
 * the analyzer share it. It makes no OS calls, and one thread at a time may use a ledger.
 *
 * A block may be freed on another thread, whose events may come earlier in the trace. So
 * allocations and frees carry a sequence number, and wait here until their turn. */
#ifndef CORE_REPLAY_LEDGER_H
#define CORE_REPLAY_LEDGER_H

#include "core/format/records.h"
#include "core/format/values.h"

/* The value events that a ledger takes. */
enum {
    USAGE_EVENTS =
        1 << VALUES_ALLOCATION | 1 << VALUES_FREE | 1 << VALUES_LOCK_WAIT | 1 << VALUES_IO
};

struct usage_event {
    enum value_event_kind kind;
    uint64_t sequence, address, bytes;
    bool is_mapping;   /* it is of pages, so a free may be of a part of a block, or of several */
    uint64_t moved_by; /* if a mapping was moved here, how far back in the sequence it was freed */
    uint64_t duration; /* in ticks, unless the caller converts it */
    uint32_t holder;   /* a function, or 0 */
    uint64_t holder_thread;
    struct value_text name;
};

/* Returns false if the event lacks words. */
bool usage_event_read(const struct value_event *values, struct usage_event *event);

/* The heap of a path is part of that of its function, which is part of that of the process. */
struct usage_account {
    struct usage_totals_record totals; /* its name is only valid in ledger_totals */
    uint32_t whole;                    /* the account that it is part of, plus 1 */
    uint32_t name_at;
};

struct ledger_table {
    struct ledger_entry *entries;
    size_t capacity, count;
};

/* All zero is an empty ledger. */
struct ledger {
    size_t most_accounts; /* past so many, new names are lumped together; 0 for no limit */
    struct buffer accounts, names;
    struct ledger_table index, blocks;
    struct buffer mappings; /* the live ones, by address */
    struct buffer waiting;  /* a heap, by sequence number */
    uint64_t next_sequence;
    uint64_t idle_sequence; /* plus 1, of the last unmapping that met no live mapping */
    bool failed;            /* memory ran out */
};

void ledger_deinit(struct ledger *ledger);

/* An event with this owner is not counted, but a free still frees. */
#define NO_OWNER UINT32_MAX

/* `function` is the owner's. Both become the `row` of an account. */
void ledger_add(struct ledger *ledger, const struct usage_event *event, uint32_t owner,
                uint32_t function);

/* Stops waiting for the events that are missing. */
void ledger_flush(struct ledger *ledger);

static inline size_t ledger_count(const struct ledger *ledger)
{
    return ledger->accounts.bytes / sizeof(struct usage_account);
}

struct usage_totals_record ledger_totals(const struct ledger *ledger, size_t index);

#endif
