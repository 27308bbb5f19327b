#include "runtime/store/triggers.h"

#include "runtime/functions/selection.h"
#include "runtime/platform/text.h"
#include "runtime/state/clock.h"
#include "runtime/state/messages.h"
#include "runtime/state/settings.h"
#include "runtime/store/thread_list.h"

enum {
    /* Replay needs a tree of paths, but triggers do not read it, so it is emptied at this size. */
    MOST_PATHS = 1 << 18,
    /* A slow call gets this long to end, so that its snapshot shows the whole of it. */
    GRACE_MS = 500,
    LOOK_MS = 200,
};

static struct trigger *first_trigger(void)
{
    return (struct trigger *)settings.triggers.data;
}

static size_t trigger_count(void)
{
    return settings.triggers.bytes / sizeof(struct trigger);
}

/* The lowest limits among the triggers that match a function, each UINT64_MAX if there is none. */
struct limits {
    uint64_t ns, running_ns;
};

static const struct limits NO_LIMITS = {UINT64_MAX, UINT64_MAX};

static bool has_limit(struct limits limits)
{
    return limits.ns != UINT64_MAX || limits.running_ns != UINT64_MAX;
}

static struct limits find_limits(struct named_function named)
{
    struct limits limits = NO_LIMITS;
    for (size_t i = 0; i < trigger_count(); i++) {
        struct trigger *trigger = first_trigger() + i;
        uint64_t *limit_ns = trigger->is_for_running ? &limits.running_ns : &limits.ns;
        if (selection_matches(&trigger->patterns, &named) && trigger->ns < *limit_ns)
            *limit_ns = trigger->ns;
    }
    return limits;
}

bool triggers_watch(struct naming *naming, uint64_t address)
{
    return trigger_count() && has_limit(find_limits(naming_look_up(naming, address)));
}

static struct limits limits_of(const struct triggers *triggers, uint32_t frame)
{
    return ((const struct limits *)triggers->limits.data)[frame / 2];
}

static uint64_t ns_without(uint64_t ticks, uint64_t left_out_ticks)
{
    return ticks > left_out_ticks ? clock_ns_of_ticks(ticks - left_out_ticks) : 0;
}

static void put_duration(struct buffer *out, uint64_t ns)
{
    static const char *const units[] = {"us", "ms", "s"};
    size_t unit = 0;
    for (; ns >= 1000000 && unit < 2; unit++)
        ns /= 1000;
    text_append(out, "%zu.%zu %s", ns / 1000, ns / 100 % 10, units[unit]);
}

static void fire(struct triggers *triggers, uint32_t frame, uint64_t ns, const char *verb)
{
    uint64_t now_ns = os_monotonic_ns();
    if (triggers->is_due)
        return;
    if (now_ns < triggers->rest_until_ns) {
        triggers->too_soon++;
    } else if (settings.max_bytes && triggers->snapshot_bytes >= settings.max_bytes) {
        if (triggers->too_large++ == 0)
            message_post(TO_BOTH,
                         "TRACE_TRIGGER has written TRACE_MAX_SIZE of snapshots, and stops");
    } else {
        struct named_function named = naming_function(triggers->naming, frame / 2, NULL);
        triggers->reason.bytes = 0;
        naming_put_name(&named, &triggers->reason);
        text_append(&triggers->reason, " %s ", verb);
        put_duration(&triggers->reason, ns);
        triggers->is_due = true;
        triggers->fired_ticks = clock_ticks();
        triggers->rest_until_ns = now_ns + settings.trigger_interval_ns;
    }
}

/* Whether the call was already past its limit when the last snapshot was taken. Such a call must
 * not count as one that got no snapshot. If it ends after the triggers have rested, it gets another
 * snapshot, which shows its end. */
static bool is_in_last_snapshot(const struct triggers *triggers, const struct timed_span *span,
                                uint64_t limit_ns)
{
    return os_monotonic_ns() < triggers->rest_until_ns &&
           span->start_ticks + clock_ticks_of_ns(limit_ns) < triggers->fired_ticks;
}

static bool on_call(struct call_timer *timer, const struct timed_span *span)
{
    struct triggers *triggers = timer->context;
    uint64_t ns = ns_without(span->ticks, span->stall_ticks);
    uint64_t running_ns = clock_ns_of_ticks(timed_span_running_ticks(span));
    struct limits limits = limits_of(triggers, span->frame);
    bool is_whole = span->has_start && span->has_end;
    if (ns > limits.ns && !is_in_last_snapshot(triggers, span, limits.ns))
        fire(triggers, span->frame, ns, is_whole ? "took" : "took over");
    else if (running_ns > limits.running_ns &&
             !is_in_last_snapshot(triggers, span, limits.running_ns))
        fire(triggers, span->frame, running_ns, is_whole ? "ran for" : "ran for over");
    return true;
}

bool triggers_init(struct triggers *triggers, struct naming *naming)
{
    *triggers =
        (struct triggers){.naming = naming, .timer = {.on_span = on_call, .context = triggers}};
    return !trigger_count() || path_tree_init(&triggers->tree);
}

static bool learn_functions(struct triggers *triggers)
{
    while (triggers->is_watched.bytes <= naming_last_id(triggers->naming) &&
           !triggers->is_watched.failed) {
        uint32_t id = (uint32_t)triggers->is_watched.bytes;
        struct limits limits =
            id ? find_limits(naming_function(triggers->naming, id, NULL)) : NO_LIMITS;
        buffer_put(&triggers->limits, &limits, sizeof limits);
        buffer_put(&triggers->is_watched, &(uint8_t){has_limit(limits)}, 1);
    }
    triggers->timer.reported_functions = triggers->is_watched.data;
    triggers->timer.reported_function_count = (uint32_t)triggers->is_watched.bytes;
    uint64_t least_ns = UINT64_MAX;
    for (size_t i = 0; i < trigger_count(); i++)
        least_ns = first_trigger()[i].ns < least_ns ? first_trigger()[i].ns : least_ns;
    triggers->timer.min_ticks = clock_ticks_of_ns(least_ns);
    return !triggers->is_watched.failed && !triggers->limits.failed;
}

bool triggers_are_set(void)
{
    return trigger_count() != 0;
}

bool triggers_observe(struct triggers *triggers, const struct event_block *run)
{
    if (triggers->tree.count > MOST_PATHS) {
        if (!call_timer_forget_nodes(&triggers->timer, &triggers->tree, 1))
            return false;
        path_tree_truncate(&triggers->tree, 1);
    }
    struct replay_setup setup = {.tree = &triggers->tree, .timer = &triggers->timer};
    return learn_functions(triggers) && replay_block(&setup, run) == DECODER_OK;
}

void triggers_forget_thread(struct triggers *triggers, const struct thread *thread)
{
    call_timer_end_thread(&triggers->timer, thread->writer.stream.thread, 0);
}

void triggers_forget_fiber(struct triggers *triggers, uint64_t stack_id)
{
    call_timer_forget_fiber(&triggers->timer, stack_id);
}

/* How long an open call has run, up to the present if the thread's CPU clock tells. */
static uint64_t running_ns_of(const struct thread *thread, const struct timed_stack *stack,
                              const struct open_call *call)
{
    struct idle_stretch quiet = thread_list_time_quiet(thread);
    uint64_t idle_ticks = stack->stall_ticks - call->earlier_stall_ticks + stack->wait_ticks -
                          call->earlier_wait_ticks + quiet.wait_ticks;
    return ns_without(quiet.until_ticks ? quiet.until_ticks : thread->writer.stream.ticks,
                      call->start_ticks + idle_ticks);
}

/* A thread records a stall only when it is over, and the writer may have been holding the thread up
 * until just now. So a call must have been past its limit at the look before this one. */
static void look_at_thread(struct triggers *triggers, struct thread *thread, uint64_t now_ticks)
{
    const struct timed_stack *stack =
        call_timer_running_stack(&triggers->timer, thread->writer.stream.thread);
    for (uint32_t i = 0; stack && i < stack->depth; i++) {
        const struct open_call *call = &stack->calls[i];
        uint64_t entry_ticks = call->start_ticks - call->away_ticks;
        if (!triggers->is_watched.data[call->frame / 2] ||
            entry_ticks <= thread->writer.triggered_ticks || now_ticks < call->start_ticks)
            continue;
        uint64_t from_ticks = call->start_ticks + stack->stall_ticks - call->earlier_stall_ticks;
        uint64_t ns = ns_without(now_ticks, from_ticks);
        if (ns <= GRACE_MS * NS_PER_MS)
            continue;
        struct limits limits = limits_of(triggers, call->frame);
        uint64_t running_ns = limits.running_ns < ns ? running_ns_of(thread, stack, call) : 0;
        if (ns_without(triggers->looked_ticks, from_ticks) > limits.ns)
            fire(triggers, call->frame, ns, "has not returned after");
        else if (running_ns > limits.running_ns)
            fire(triggers, call->frame, running_ns, "has not returned after running for");
        else
            continue;
        thread->writer.triggered_ticks = entry_ticks;
    }
}

void triggers_look_at_open_calls(struct triggers *triggers)
{
    uint64_t now_ns = os_monotonic_ns();
    if (!trigger_count() || now_ns < triggers->look_due_ns)
        return;
    triggers->look_due_ns = now_ns + LOOK_MS * NS_PER_MS;
    uint64_t now_ticks = live_area_header()->alive_ticks;
    /* Nothing is missed by not looking while the triggers rest, because a call that hangs is still
     * open afterwards. */
    bool is_resting = now_ns < triggers->rest_until_ns;
    for (struct thread *thread = threads_first(); thread && !is_resting; thread = thread->next)
        if (thread->status != THREAD_FREE)
            look_at_thread(triggers, thread, now_ticks);
    triggers->looked_ticks = now_ticks;
}

const char *triggers_take_due(struct triggers *triggers)
{
    bool was_due = triggers->is_due;
    triggers->is_due = false;
    return was_due ? text_of(&triggers->reason) : NULL;
}

void triggers_note_snapshot(struct triggers *triggers, uint64_t bytes)
{
    triggers->snapshot_bytes += bytes;
}

void triggers_report(const struct triggers *triggers)
{
    if (triggers->too_soon)
        message_post(TO_TRACE,
                     "TRACE_TRIGGER: slow calls that got no snapshot, being within "
                     "TRACE_TRIGGER_INTERVAL of the last: %zu",
                     triggers->too_soon);
    if (triggers->too_large)
        message_post(
            TO_TRACE,
            "TRACE_TRIGGER: slow calls that got no snapshot, being past TRACE_MAX_SIZE: %zu",
            triggers->too_large);
}
