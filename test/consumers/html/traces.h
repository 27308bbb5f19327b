/* The traces that html-traces can build. */
#ifndef TEST_CONSUMERS_HTML_TRACES_H
#define TEST_CONSUMERS_HTML_TRACES_H

#include "test/support/trace_builder.h"

enum { US = 1000, MS = 1000 * US };

struct named_trace {
    const char *name;
    void (*build)(struct trace_builder *b);
};

/* Those of awkward_traces.c. The last has no name. */
extern const struct named_trace AWKWARD_TRACES[];

uint32_t next_random(uint64_t *state);

#endif
