/* What the reader's tests share: loading built traces, and looking things up in the result. */
#ifndef TEST_SUPPORT_READER_SUPPORT_H
#define TEST_SUPPORT_READER_SUPPORT_H

#include <criterion/criterion.h>
#include <inttypes.h>

#include "test/support/trace_builder.h"
#include "tools/analysis/model/profile.h"

#define expect_u64(actual, expected)                                                               \
    cr_expect_eq((uint64_t)(actual), (uint64_t)(expected), "%s is %" PRIu64 ", not %" PRIu64,      \
                 #actual, (uint64_t)(actual), (uint64_t)(expected))

/* These load traces as a profile. They fail the test if loading fails, or if check_profile finds
 * that the profile breaks a promise of profile.h. */
struct profile *load_names(const char *const *names, size_t count, unsigned workers);
struct profile *load_name(const char *name);
struct profile *load_built(struct trace_builder *builder);
struct profile *load_with(const char *const *names, size_t count, struct profile_options options);
void check_profile(const struct profile *profile);

/* Expects loading to fail in this way, with a message that has `part`. */
void expect_refusal(const char *name, struct profile_options options, enum profile_failure failure,
                    const char *part);

/* Ends the trace, loads it and destroys the builder. */
struct profile *end_and_load(struct trace_builder *builder);

/* Returns a copy of the path with these symbols, joined by slashes, or fails the test if there is
 * none. The copy stays valid for the next 63 look-ups. */
const struct profile_path *path_named(const struct profile *profile, const char *symbols);

/* Like path_named, among the paths whose only label has this value. For NULL it looks among the
 * paths without labels. */
const struct profile_path *labelled_path(const struct profile *profile, const char *value,
                                         const char *symbols);

/* Whether `path` is a copy of the one at `index`. */
bool is_path(const struct profile *profile, uint32_t index, const struct profile_path *path);

/* A window in nanoseconds since the start. */
struct profile_selection window_of(uint64_t from_ns, uint64_t to_ns);

bool has_warning(const struct profile *profile, const char *part);

/* Returns the offset of a chunk in the built trace. `index` counts the chunks of that kind, from
 * 0. */
size_t chunk_offset(const struct trace_builder *builder, enum chunk_kind kind, size_t index);

/* Appends a chunk of events with exactly these streams, which need not be valid. */
void put_raw_events(struct trace_builder *builder, const uint16_t *symbols, const uint8_t *times,
                    size_t count, struct span arguments, uint64_t entries_and_exits);

/* A temporary folder. The paths that scratch_path and scratch_write return are valid until
 * scratch_remove. */
struct scratch {
    char path[256];
    struct buffer names;
};
struct scratch scratch_create(void);
const char *scratch_path(struct scratch *scratch, const char *name);
const char *scratch_write(struct scratch *scratch, const char *name, struct span contents);
void scratch_remove(struct scratch *scratch);

/* A pipe that already holds all of `contents`, which must fit into its buffer. `name` opens it as a
 * file. The caller closes the descriptor. */
struct filled_pipe {
    int descriptor;
    char name[32];
};
struct filled_pipe fill_pipe(struct span contents);

/* Returns a pseudo-random number under `limit`. A seed in `state` gives the same numbers on any
 * machine. */
uint64_t random_below(uint64_t *state, uint64_t limit);

#endif
