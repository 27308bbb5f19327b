#include "tools/ctl/sampling/linux/holds.h"

#include <sched.h>
#include <stdlib.h>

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
enum { FIRST_LEAD_NS = 60000, LEAD_STEP_NS = 200, LATE_STEPS = 50, MOST_SPARE_NS = 150000 };

/* A holder does not get the processor from a long system call, from a real-time thread, or under a
 * scheduler that lets a thread finish its turn. If that goes on, the holder rests. */
enum { PATIENCE_NS = 60000, MOST_ABSENCES = 16, RESTING_ROUNDS = 200 };

/* About so long after a hold, the sampler has finished with its stop. */
enum { STOP_NS = 50000 };

struct processor {
    int number;
    struct holder *holder;             /* NULL where we may not run */
    uint64_t due_ns;                   /* of the next hold, or 0 */
    uint64_t later_round_ns, later_ns; /* the round after, and what was planned for it */
    uint64_t lead_ns;
    unsigned absences, resting_rounds;
    bool was_late;
    size_t thread_count;
    struct place {
        struct watched_thread *thread;
        unsigned idle_rounds;
        bool was_blocked; /* when the hold was due */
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

/* The place of the thread that has been idle for longest is given away. */
static void place(struct watch *watch, struct watched_thread *thread)
{
    struct processor *processor = find_processor(watch, watch_read_processor(watch, thread));
    leave(thread);
    if (!processor || !processor->holder || processor->resting_rounds)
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
    if (needs_holds(watch, thread) && !watch_relies_on_events(thread))
        buffer_put(&watch->to_place, (const void *)&thread, sizeof(void *));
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

/* As in a look, a thread is not stopped again before it has had a processor. */
static bool is_running(const struct watched_thread *thread)
{
    char text[16];
    return !thread->has_ended && !thread->stop && !thread->is_followed &&
           thread->ledger.counters.slices != thread->stopped_slices &&
           watch_read_file(thread, FILE_OF_WAIT, text, sizeof text) && text[0] == 'r';
}

static bool post_stop(struct watch *watch, struct watched_thread *thread, bool is_held)
{
    struct ledger *ledger = &thread->ledger;
    if (!is_running(thread) || stops_post(watch, thread, false) != 0)
        return false;
    thread->is_held = is_held;
    if (thread->is_blocked)
        ledger_stay_blocked(ledger, thread->still_ns);
    thread->is_blocked = false;
    return true;
}

/* The holder's interrupt also wakes threads whose timers are nearly due. Those were not running. */
static enum hold await_hold(struct watch *watch, struct processor *processor)
{
    enum hold hold;
    uint64_t arrival_ns = now_ns();
    while (now_ns() < processor->due_ns)
        turns_give_way(&watch->turns);
    for (struct place *at = processor->places; at < processor->places + processor->thread_count;
         at++)
        at->was_blocked = at->thread->wait_pc && !is_running(at->thread);
    while ((hold = holder_claim(processor->holder)) == HOLD_IS_DUE &&
           now_ns() < processor->due_ns + PATIENCE_NS)
        turns_give_way(&watch->turns);
    if (hold == HOLD_IS_OVER && processor->lead_ns < MOST_SPARE_NS + arrival_ns - watch->look_ns)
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
        bool is_posted = !is_left_out && !processor->places[i].was_blocked &&
                         post_stop(watch, thread, hold == HOLD_HAS_BEGUN);
        processor->places[i].was_blocked = false;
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
