/* The layout of the live file. A traced process keeps its threads' ring buffers and stacks in this
 * shared mapping, so that others can read them while it runs or after it has died.
 *
 * A link is an offset in the file, and 0 means none. The process stores a link only after the item
 * that it points to is complete. A reader must still check every link, since the file may be
 * damaged. */
#ifndef CORE_FORMAT_LIVE_H
#define CORE_FORMAT_LIVE_H

#include <stdatomic.h>
#include <stdint.h>

#define LIVE_MAGIC 0x4556494c43525489u /* "\x89TRCLIVE" */
#define LIVE_SUFFIX ".live"

/* A file is locked by locking this one byte, far past its end, because on some file systems a lock
 * keeps readers out of the bytes that it covers. In addition, all processes of a run share a lock
 * on the next byte of the run's first trace. */
#define LIVE_LOCK_OFFSET ((uint64_t)1 << 62)

/* On Windows a process publishes the path of its trace, in UTF-8, in a shared memory section. The
 * section's name is this prefix and the pid, and it is among the global objects or those of the
 * process's session. */
#define LIVE_SECTION_PREFIX "trace-process-"
enum { LIVE_SECTION_BYTES = 64 << 10 };

enum {
    LIVE_VERSION = 3,
    FIRST_LIVE_VERSION = 2, /* which has the same layout, but no fused calls and no SLOT_RETIME */
    LIVE_NAME_BYTES = 16,
    LIVE_GIVEN_NAME_BYTES = 120,
    LIVE_BUILD_ID_BYTES = 32,
    LIVE_SHARE_PARTS = 1024,
};

enum {
    LIVE_PARTIAL = 1, /* some state had to go into plain memory, so this file lacks it */
    LIVE_PAUSED = 2,  /* the trace has all that was recorded: slots in ring buffers do not count */
    LIVE_DORMANT = 4, /* paused, and the threads' frames are out of date too */
    LIVE_LEFT = 8,    /* the process ends, or runs another program, of its own accord */
};

/* What the process does with its events at present. */
enum live_mode { LIVE_EVENTS, LIVE_SUMMARY, LIVE_FLIGHT_RECORDER };

/* The journal is a circular buffer of chunks. A summary keeps in it the events since its last
 * checkpoint, and the flight recorder keeps its whole history in it.
 *
 * A position counts bytes since the start of the run. It lies at that count modulo `bytes`, so a
 * chunk may wrap around. The process moves `tail` before it overwrites anything, so a reader's copy
 * is good from where `tail` stands after the copying. `offset` and `bytes` change only after `tail`
 * has passed all earlier positions. */
struct live_journal {
    _Atomic uint64_t offset, bytes;
    _Atomic uint64_t tail, head; /* each at the start of a chunk */
    /* A flight recorder has every event after this time. It is 0 if none has been lost. */
    _Atomic uint64_t lost_ticks;
};

enum live_command {
    LIVE_START = 1,    /* for `argument` nanoseconds, or until further notice for 0 */
    LIVE_STOP = 2,     /* `result` of both is 1 if that changed nothing */
    LIVE_FLUSH = 3,    /* all events so far go to the trace or the journal */
    LIVE_SNAPSHOT = 4, /* `result` is the N of the file written beside the trace */
};

/* The mailbox through which another process gives orders. The sender takes an exclusive lock on the
 * live file, waits until `answered` equals `asked`, fills in its order, raises `asked`, and waits
 * for `answered` again. The writer looks at the mailbox about every 50 ms. A snapshot of `NAME.trc`
 * is written to `NAME.<pid>.snapshot-N.trc`. */
struct live_control {
    _Atomic uint32_t asked, answered;
    _Atomic uint32_t command;
    _Atomic uint32_t error; /* an errno value, or 0 */
    _Atomic uint64_t argument, result;
};

/* The header is at offset 0. It does not say whether the process is alive: the process holds an
 * exclusive lock on its trace file for as long as it lives. */
struct live_header {
    uint64_t magic;
    uint32_t version;
    _Atomic uint32_t flags;
    uint64_t trace_id;
    _Atomic uint64_t first_thread;
    _Atomic uint64_t first_module;
    _Atomic uint64_t alive_ticks; /* when the writer last woke */
    _Atomic uint64_t trace_bytes; /* the trace is at least this long */
    _Atomic uint32_t inner_cost, outer_cost, untimed_cost, cost_uncertainty; /* as in a chunk */
    _Atomic uint32_t fence_ticks;

    _Atomic uint32_t mode;
    uint64_t pid; /* as the process sees it */
    _Atomic uint64_t first_text;
    struct live_journal journal;
    struct live_control control;
    _Atomic uint32_t armings;    /* how often the hooks were put back after being dormant */
    _Atomic uint64_t lock_table; /* LIVE_LOCKS of struct live_lock, under TRACE_WATCH=locks */
    /* In cost units: what its arguments and result add to a call, and watching an allocation. */
    _Atomic uint32_t values_cost, watch_cost;
    _Atomic uint64_t delivered_chunks; /* how many the program's threads have encoded themselves */
};

/* A block is an array of 2^order items. Its offset and its order share one word, so that both
 * change at once. Blocks are aligned to 64 bytes, which leaves the low bits for the order. */
static inline uint64_t live_block(uint64_t offset, unsigned order)
{
    return offset | order;
}

static inline uint64_t live_block_offset(uint64_t block)
{
    return block & ~(uint64_t)63;
}

static inline uint64_t live_block_items(uint64_t block)
{
    return (uint64_t)1 << (block & 63);
}

enum {
    FRAME_INLINED = 1, /* shares the machine frame of the one below */
    FRAME_MOVED = 2,   /* the entry's stack pointer is set */
    FRAME_SIGNAL = 4,  /* the first of a signal handler, perhaps on another stack */
    FRAME_UNTIMED = 8,
    FRAME_ZONE = 16,   /* always inlined, or below all other frames */
    FRAME_SEEN = 32,   /* untimed, and already open when the thread last looked at its stack */
    FRAME_JUMPED = 64, /* its function has made a tail jump, and ends with the jump's target */

    FRAME_DOUBTED = 128,   /* a jump may have abandoned it; its sp is 0, to fail the quick tests */
    FRAME_UNWATCHED = 512, /* its function has jumped away, and no hook will see that return */
};

/* One open call on a thread's stack. Frame 0 is a sentinel, and frame `depth` is the top. */
struct live_frame {
    uint64_t function;
    uint64_t call_site; /* the return address of the machine frame */
    uint64_t sp;        /* the stack pointer at which it was last seen to make calls */
    uint32_t hook_site; /* low half of the entry hook's return address */
    uint16_t flags;
    uint16_t entry_sp_high; /* these two hold what sp was at first */
    uint32_t entry_sp_low;
    uint32_t last_site; /* like hook_site, of the latest hook that left this frame on top */
};

/* One word holds a thread's cursor (the slots it has written, modulo 2^32) and the byte offset of
 * its top frame, so that one store commits an event and its effect on the stack. */
static inline uint32_t live_cursor(uint64_t state)
{
    return (uint32_t)(state >> 32);
}

static inline uint32_t live_depth(uint64_t state)
{
    return (uint32_t)state / (uint32_t)sizeof(struct live_frame);
}

/* The record of one thread. When a thread has ended, its record stays in the list and is reused for
 * another. A thread's slot number n is item n modulo the size of its ring buffer. */
struct live_thread {
    _Atomic uint64_t state;
    _Atomic uint64_t ring_buffer; /* a block of slots */
    _Atomic uint64_t frames;      /* a block of bytes that holds the frames */
    _Atomic uint64_t repairs, stray_exits, switches, guesses;
    _Atomic uint64_t cpu_ns;

    _Atomic uint64_t next;
    _Atomic uint32_t id;    /* 0 while the record is free */
    _Atomic uint32_t flags; /* as in a thread record */
    uint64_t os_id;
    char name[LIVE_NAME_BYTES]; /* padded with NULs, and perhaps not terminated */
    _Atomic uint32_t written;   /* the cursor up to which the trace has the slots */

    /* These two tell a reader what a thread that stores no slots is doing. As long as its cursor
     * equals quiet_cursor, the thread has spent quiet_share of the time since its last event
     * waiting, as of the writer's last look. */
    _Atomic uint32_t quiet_cursor;
    _Atomic uint32_t quiet_share; /* 0 if unknown; otherwise 1 more than its LIVE_SHARE_PARTS */

    _Atomic uint32_t labels;
    _Atomic uint64_t dropped_events;        /* since the last SLOT_GAP, which does not count them */
    char given_name[LIVE_GIVEN_NAME_BYTES]; /* like `name`, and replaces it unless it is empty */
    _Atomic uint32_t armings; /* its frames are out of date unless this is the header's */

    /* How much of the waiting in quiet_share the thread was preempted, in the same form. */
    _Atomic uint16_t quiet_preempted_share;
    uint16_t has_wait_kinds; /* its waits are made by slot_wait */

    _Atomic uint64_t awaited_lock; /* its address, while the thread waits for it */
};

enum { LIVE_LOCKS_ORDER = 12, LIVE_LOCKS = 1 << LIVE_LOCKS_ORDER, LIVE_LOCK_WAYS = 4 };
enum { LIVE_LOCK_NAME_BYTES = 96 };

/* A stretch in which a thread had a lock. `from_ticks` is 0 if nobody waited when it began, and
 * `to_ticks` is 0 as long as it is not known to have ended. */
struct live_hold {
    uint64_t function, thread;
    uint64_t from_ticks, to_ticks;
};

struct live_lock {
    _Atomic uint64_t address;
    uint64_t claim;                       /* higher for an entry that its lock took later */
    _Atomic uint64_t waiters, wait_ticks; /* when the last of them came */
    struct live_hold latest, longest;
    char name[LIVE_LOCK_NAME_BYTES]; /* terminated, and empty until someone has waited */
};

/* A lock's entry is one of the LIVE_LOCK_WAYS from this index on. */
static inline uint32_t live_lock_set(uint64_t address)
{
    return (uint32_t)(address * 0x9e3779b97f4a7c15u >> (64 - LIVE_LOCKS_ORDER)) / LIVE_LOCK_WAYS *
           LIVE_LOCK_WAYS;
}

enum { TEXT_OF_FUSED_CALLS = 1 << 30 };

/* The name of a zone, a set of labels in the form of a labels_record, or the events of fused calls.
 * Each of the three kinds has its own ids, from 1. */
struct live_text {
    _Atomic uint64_t next;
    uint32_t id;
    uint32_t
        function_flags; /* with FUNCTION_ZONE for a zone, 0 for labels, or TEXT_OF_FUSED_CALLS */
    uint32_t bytes;
    char text[];
};

/* A loaded program or library. An unloaded one is marked as retired only after all events in it are
 * in the trace. */
struct live_module {
    _Atomic uint64_t next;
    uint64_t start, end; /* the addresses it covers */
    uint64_t bias;       /* address less offset */
    uint32_t id;
    _Atomic uint32_t retired;
    uint32_t build_id_bytes;
    uint32_t path_bytes;
    uint8_t build_id[LIVE_BUILD_ID_BYTES];
    char path[]; /* terminated */
};

#endif
