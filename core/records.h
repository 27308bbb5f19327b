/* The records that describe a trace: its process, clock, modules, functions and threads. One table
 * of fields serves writing and reading. Any thread. */
#ifndef CORE_RECORDS_H
#define CORE_RECORDS_H

#include "core/cursor.h"
#include "core/format.h"

/* Each record lists its numbers, then its strings, in the order of the file. */

struct process_record {
    uint64_t pid, parent_pid, start_time, run_id, trace_id, clock;
    struct span program, arguments, host, clock_reason, live_path;
};

struct clock_record {
    uint64_t ticks, monotonic_ns, wall_ns;
};

struct module_record {
    uint64_t id;
    struct span path, build_id;
};

struct function_record {
    uint64_t id, module, offset, flags;
    struct span symbol, unit, aliases;
};

struct thread_record {
    uint64_t id, os_id, flags, cpu_ns, repairs, stray_exits, switches, guesses;
    struct span name;
};

struct end_record {
    uint64_t ticks;
};

struct note_record {
    struct span text;
};

/* `record` is the struct that belongs to `kind`, which is any known kind but CHUNK_EVENTS. */
void record_write(struct buffer *out, enum chunk_kind kind, const void *record);

/* Reads the next record of a payload; its strings point into that. False at the end, and for a
 * malformed record, which sets payload->failed. Ids are the caller's to check. */
bool record_read(struct cursor *payload, enum chunk_kind kind, void *record);

#endif
