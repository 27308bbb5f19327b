/* The records that describe a trace: its process, clock, modules, functions, threads and totals.
 * One table of layouts serves both writing and reading. Any thread may call these. */
#ifndef CORE_FORMAT_RECORDS_H
#define CORE_FORMAT_RECORDS_H

#include "core/base/cursor.h"
#include "core/format/format.h"
#include "core/format/times.h"

/* Each struct lists its numbers and then its strings, in the order that they have in the file,
 * except for the numbers that records.c lists as late. It relies on that, so a struct may have only
 * uint64_t and struct span members, and structs made of uint64_t. */

struct process_record {
    uint64_t pid, parent_pid, start_time, run_id, trace_id, clock;
    uint64_t tiny_ns;   /* TRACE_TINY_TIME, or 0 if it is unknown */
    uint64_t sample_ns; /* the time that a sample stands for, or 0 if the trace is exact */
    uint64_t tells_kernel_time;
    uint64_t bytes_to_next; /* from the end of this chunk to another trace in the file, or 0 */
    uint64_t records;       /* the RECORDS_ bits of values.h */
    uint64_t rank_count;    /* of its job, or 0 if that is unknown */
    uint64_t doubt_ns;      /* so much sampled time may be on wrong stacks, beyond chance */
    struct span program, arguments, host, clock_reason, live_path, job, rank, output_setting;
};

/* What an untimed call has cost in place so far, in cost units, and how many samples have hit one.
 */
struct sampled_cost {
    uint64_t units, hits;
};

struct clock_record {
    uint64_t ticks, monotonic_ns, wall_ns;
    struct sampled_cost untimed;
};

struct module_record {
    uint64_t id;
    uint64_t functions, hooked; /* that were to get hooks at run time, and that got them */
    struct span path, build_id;
};

struct function_record {
    uint64_t id, module, offset, flags;
    struct span symbol, unit, aliases;
    struct span parameters; /* if its values are recorded; see values.h */
};

struct thread_record {
    uint64_t id, os_id, flags, cpu_ns, repairs, stray_exits, switches, guesses;
    uint64_t read_ticks, accounted_ns, pooled_ns; /* the format's description explains these */
    struct span name;
};

struct end_record {
    uint64_t ticks;
};

struct note_record {
    struct span text;
};

struct labels_record {
    uint64_t id;
    struct span pairs; /* key, NUL, value, NUL and so on, sorted by key */
};

struct span_record {
    uint64_t thread, start_ticks, ticks;
};

struct excerpt_record {
    uint64_t flags, from_ticks, earlier_events;
    struct span reason;
};

struct checkpoint_record {
    uint64_t generation, bytes, hash, journal_position;
};

struct process_totals_record {
    uint64_t flags, events, gap_events, hook_ns, stall_ns;
    uint64_t inner_cost, outer_cost, untimed_cost, cost_uncertainty; /* as in an events chunk */
    uint64_t path_limit, gaps;
};

struct thread_totals_record {
    uint64_t id, members, calls, untimed_calls;
    struct times times;
};

struct path_totals_record {
    uint64_t rows_back, function, labels, calls, untimed_calls;
    struct times exclusive;
    struct margins inclusive_margins;
    struct span histogram;
};

struct folded_totals_record {
    uint64_t function, calls, untimed_calls;
    struct times exclusive, inclusive;
    struct span histogram;
};

enum usage_kind {
    USAGE_ALLOCATIONS = 0,
    USAGE_LOCKS = 1,
    USAGE_IO = 2,
    /* These have only live bytes and a peak, which is less than the sum of their paths' peaks. */
    USAGE_HEAP_OF_FUNCTION = 3,
    USAGE_HEAP_OF_PROCESS = 4,
};

struct usage_totals_record {
    uint64_t kind;
    uint64_t row; /* the number of a path, or 0; or for USAGE_HEAP_OF_FUNCTION a function's id */
    uint64_t holder, holder_thread; /* the thread is that of the longest wait */
    uint64_t count, bytes, ns, longest_ns, live_bytes, peak_bytes;
    struct span name;
};

/* Unlike the other records, this one has a fixed layout, because the processes of a run change it
 * in place. */
struct run_record {
    uint8_t is_locked;
    uint8_t matches[127];
    char failure[256]; /* terminated, and empty while there is none */
};

/* Appends a record. `record` points to the struct that belongs to `kind`, which must be a kind that
 * has records. */
void record_write(struct buffer *out, enum chunk_kind kind, const void *record);

/* Reads the next record of a payload. The record's strings point into the payload, and fields that
 * it lacks are zero. Returns false at the end, and for a malformed record, which also sets
 * payload->failed. The caller must check the ids. */
bool record_read(struct cursor *payload, enum chunk_kind kind, void *record);

#endif
