/* Keeps the digests of a trace's loading, so that its timeline needs no second replay. The steps of
 * that timeline are not known yet, so they are a guess. If the guess is wrong, or the digests grow
 * too large, the trace is replayed again. Only the loading thread uses this. */
#ifndef TOOLS_ANALYSIS_REPLAY_DIGEST_KEPT_DIGESTS_H
#define TOOLS_ANALYSIS_REPLAY_DIGEST_KEPT_DIGESTS_H

#include "tools/analysis/replay/digest/call_limits.h"
#include "tools/analysis/replay/digest/steps.h"

struct kept_digests {
    struct trace_steps steps;
    struct call_limits limits;
    struct value_reader values;
    struct buffer list; /* a struct span for each digest */
    size_t bytes;
    bool has_given_up;
};

/* For a trace that is loaded whole and alone, and ends at `end_ticks`. This sets up the loading's
 * timer to look for the longest calls. Returns NULL without memory. */
struct kept_digests *kept_digests_create(const struct catalog *catalog, uint64_t end_ticks,
                                         struct call_timer *timer);
void kept_digests_destroy(struct kept_digests *kept);

/* Keeps a copy of a digest that the timer has just had. Returns false without memory. */
bool kept_digests_add(struct kept_digests *kept, struct span digest, struct call_timer *timer);

/* Whether they are all there, and cut into these steps. `kept` may be NULL. */
bool kept_digests_suit(const struct kept_digests *kept, const struct trace_steps *steps);

/* The result is empty after the last one. */
struct span kept_digest_at(const struct kept_digests *kept, size_t index);

#endif
