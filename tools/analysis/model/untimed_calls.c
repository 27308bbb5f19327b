#include "tools/analysis/model/untimed_calls.h"

#include "core/base/arithmetic.h"

/* A path on the way from a root to the path that the walk is at. */
struct caller {
    uint32_t path;
    struct untimed_bound own; /* the most exclusive time that it has */
    struct untimed_bound
        room; /* the same with that of the callers which have its untimed calls' time */
    struct untimed_bound untimed;
    uint64_t callees_ns;
    /* It has neither calls nor time, so it may be an untimed call that was open all along. */
    bool is_empty;
};

static uint64_t capped_sum(uint64_t a, uint64_t b)
{
    return a + least(b, UINT64_MAX - a);
}

struct untimed_bound untimed_bound_least(struct untimed_bound a, struct untimed_bound b)
{
    return (struct untimed_bound){least(a.ns, b.ns), least(a.running_ns, b.running_ns)};
}

static struct untimed_bound bound_of(uint64_t ns)
{
    return (struct untimed_bound){ns, ns};
}

static struct untimed_bound bound_sum(struct untimed_bound a, struct untimed_bound b)
{
    return (struct untimed_bound){capped_sum(a.ns, b.ns), capped_sum(a.running_ns, b.running_ns)};
}

uint64_t profile_tiny_ns(const struct profile *profile)
{
    uint64_t most_ns = 0;
    for (size_t i = 0; i < profile->process_count; i++) {
        const struct profile_process *process = &profile->processes[i];
        uint64_t ns = process->tiny_ns ? process->tiny_ns : UINT64_MAX;
        if (process->totals.untimed_calls && ns > most_ns)
            most_ns = ns;
    }
    return most_ns;
}

uint64_t profile_lifetime_of_threads_ns(const struct profile *profile)
{
    uint64_t ns = 0;
    for (size_t i = 0; i < profile->thread_count; i++) {
        const struct profile_thread *thread = &profile->threads[i];
        ns = capped_sum(ns, profile->processes[thread->process].duration_ns * thread->members);
    }
    return ns;
}

/* A function is tiny on average over all its callers. Its timed calls may show that it is not on
 * this path. Calls that are longer than two beats are timed anyway. */
static uint64_t longest_mean_ns(const struct profile_path *path, uint64_t tiny_ns)
{
    enum { TELLING_CALLS = 8, UNNOTICED_NS = 2000000 };
    uint64_t timed = path->calls - path->untimed_calls;
    uint64_t ns = path->exclusive.net_ns -
                  least(path->exclusive.waiting_parts.preempted, path->exclusive.net_ns);
    if (!path->untimed_calls || (timed < TELLING_CALLS && ns / path->calls <= tiny_ns))
        return tiny_ns;
    uint64_t mean_ns = least(ns / (timed ? timed : 1), UNNOTICED_NS);
    return mean_ns > tiny_ns ? mean_ns : tiny_ns;
}

static struct caller enter(const struct profile_path *path, uint32_t index,
                           const struct caller *parent, bool is_folded, uint64_t tiny_ns)
{
    const struct times *own = &path->exclusive;
    uint64_t high_ns = own->net_ns + margins_within(own->margins, own).above_ns, calls_ns;
    struct caller caller = {.path = index,
                            .own = {high_ns, high_ns - least(own->waiting_ns, high_ns)},
                            .is_empty = !path->calls && !own->raw_ns};
    caller.room =
        path->untimed_calls || caller.is_empty ? bound_sum(caller.own, parent->room) : caller.own;
    if (__builtin_mul_overflow(path->untimed_calls, longest_mean_ns(path, tiny_ns), &calls_ns))
        calls_ns = UINT64_MAX;
    caller.untimed = untimed_bound_least(bound_of(calls_ns), parent->room);
    /* A row of folded paths may hold both untimed calls and their callers. */
    if (is_folded && path->untimed_calls)
        caller.callees_ns = high_ns;
    return caller;
}

static bool leave(struct profile *profile, const struct caller *caller, struct caller *parent,
                  struct untimed_bound *all)
{
    parent->callees_ns =
        capped_sum(parent->callees_ns, caller->is_empty ? caller->callees_ns : caller->untimed.ns);
    *all = bound_sum(*all, untimed_bound_least(bound_of(caller->callees_ns), caller->own));
    struct profile_path *path = PATH_AT(profile, caller->path);
    if (!path->untimed_calls && path->untimed_callees_ns == caller->callees_ns)
        return true;
    path->untimed = caller->untimed;
    path->untimed_callees_ns = caller->callees_ns;
    return profile_change_path(profile, caller->path, path);
}

bool profile_bound_untimed_calls(struct profile *profile, uint64_t tiny_ns,
                                 struct untimed_bound *all)
{
    *all = bound_of(0);
    if (!tiny_ns)
        return true;
    struct buffer stack = {0};
    struct caller next = {.room = bound_of(profile_lifetime_of_threads_ns(profile))};
    buffer_put(&stack, &next, sizeof next);
    bool ok = !stack.failed;
    for (uint32_t i = 0; ok && i <= profile->path_count; i++) {
        const struct profile_path *path = i < profile->path_count ? PATH_AT(profile, i) : NULL;
        struct caller *callers = (struct caller *)stack.data;
        size_t top = stack.bytes / sizeof next - 1;
        for (; ok && top > (path ? path->depth : 0); top--)
            ok = leave(profile, &callers[top], &callers[top - 1], all);
        stack.bytes = (top + 1) * sizeof next;
        if (path) {
            bool is_folded =
                profile->functions && profile->functions[path->function].flags & FUNCTION_OVERFLOW;
            next = enter(path, i, &callers[top], is_folded, tiny_ns);
            buffer_put(&stack, &next, sizeof next);
        } else {
            *all =
                bound_sum(*all, untimed_bound_least(bound_of(callers->callees_ns), callers->room));
        }
        ok &= !stack.failed;
    }
    buffer_deinit(&stack);
    return ok;
}
