/* Builds a trace of random calls on several threads, and keeps a plain list of those calls as a
 * model. Tests compare what the reader finds in the trace with what the list gives. */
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

/* Totals, indexed by function. A call inside another call of the same function adds its time
 * again. */
struct sums {
    uint64_t calls[FUNCTIONS], inclusive_ns[FUNCTIONS];
};

/* Fills in the model and its builder. The calls are the same each time. */
void build_model(struct model *model, bool omits_spans);

/* Builds a fixed trace. Thread 1 is in main from 0 to 300 ns, and calls work from 100 to 200 ns.
 * Thread 2 enters work at 0, and ends inside it at 50 ns. */
struct trace_builder *build_small(void);

/* Adds up the listed calls within a window of time, on one thread or, for PROFILE_NONE, on all. */
struct sums sums_of_model(const struct model *model, uint64_t from_ns, uint64_t to_ns,
                          uint32_t thread);

/* Adds up the paths of a loaded profile. */
struct sums sums_of_paths(const struct profile *profile);

bool are_equal(struct sums a, struct sums b);

/* Reads the cursor to its end and closes it. The caller frees the spans. */
struct profile_span *take_spans(struct event_cursor *cursor, size_t *count);

/* Adds up the single calls that an event cursor yields. */
struct sums sums_of_walk(struct profile *profile);

struct profile *load_for_cursor(const char *name, struct profile_selection selection);

#endif
