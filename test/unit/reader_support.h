/* What the reader's tests share: loading built traces, and looking things up in the result. */
#ifndef TEST_UNIT_READER_SUPPORT_H
#define TEST_UNIT_READER_SUPPORT_H

#include <criterion/criterion.h>
#include <inttypes.h>

#include "test/unit/trace_builder.h"
#include "tools/analyze/reader/profile.h"

#define expect_u64(actual, expected)                                                               \
    cr_expect_eq((uint64_t)(actual), (uint64_t)(expected), "%s is %" PRIu64 ", not %" PRIu64,      \
                 #actual, (uint64_t)(actual), (uint64_t)(expected))

/* These fail the test unless there is a profile, and it keeps the promises of profile.h. */
struct profile *load_names(const char *const *names, size_t count, unsigned workers);
struct profile *load_name(const char *name);
struct profile *load_built(struct trace_builder *builder);
void check_profile(const struct profile *profile);

/* Ends the trace, loads it and destroys the builder. */
struct profile *end_and_load(struct trace_builder *builder);

/* The path with these symbols, joined by slashes. The test fails without one. */
const struct profile_path *path_named(const struct profile *profile, const char *symbols);

bool has_warning(const struct profile *profile, const char *part);

/* Where a chunk of the given kind starts in the built trace; `index` counts those of that kind. */
size_t chunk_offset(const struct trace_builder *builder, enum chunk_kind kind, size_t index);

/* Appends an events chunk with exactly these streams, sound or not. */
void put_raw_events(struct trace_builder *builder, const uint16_t *symbols, const uint8_t *times,
                    size_t count, struct span arguments, uint64_t entries_and_exits);

/* A new directory, and paths in it. Removing it also frees those. */
struct scratch {
    char path[256];
    struct buffer names;
};
struct scratch scratch_create(void);
const char *scratch_path(struct scratch *scratch, const char *name);
const char *scratch_write(struct scratch *scratch, const char *name, struct span contents);
void scratch_remove(struct scratch *scratch);

/* The same numbers for the same seed on any machine. */
uint64_t random_below(uint64_t *state, uint64_t limit);

#endif
