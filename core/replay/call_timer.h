/* Follows each call from its entry to its exit, across runs and chunks. It gives what sums by path
 * cannot: how long single calls took, and when they ran. Replay drives it. It makes no OS calls,
 * and one thread at a time may use it.
 *
 * A fiber's events on different threads may be replayed out of order. A call on a fiber that moves
 * to another thread is therefore cut at the move. */
#ifndef CORE_REPLAY_CALL_TIMER_H
#define CORE_REPLAY_CALL_TIMER_H

#include <stdatomic.h>

#include "core/format/values.h"
#include "core/replay/histogram.h"
#include "core/replay/leaf_durations.h"
#include "core/replay/path_tree.h"
#include "core/replay/recent_durations.h"

/* An untimed call has stamps inside it if it makes timed calls. It is taken to last from the first
 * of them to the last, and has that duration if it is at least this long without stalls. */
enum { SLOW_UNTIMED_TICKS = 1 << 16 };

enum timed_kind { TIMED_CALL, TIMED_WAIT, TIMED_LABELS, TIMED_GAP, TIMED_ENTRY, TIMED_VALUES };

/* A call, a wait, a stretch under labels or a gap, as the timer reports it. Its times are clipped
 * to the selection's window. Only spans of selected threads and labels are reported. A call is
 * judged by the labels at its entry, or at its first selected moment if its entry is not among the
 * events. */
struct timed_span {
    enum timed_kind kind;
    uint32_t thread, labels;
    uint32_t node;  /* of a call at its entry, or of the top frame in a wait */
    uint32_t frame; /* of a call */
    uint64_t stack_id;
    uint64_t start_ticks, end_ticks;
    uint64_t ticks; /* without the time in which its fiber was switched out */
    bool has_start, has_end;
    uint64_t stall_ticks, wait_ticks; /* parts of a call's ticks; fences are not counted */
    uint64_t skipped_ns;      /* of a call: the durations of its callees that had no steps */
    enum wait_kind wait_kind; /* of a wait */
    uint32_t depth;           /* of a call or an entry, from 0; for values, the open calls */
    bool is_unselected;       /* only steps and values are reported in spite of that */
    /* For a call or an entry, its arguments if `function` is not 0. The words last until the
     * listener returns. */
    struct value_event values;
};

static inline uint64_t timed_span_running_ticks(const struct timed_span *call)
{
    uint64_t idle_ticks = call->stall_ticks + call->wait_ticks;
    return call->ticks > idle_ticks ? call->ticks - idle_ticks : 0;
}

/* A counted call's entry lay in the selection. One that is under way began before the selection or
 * the trace did. An unselected one is never reported. */
enum call_standing { CALL_COUNTED, CALL_UNDER_WAY, CALL_UNSELECTED };

struct open_call {
    uint64_t start_ticks; /* later than its entry by away_ticks */
    uint64_t away_ticks;
    uint64_t earlier_stall_ticks, earlier_wait_ticks; /* its stack's sums at its entry */
    uint64_t skipped_ns;
    uint32_t node, frame, labels;
    enum call_standing standing;
    bool has_stamp;      /* if it is untimed: `start_ticks` is the first stamp inside it */
    uint16_t word_count; /* of its arguments, which are the last in its stack's `words` */
};

struct timed_stack {
    uint64_t key, id;
    uint32_t thread, depth, capacity;
    uint32_t labels;                  /* on a thread's own stack: the thread's labels */
    uint64_t labels_ticks;            /* since when it has had them */
    uint64_t running_id;              /* on a thread's own stack: the stack that it runs on */
    uint64_t suspend_ticks;           /* on a thread's own stack: when it last stopped recording */
    uint64_t left_ticks;              /* when a thread last left it */
    uint64_t stall_ticks, wait_ticks; /* sums over all time on it */
    struct open_call *calls;          /* outermost first */
    /* The arguments of the open calls, followed by those of a call that is about to be entered. */
    struct buffer words;
    uint32_t expected_function, expected_words;
    uint32_t reported_function; /* of the last call that ended, if that was reported */
};

struct value_reader {
    unsigned kinds; /* a bit for each value_event_kind that is wanted */
    struct value_history history;
    uint64_t words[MOST_VALUE_WORDS];
};

struct timer_event;

/* The frames that an event can enter by its symbol alone. */
enum { SYMBOL_FRAMES = 1 << 17 };

/* The caller fills in the members before `histograms`, and leaves the rest zero. */
struct call_timer {
    /* The clock's rate, multiplied by 2^32. If it is 0, the timer keeps no histograms. */
    uint64_t ns_per_tick;
    bool folds_all; /* all durations go to `folded`, which is much faster than keeping them by node
                     */
    /* If `on_span` is set, it gets the spans that are at least this long. The limit may be changed
     * at any time. */
    uint64_t min_ticks;
    /* `on_span` returns false if it runs out of memory. */
    bool (*on_span)(struct call_timer *timer, const struct timed_span *span);
    void *context;
    /* If this is not NULL, only gaps and calls are reported, and only the calls of functions whose
     * id has a nonzero byte here. An untimed call is then reported however short it is. */
    const uint8_t *reported_functions;
    uint32_t reported_function_count;
    /* If this is not NULL, value events are reported, whatever the limits above. A result is
     * reported only if its call was. */
    struct value_reader *values;
    /* Every frame is reported twice: as it is pushed, and as it is popped. That includes untimed
     * and unselected ones, and is much slower. */
    bool reports_steps;
    /* If the rate is set too, a call may have no steps if it is below `least_ticks` and has at
     * least `skipping_depth` callers. Its duration by that timer's rate goes to its caller's
     * skipped_ns. */
    uint32_t skipping_depth;
    const struct call_timer *skipping_rate;
    /* If this is not NULL, it has a result of call_timer_least_ticks for each of SYMBOL_FRAMES
     * frames. Shorter calls may then go unreported. Any thread may raise these limits. */
    const _Atomic uint32_t *least_ticks;
    /* If this is set, it gets the timer's events, to apply them to another timer. This one then
     * only counts the durations of the calls that are not among them. */
    bool (*relay)(struct call_timer *timer, const struct path_tree *tree,
                  const struct timer_event *event);

    /* The durations of calls, by node of the path tree. The array may be shorter than the tree. A
     * call is counted if it has a duration, and both its entry and its exit are selected. Call
     * call_timer_flush before reading them. */
    struct histogram *histograms;
    uint32_t histogram_count;
    /* The durations of the calls whose node was forgotten, by function id. */
    struct histogram *folded;
    uint32_t folded_count;
    struct recent_durations recent;
    struct leaf_durations leaves;

    /* During a run: the thread's own stack, the one that it runs on, and its labels. */
    struct timed_stack *own, *stack;
    uint32_t labels;

    struct timed_stack **stacks; /* a hash table */
    size_t stack_capacity, stack_count;
};

void call_timer_deinit(struct call_timer *timer);

/* Brings the histograms up to date. Returns false without memory. */
bool call_timer_flush(struct call_timer *timer);

/* Adds all histograms of `from`, whose nodes have become those in `moved_to`, and empties them.
 * Returns false without memory. */
bool call_timer_take_histograms(struct call_timer *timer, struct call_timer *from,
                                const uint32_t *moved_to);

/* Frees the histograms by node, which must have been flushed. Later calls start new ones. */
void call_timer_drop_histograms(struct call_timer *timer);

/* Reports the calls that are open on a thread's own stack and on the fiber that it runs, as cut at
 * `end_ticks`, and then forgets the thread. If `end_ticks` is 0, nothing is reported. Returns false
 * without memory. */
bool call_timer_end_thread(struct call_timer *timer, uint32_t thread, uint64_t end_ticks);

/* Reports the open calls of all remaining stacks, each as cut at the time when a thread last left
 * its stack. */
bool call_timer_end_all(struct call_timer *timer);

/* Forgets the open calls of a fiber that will not run again. */
void call_timer_forget_fiber(struct call_timer *timer, uint64_t stack_id);

/* Call this before the tree drops its nodes from `count` on. Their histograms go to `folded`, and
 * so will the durations of their open calls. Returns false without memory. */
bool call_timer_forget_nodes(struct call_timer *timer, const struct path_tree *tree,
                             uint32_t count);

/* The stack that a thread runs on, or NULL. */
const struct timed_stack *call_timer_running_stack(const struct call_timer *timer, uint32_t thread);

/* From which length on the timer must hear of a frame's calls, to report those of `min_ticks`. */
static inline uint32_t call_timer_least_ticks(uint32_t frame, uint64_t min_ticks)
{
    uint32_t most_ticks = frame & 1 ? SLOW_UNTIMED_TICKS : RECENT_DURATIONS;
    return min_ticks < most_ticks ? (uint32_t)min_ticks : most_ticks;
}

static inline uint64_t call_timer_ns(const struct call_timer *timer, uint64_t ticks)
{
    if (__builtin_expect((ticks >> 24 | timer->ns_per_tick >> 39) == 0, 1))
        return (ticks * timer->ns_per_tick + (1u << 31)) >> 32;
    return (uint64_t)(((__uint128_t)ticks * timer->ns_per_tick + (1u << 31)) >> 32);
}

#endif
