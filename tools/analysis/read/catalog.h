/* The records of one trace: all that it says apart from its events. One thread at a time. */
#ifndef TOOLS_ANALYSIS_READ_CATALOG_H
#define TOOLS_ANALYSIS_READ_CATALOG_H

#include "core/format/decoder.h"
#include "core/format/records.h"
#include "core/replay/net_time.h"
#include "tools/analysis/base/arena.h"
#include "tools/analysis/base/keyed_table.h"

/* The strings of its records are terminated copies in the arena. */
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
};

void catalog_init(struct catalog *catalog, struct arena *arena);
void catalog_deinit(struct catalog *catalog);

/* Whether chunks of this kind hold records that this version knows. */
bool catalog_takes(uint16_t kind);

/* `record` is the struct that belongs to `kind`. It replaces an earlier one with its id. */
enum decoder_status catalog_add(struct catalog *catalog, enum chunk_kind kind, const void *record);

/* Adds the records of a plain payload, up to the first that is malformed. */
enum decoder_status catalog_add_all(struct catalog *catalog, enum chunk_kind kind,
                                    struct span payload);

/* The clock's rate, with no hook costs. */
struct timing catalog_timing(const struct catalog *catalog);

/* The time from the process's start until `ticks`. 0 for earlier ones, and if it is unknown. */
uint64_t catalog_ns_until(const struct catalog *catalog, uint64_t ticks);

#endif
