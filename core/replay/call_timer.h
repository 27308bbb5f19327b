/* Follows each call from its entry to its exit, across runs and chunks, for what sums cannot tell:
 * how long single calls took, and when. Replay feeds it. It makes no OS calls. One thread at a
 * time.
 *
 * A fiber's events on different threads may come out of order, so a call on a fiber that has moved
 * to another thread is cut there. */
#ifndef CORE_REPLAY_CALL_TIMER_H
#define CORE_REPLAY_CALL_TIMER_H

#include "core/replay/histogram.h"
#include "core/replay/path_tree.h"

enum timed_kind { TIMED_CALL, TIMED_WAIT, TIMED_LABELS, TIMED_GAP };

/* Times are clipped to the selection. Only spans of selected threads and labels are reported: a
 * call by its labels at its entry, or at its first selected moment if it has no start. */
struct timed_span {
    enum timed_kind kind;
    uint32_t thread, labels;
    uint32_t node;  /* of a call at its entry, or of the top frame in a wait */
    uint32_t frame; /* of a call */
    uint64_t stack_id;
    uint64_t start_ticks, end_ticks;
    uint64_t ticks; /* without the time in which its fiber was switched out */
    bool has_start, has_end;
};

struct open_call {
    uint64_t start_ticks; /* later than its entry by away_ticks */
    uint64_t away_ticks;
    uint32_t node, frame, labels;
    enum { CALL_COUNTED, CALL_UNDER_WAY, CALL_UNSELECTED } standing;
};

struct timed_stack {
    uint64_t key, id;
    uint32_t thread, depth, capacity;
    uint32_t labels;         /* these two are the thread's, on its own stack */
    uint64_t labels_ticks;   /* since when */
    uint64_t running_id;     /* which stack the thread is on */
    uint64_t suspend_ticks;  /* when it last stopped recording */
    uint64_t left_ticks;     /* when a thread last left it */
    struct open_call *calls; /* outermost first */
};

/* Fill in the first six members, and leave the rest zero. */
struct call_timer {
    uint64_t ns_per_tick; /* times 2^32. 0 keeps no histograms */
    /* Spans at least this long are reported, if there is a listener. It may change this. */
    uint64_t min_ticks;
    bool (*on_span)(struct call_timer *timer, const struct timed_span *span); /* false: no memory */
    void *context;
    /* If given, only calls of the functions whose id has a nonzero byte here are reported. */
    const uint8_t *reported_functions;
    uint32_t reported_function_count;

    /* By node of the tree, as far as there are any. They have the timed calls whose entry and exit
     * both count. */
    struct histogram *histograms;
    uint32_t histogram_count;
    /* By function id, for the calls whose node was forgotten. */
    struct histogram *folded;
    uint32_t folded_count;

    struct timed_stack **stacks; /* a hash table */
    size_t stack_capacity, stack_count;
};

void call_timer_deinit(struct call_timer *timer);

/* Frees the histograms by node. Later calls start new ones. */
void call_timer_drop_histograms(struct call_timer *timer);

/* Reports the calls that are open on the thread's own stack and on the fiber that it runs, as cut
 * at `end_ticks`, and forgets it. For 0, only forgets. False without memory. */
bool call_timer_end_thread(struct call_timer *timer, uint32_t thread, uint64_t end_ticks);

/* Cuts the calls on all stacks that are left, each when its thread last left it. */
bool call_timer_end_all(struct call_timer *timer);

/* Forgets the open calls of a fiber that will not run again. */
void call_timer_forget_fiber(struct call_timer *timer, uint64_t stack_id);

/* The tree loses its nodes from `count` on. Their histograms, and later those of their open calls,
 * go to `homeless`. Call it before they are gone. False without memory. */
bool call_timer_forget_nodes(struct call_timer *timer, const struct path_tree *tree,
                             uint32_t count);

/* The stack that a thread runs on, or NULL. */
const struct timed_stack *call_timer_running_stack(const struct call_timer *timer, uint32_t thread);

static inline uint64_t call_timer_ns(const struct call_timer *timer, uint64_t ticks)
{
    if (__builtin_expect((ticks >> 24 | timer->ns_per_tick >> 39) == 0, 1))
        return (ticks * timer->ns_per_tick + (1u << 31)) >> 32;
    return (uint64_t)(((__uint128_t)ticks * timer->ns_per_tick + (1u << 31)) >> 32);
}

#endif
