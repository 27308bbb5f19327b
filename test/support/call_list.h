/* Built traces with a list of their calls, and the same calls as a walk gives them. */
#ifndef TEST_SUPPORT_CALL_LIST_H
#define TEST_SUPPORT_CALL_LIST_H

#include "test/support/crashed_trace.h"
#include "tools/analysis/cursor/event_cursor.h"

enum { FUNCTIONS = 5, MODEL_THREADS = 4, STEPS = 1500, DEEPEST = 6 };

struct call {
    uint32_t thread, function; /* as indexes */
    uint64_t start_ns, end_ns;
    bool has_end;
};

struct model {
    struct trace_builder *builder;
    struct call calls[STEPS];
    size_t count;
    uint64_t end_ns;
};

/* By function. A call inside another of the same function adds again. */
struct sums {
    uint64_t calls[FUNCTIONS], inclusive_ns[FUNCTIONS];
};

void build_model(struct model *model, bool omits_spans);

/* Thread 1 is in main/work from 100 to 200 and in main until 300. Thread 2 ends in work at 50. */
struct trace_builder *build_small(void);

struct sums sums_of_model(const struct model *model, uint64_t from_ns, uint64_t to_ns,
                          uint32_t thread);

struct sums sums_of_paths(const struct profile *profile);

bool are_equal(struct sums a, struct sums b);

/* Reads the cursor to its end and closes it. The caller frees the spans. */
struct profile_span *take_spans(struct event_cursor *cursor, size_t *count);

struct sums sums_of_walk(struct profile *profile);

struct profile *load_for_cursor(const char *name, struct profile_selection selection);

#endif
