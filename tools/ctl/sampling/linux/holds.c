#include "tools/ctl/sampling/linux/holds.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/base/arithmetic.h"
#include "tools/ctl/sampling/linux/holder.h"
#include "tools/ctl/sampling/linux/stops.h"
#include "tools/platform/clock.h"

/* A second stop in the kernel within so few makes the next ones held. Stops that land there less
 * often are biased by less than a point. */
enum { NEAR_STOPS = 100, HELD_STOPS = 500 };

/* Each thread lengthens the hold, and one that is not found running loses its place. */
enum { MOST_THREADS = 4, IDLE_ROUNDS = 50 };

/* A hold is due a lead after its round, since the sampler must be waiting by then. The lead grows
 * when the sampler is late and shrinks otherwise, so it is late for one hold in 50. */
enum { FIRST_LEAD_NS = 60000, LEAD_STEP_NS = 200, LATE_STEPS = 50, MOST_SPARE_NS = 120000 };
enum { LOOKS_STEP_NS = 4000 };

/* A holder does not get the processor from a long system call, from a real-time thread, or under a
 * scheduler that lets a thread finish its turn. If that goes on, the holder rests. */
enum { PATIENCE_NS = 60000, MOST_ABSENCES = 16, RESTING_ROUNDS = 200 };

/* About so long after a hold, the sampler has finished with its stop. */
enum { STOP_NS = 50000 };

/* The threads' counters are read within so long of a hold's time, and so before its interrupt. */
enum { READING_NS = 4000 };

struct processor {
    int number;
    struct holder *holder;             /* NULL where we may not run */
    uint64_t due_ns;                   /* of the next hold, or 0 */
    uint64_t later_round_ns, later_ns; /* the round after, and what was planned for it */
    uint64_t lead_ns, looks_ns;        /* the second follows the median time that the looks take */
    unsigned absences, resting_rounds;
    bool was_late;
    size_t thread_count;
    struct place {
        struct watched_thread *thread;
        unsigned idle_rounds;
        struct counters counters; /* when the hold was due */
    } places[MOST_THREADS];
};

static struct processor *find_processor(struct watch *watch, int number)
{
    for (size_t i = 0; i < POINTER_COUNT(watch->processors); i++)
        if (POINTERS_IN(processor, watch->processors)[i]->number == number)
            return POINTERS_IN(processor, watch->processors)[i];
    struct processor *processor = number >= 0 && buffer_reserve(&watch->processors, sizeof(void *))
                                      ? malloc(sizeof *processor)
                                      : NULL;
    if (!processor)
        return NULL;
    cpu_set_t allowed;
    bool is_allowed =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 && CPU_ISSET((size_t)number, &allowed);
    *processor = (struct processor){number, is_allowed ? holder_create(number) : NULL,
                                    .lead_ns = FIRST_LEAD_NS};
    buffer_put(&watch->processors, (const void *)&processor, sizeof(void *));
    return processor;
}

static void leave(struct watched_thread *thread)
{
    struct processor *processor = thread->processor;
    for (size_t i = 0; processor && i < processor->thread_count; i++)
        if (processor->places[i].thread == thread)
            processor->places[i] = processor->places[--processor->thread_count];
    thread->processor = NULL;
}

static bool is_real_time(const struct watched_thread *thread)
{
    long policy = syscall(SYS_sched_getscheduler, thread->id) & ~(long)SCHED_RESET_ON_FORK;
    return policy != SCHED_OTHER && policy != SCHED_BATCH && policy != SCHED_IDLE;
}

/* The place of the thread that has been idle for longest is given away. */
static void place(struct watch *watch, struct watched_thread *thread)
{
    struct processor *processor = find_processor(watch, watch_read_processor(watch, thread));
    leave(thread);
    thread->is_beyond_holds =
        !processor || !processor->holder || (processor->resting_rounds && is_real_time(thread));
    if (thread->is_beyond_holds || processor->resting_rounds)
        return;
    struct place *places = processor->places, *idlest = places;
    for (size_t i = 0; i < processor->thread_count; i++)
        idlest = places[i].idle_rounds > idlest->idle_rounds ? &places[i] : idlest;
    if (processor->thread_count == MOST_THREADS)
        leave(idlest->thread);
    places[processor->thread_count++] = (struct place){.thread = thread};
    thread->processor = processor;
}

static bool needs_holds(const struct watch *watch, const struct watched_thread *thread)
{
    return thread->stops_to_hold && !thread->has_ended && !watch->plan.is_one_look &&
           !watch->is_settled;
}

void holds_note_stop(struct watch *watch, struct watched_thread *thread, bool was_in_kernel)
{
    thread->stops_to_hold -= thread->stops_to_hold > 0;
    thread->near_stops -= thread->near_stops > 0;
    if (was_in_kernel && !thread->youth.is_young) {
        thread->stops_to_hold = thread->near_stops || thread->stops_to_hold ? HELD_STOPS : 0;
        thread->near_stops = NEAR_STOPS;
    }
    if (!needs_holds(watch, thread) || watch_relies_on_events(thread))
        return;
    buffer_put(&watch->to_place, (const void *)&thread, sizeof(void *));
    if (was_in_kernel && thread->is_beyond_holds)
        watch->source.samples->doubt_ns += (int64_t)watch->source.samples->period_ns;
}

bool holds_take_on(struct watch *watch, struct watched_thread *thread)
{
    if (!needs_holds(watch, thread) || thread->is_followed)
        return false;
    place(watch, thread);
    if (thread->processor && thread->processor->number == sched_getcpu())
        leave(thread);
    return thread->processor != NULL;
}

bool holds_will_stop(const struct watched_thread *thread)
{
    return thread->processor && thread->processor->due_ns && !thread->is_followed;
}

/* As in a look, a thread is not stopped again before it has had a processor. One that the holder
 * has displaced has run since the hold was due, and one that the holder's interrupt has woken has
 * not.
 */
static bool post_stop(struct watch *watch, const struct place *place, bool is_held)
{
    struct watched_thread *thread = place->thread;
    struct ledger *ledger = &thread->ledger;
    struct counters counters;
    if (thread->has_ended || thread->stop || thread->is_followed ||
        !watch_read_counters(thread, &counters) ||
        (ledger->queueing.stack && counters.slices == ledger->counters.slices))
        return false;
    thread->was_displaced = counters.run_ns != place->counters.run_ns;
    /* Short waits for a processor are not worth a stop. */
    if ((is_held && !thread->was_displaced && !ledger_is_contended(ledger)) ||
        !watch_is_ready(thread) || stops_post(watch, thread, false) != 0)
        return false;
    thread->is_held = is_held;
    thread->ran_until_ns = 0;
    if (thread->is_blocked)
        ledger_stay_blocked(ledger, thread->still_ns);
    thread->is_blocked = false;
    ledger_count(ledger, counters, thread->stop_ns, watch_relies_on_events(thread));
    return true;
}

static enum hold await_hold(struct watch *watch, struct processor *processor)
{
    enum hold hold;
    uint64_t arrival_ns = now_ns();
    while (now_ns() + READING_NS < processor->due_ns)
        turns_give_way(&watch->turns);
    for (struct place *at = processor->places; at < processor->places + processor->thread_count;
         at++)
        watch_read_counters(at->thread, &at->counters);
    bool is_in_time = now_ns() < processor->due_ns + READING_NS;
    while ((hold = holder_claim(processor->holder)) == HOLD_IS_DUE &&
           now_ns() < processor->due_ns + PATIENCE_NS)
        turns_give_way(&watch->turns);
    if (hold == HOLD_HAS_BEGUN && !is_in_time)
        hold = HOLD_IS_OVER;
    processor->looks_ns = arrival_ns - watch->look_ns > processor->looks_ns
                              ? processor->looks_ns + LOOKS_STEP_NS
                              : less(processor->looks_ns, LOOKS_STEP_NS);
    if (hold == HOLD_IS_OVER && processor->lead_ns < MOST_SPARE_NS + processor->looks_ns)
        processor->lead_ns += (uint64_t)LATE_STEPS * LEAD_STEP_NS;
    else if (processor->lead_ns >= LEAD_STEP_NS)
        processor->lead_ns -= LEAD_STEP_NS;
    processor->absences = hold == HOLD_IS_DUE ? processor->absences + 1 : 0;
    return hold;
}

/* Where the sampler runs, its own timer has done what a holder would. */
static void arrange(struct watch *watch, struct processor *processor)
{
    const uint64_t *rounds_ns = watch->source.due_ns;
    uint64_t now = now_ns(), free_ns = now + STOP_NS;
    uint64_t due_ns = processor->later_round_ns == rounds_ns[0] && rounds_ns[0] > free_ns
                          ? processor->later_ns
                          : (rounds_ns[0] > free_ns ? rounds_ns[0] : free_ns) + processor->lead_ns;
    processor->due_ns = processor->thread_count && processor->number != sched_getcpu() ? due_ns : 0;
    processor->later_round_ns = rounds_ns[1];
    processor->later_ns = rounds_ns[1] + processor->lead_ns;
    bool is_foreseen = rounds_ns[1] > due_ns + STOP_NS && processor->places[0].idle_rounds == 0 &&
                       !watch->has_events;
    holder_set(processor->holder, processor->due_ns, is_foreseen ? processor->later_ns : 0);
}

static void drop_all(struct processor *processor)
{
    while (processor->thread_count)
        leave(processor->places[0].thread);
}

/* The sampler's lateness does not depend on the thread's stack, so that sample can be left out. A
 * holder's absence does. */
static void take_hold(struct watch *watch, struct processor *processor)
{
    enum hold hold =
        processor->number == sched_getcpu() ? HOLD_IS_DUE : await_hold(watch, processor);
    bool is_left_out = hold == HOLD_IS_OVER && !processor->was_late;
    processor->was_late = hold == HOLD_IS_OVER;
    struct watched_thread *posted[MOST_THREADS];
    size_t count = 0;
    for (size_t i = processor->thread_count; i--;) {
        struct watched_thread *thread = processor->places[i].thread;
        bool is_posted =
            !is_left_out && post_stop(watch, &processor->places[i], hold == HOLD_HAS_BEGUN);
        if (is_posted)
            posted[count++] = thread;
        if (is_posted ? watch_relies_on_events(thread) || thread->stops_to_hold <= 1
                      : ++processor->places[i].idle_rounds > IDLE_ROUNDS || thread->has_ended)
            leave(thread);
    }
    if (processor->absences >= MOST_ABSENCES) {
        processor->absences = 0;
        processor->resting_rounds = RESTING_ROUNDS;
        drop_all(processor);
    }
    arrange(watch, processor);
    for (size_t i = 0; i < count; i++)
        stops_collect(watch, posted[i]);
}

void holds_take_round(struct watch *watch)
{
    for (size_t i = 0; i < POINTER_COUNT(watch->processors); i++) {
        struct processor *processor = POINTERS_IN(processor, watch->processors)[i];
        processor->resting_rounds -= processor->resting_rounds > 0;
        if (processor->due_ns)
            take_hold(watch, processor);
    }
    for (size_t i = 0; i < POINTER_COUNT(watch->to_place); i++)
        place(watch, POINTERS_IN(watched_thread, watch->to_place)[i]);
    watch->to_place.bytes = 0;
    for (size_t i = 0; i < POINTER_COUNT(watch->processors); i++) {
        struct processor *processor = POINTERS_IN(processor, watch->processors)[i];
        if (processor->thread_count && !processor->due_ns)
            arrange(watch, processor);
    }
}

void holds_cancel(struct watch *watch)
{
    watch->to_place.bytes = 0;
    for (size_t i = 0; i < POINTER_COUNT(watch->processors); i++) {
        struct processor *processor = POINTERS_IN(processor, watch->processors)[i];
        drop_all(processor);
        if (processor->due_ns)
            arrange(watch, processor);
    }
}

void holds_deinit(struct watch *watch)
{
    for (size_t i = 0; i < POINTER_COUNT(watch->processors); i++) {
        holder_destroy(POINTERS_IN(processor, watch->processors)[i]->holder);
        free(POINTERS_IN(processor, watch->processors)[i]);
    }
    buffer_deinit(&watch->processors);
    buffer_deinit(&watch->to_place);
}
