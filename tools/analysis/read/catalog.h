/* The catalog of a trace holds its records of the process, clock, modules, functions, threads and
 * labels: all that gives meaning to the ids and ticks in its events. One thread at a time may use
 * it. */
#ifndef TOOLS_ANALYSIS_READ_CATALOG_H
#define TOOLS_ANALYSIS_READ_CATALOG_H

#include "core/format/decoder.h"
#include "core/format/records.h"
#include "core/replay/net_time.h"
#include "tools/analysis/base/arena.h"
#include "tools/analysis/base/keyed_table.h"

/* One reading of a thread's accounted time. */
struct time_reading {
    uint64_t thread, ticks, ns;
};

/* The strings of the records are copies in the arena, each with a NUL at its end. */
struct catalog {
    struct arena *arena;
    bool has_process, has_clock;
    bool run_has_failed; /* some process of the run was not recorded in full */
    struct process_record process;
    struct clock_record first_clock, last_clock;
    struct keyed_table modules, functions, threads, labels; /* records by id */
    struct keyed_table notes; /* each different text, as a const char * */
    struct excerpt_record excerpt;
    uint64_t end_ticks;
    /* The readings in all thread records, also in replaced ones. They are kept only if that is
     * asked for, or if the trace has lost its start. */
    bool keeps_readings;
    struct buffer readings;
};

void catalog_init(struct catalog *catalog, struct arena *arena);
void catalog_deinit(struct catalog *catalog);

/* Whether the records in chunks of this kind belong in a catalog. */
bool catalog_takes(uint16_t kind);

/* Adds a record, which replaces any earlier one with the same id. `record` points to the struct
 * that belongs to `kind`. */
enum decoder_status catalog_add(struct catalog *catalog, enum chunk_kind kind, const void *record);

/* Adds the records of an uncompressed payload, up to the first that is malformed. */
enum decoder_status catalog_add_all(struct catalog *catalog, enum chunk_kind kind,
                                    struct span payload);

/* Returns the clock's rate, with hook costs of 0. */
struct timing catalog_timing(const struct catalog *catalog);

/* Returns the time from the start of the process until `ticks`. It is 0 for ticks before the start,
 * and if the clock is unknown. */
uint64_t catalog_ns_until(const struct catalog *catalog, uint64_t ticks);

/* Returns the first tick that a report would show as this time or a later one. A time that is
 * copied from a report then selects the event that it came from. The clock's rate must be known. */
uint64_t catalog_ticks_at(const struct catalog *catalog, uint64_t wall_ns);

#endif
