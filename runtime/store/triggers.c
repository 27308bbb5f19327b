#include "runtime/store/triggers.h"

#include "runtime/functions/selection.h"
#include "runtime/platform/text.h"
#include "runtime/state/clock.h"
#include "runtime/state/messages.h"
#include "runtime/state/settings.h"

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

/* The lowest limit among the triggers that match the function, or UINT64_MAX if none does. */
static uint64_t find_limit_ns(struct named_function named)
{
    uint64_t limit_ns = UINT64_MAX;
    for (size_t i = 0; i < trigger_count(); i++) {
        struct trigger *trigger = first_trigger() + i;
        if (selection_matches(&trigger->patterns, &named) && trigger->ns < limit_ns)
            limit_ns = trigger->ns;
    }
    return limit_ns;
}

bool triggers_watch(struct naming *naming, uint64_t address)
{
    return trigger_count() && find_limit_ns(naming_look_up(naming, address)) != UINT64_MAX;
}

static uint64_t limit_ns_of(const struct triggers *triggers, uint32_t frame)
{
    return ((const uint64_t *)triggers->limits_ns.data)[frame / 2];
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
    uint64_t ns = clock_ns_of_ticks(span->ticks);
    uint64_t limit_ns = limit_ns_of(triggers, span->frame);
    if (ns > limit_ns && !is_in_last_snapshot(triggers, span, limit_ns))
        fire(triggers, span->frame, ns, span->has_start && span->has_end ? "took" : "took over");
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
        uint64_t limit_ns =
            id ? find_limit_ns(naming_function(triggers->naming, id, NULL)) : UINT64_MAX;
        buffer_put(&triggers->limits_ns, &limit_ns, sizeof limit_ns);
        buffer_put(&triggers->is_watched, &(uint8_t){limit_ns != UINT64_MAX}, 1);
    }
    triggers->timer.reported_functions = triggers->is_watched.data;
    triggers->timer.reported_function_count = (uint32_t)triggers->is_watched.bytes;
    uint64_t least_ns = UINT64_MAX;
    for (size_t i = 0; i < trigger_count(); i++)
        least_ns = first_trigger()[i].ns < least_ns ? first_trigger()[i].ns : least_ns;
    triggers->timer.min_ticks = clock_ticks_of_ns(least_ns);
    return !triggers->is_watched.failed && !triggers->limits_ns.failed;
}

bool triggers_observe(struct triggers *triggers, const struct event_block *run)
{
    if (!trigger_count())
        return true;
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
        uint64_t ns = clock_ns_of_ticks(now_ticks - call->start_ticks);
        if (ns > limit_ns_of(triggers, call->frame) && ns > GRACE_MS * NS_PER_MS) {
            thread->writer.triggered_ticks = entry_ticks;
            fire(triggers, call->frame, ns, "has not returned after");
        }
    }
}

void triggers_look_at_open_calls(struct triggers *triggers)
{
    uint64_t now_ns = os_monotonic_ns();
    /* Nothing is missed by not looking while the triggers rest, because a call that hangs is still
     * open afterwards. */
    if (!trigger_count() || now_ns < triggers->look_due_ns || now_ns < triggers->rest_until_ns)
        return;
    triggers->look_due_ns = now_ns + LOOK_MS * NS_PER_MS;
    uint64_t now_ticks = live_area_header()->alive_ticks;
    for (struct thread *thread = threads_first(); thread; thread = thread->next)
        if (thread->status != THREAD_FREE)
            look_at_thread(triggers, thread, now_ticks);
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
