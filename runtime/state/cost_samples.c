#include "runtime/state/cost_samples.h"

#include "core/format/format.h"
#include "runtime/state/clock.h"
#include "runtime/state/mailbox.h"
#include "runtime/state/this_process.h"

enum {
    /* With fewer hits, the cost is known no better than by timing a probe. */
    LEAST_HITS = 8,
    /* Samples come often at first, so that a short program gets enough. After each round of them,
     * the interval doubles and all earlier ones count half, so that no time outweighs another. */
    FIRST_INTERVAL_NS = NS_PER_MS / 10,
    ROUND_SAMPLES = 1024,
    FREQUENT_ROUNDS = 2,
    MOST_DOUBLINGS = 7,
    /* The writer rests after so many turns in which no thread has wanted a sample. */
    LINGERING_TURNS = 3,
    /* A thread was running at the interruption if it was just before, and sees the beat at once. */
    RECENT_TICKS = 1 << 18,
    PROMPT_TICKS = 1 << 15,
    SWITCH_TICKS = 1 << 16, /* from the writer to a thread on the same processor */
    /* A sample cannot see the call of a hook, its stub, its first instructions, its return, or the
     * few events that go on to C. */
    SEEN_PERCENT = 84,
    /* A function's own samples count as much as the even weight once it has so many hits. */
    HITS_OF_BELIEF = 10,
    HEAVIEST = 4 * EVEN_WEIGHT,
    PLACES_TRIED = 4,
};

static struct cost_samples *const samples = &this_process.cost_samples;

void cost_samples_want(void)
{
    if (!atomic_load_explicit(&samples->is_wanted, memory_order_relaxed))
        samples->is_wanted = true;
}

void cost_samples_want_now(void)
{
    if (!samples->may_be_woken || !atomic_exchange(&samples->may_be_woken, false))
        return;
    samples->is_wanted = true;
    mailbox_wake();
}

static void add_to(struct sample_sums *sums, struct cost_sample sample)
{
    sums->density += sample.density;
    sums->mean_density += sample.mean_density;
    sums->timed_share += sample.timed_share;
    sums->hits += sample.is_hit ? EVEN_WEIGHT : 0;
}

/* A function that finds no place keeps the even weight. */
void cost_samples_add(uint64_t timed_function, struct cost_sample sample)
{
    add_to(&samples->all, sample);
    for (uint64_t i = 0; timed_function && i < PLACES_TRIED; i++) {
        struct sample_sums *sums =
            &samples->functions[(timed_function / 16 + i) % SAMPLED_FUNCTIONS];
        uint64_t found = 0;
        if (atomic_compare_exchange_strong(&sums->function, &found, timed_function) ||
            found == timed_function) {
            add_to(sums, sample);
            return;
        }
    }
}

uint64_t cost_samples_asked_ticks(void)
{
    return samples->asked_ticks;
}

bool cost_samples_were_between(uint64_t from_ticks, uint64_t beat_ticks, uint64_t to_ticks)
{
    uint64_t asked_ticks = samples->asked_ticks;
    uint64_t woke_ticks = samples->woke_ticks, slept_ticks = samples->slept_ticks;
    return (asked_ticks - from_ticks < RECENT_TICKS && to_ticks - beat_ticks < PROMPT_TICKS) ||
           (woke_ticks < asked_ticks && asked_ticks < slept_ticks &&
            woke_ticks - from_ticks < RECENT_TICKS && to_ticks - slept_ticks < SWITCH_TICKS);
}

void cost_samples_note_waking(void)
{
    atomic_store_explicit(&samples->woke_ticks, clock_ticks(), memory_order_relaxed);
}

void cost_samples_note_sleep(void)
{
    atomic_store_explicit(&samples->slept_ticks, clock_ticks(), memory_order_relaxed);
}

static void halve(struct sample_sums *sums)
{
    sums->density -= sums->density / 2;
    sums->mean_density -= sums->mean_density / 2;
    sums->timed_share -= sums->timed_share / 2;
    sums->hits -= sums->hits / 2;
}

static void ask(void)
{
    if (samples->doublings < MOST_DOUBLINGS && ++samples->asks % ROUND_SAMPLES == 0) {
        samples->doublings++;
        halve(&samples->all);
        for (size_t i = 0; i < SAMPLED_FUNCTIONS; i++)
            halve(&samples->functions[i]);
    }
    samples->asked_ticks = clock_ticks();
    samples->is_refused = !os_restart_threads();
    if (samples->is_refused)
        samples->asked_ticks = 0;
}

static bool is_early(void)
{
    return !samples->is_refused && samples->doublings < FREQUENT_ROUNDS;
}

static uint64_t due_ns(void)
{
    bool is_of_use = !samples->is_refused && (samples->is_wanted || samples->turns_left);
    return is_of_use ? samples->due_ns : UINT64_MAX;
}

bool cost_samples_are_due(uint64_t now_ns)
{
    return now_ns >= due_ns();
}

uint64_t cost_samples_take(uint64_t now_ns)
{
    if (cost_samples_are_due(now_ns)) {
        bool is_wanted = atomic_exchange(&samples->is_wanted, false);
        if (is_wanted)
            ask();
        samples->turns_left = is_wanted ? LINGERING_TURNS : samples->turns_left - 1;
        samples->due_ns = now_ns + ((uint64_t)FIRST_INTERVAL_NS << samples->doublings);
    }
    samples->may_be_woken = !samples->turns_left && is_early();
    return due_ns();
}

bool cost_samples_are_frequent(void)
{
    return samples->turns_left && is_early();
}

/* Multiplies by a ratio of counts that may be large. The runtime has no 128-bit division. */
static uint64_t scale(uint64_t value, uint64_t by, uint64_t over)
{
    for (; by > UINT64_MAX / (value + 1); by /= 2)
        over /= 2;
    return over ? value * by / over : 0;
}

/* The hits that timed hooks do not account for, in 1/EVEN_WEIGHT. */
static uint64_t untimed_hits(const struct sample_sums *sums)
{
    uint64_t all = sums->hits, timed = sums->timed_share / (DENSITY_TICKS / EVEN_WEIGHT);
    return all > timed ? all - timed : 0;
}

/* The hits that a function would have had at the cost of all, in 1/EVEN_WEIGHT. */
static uint64_t expected_hits(const struct sample_sums *sums, const struct counted_work *work)
{
    uint64_t hits = scale(untimed_hits(&samples->all), sums->density, samples->all.density);
    return scale(scale(hits, work->shares, work->slots), samples->slots, samples->shares);
}

void cost_samples_follow(struct encoder *encoder)
{
    struct counting_cost *cost = encoder_counting_cost(encoder);
    samples->slots += cost->all.slots;
    samples->shares += cost->all.shares;
    cost->all = (struct counted_work){0};
    if (samples->all.hits - cost->weighed_hits < (uint64_t)LEAST_HITS * EVEN_WEIGHT)
        return;
    cost->weighed_hits = samples->all.hits;
    for (size_t i = 0; i < SAMPLED_FUNCTIONS; i++) {
        const struct sample_sums *sums = &samples->functions[i];
        uint32_t id = encoder_recent_id(encoder, sums->function);
        struct weighted_work *weighted = id ? counting_cost_of(cost, id) : NULL;
        if (!weighted || !weighted->work.slots)
            continue;
        uint64_t weight =
            (untimed_hits(sums) + (uint64_t)HITS_OF_BELIEF * EVEN_WEIGHT) * EVEN_WEIGHT /
            (expected_hits(sums, &weighted->work) + (uint64_t)HITS_OF_BELIEF * EVEN_WEIGHT);
        weighted->extra_weight = (int64_t)(weight < HEAVIEST ? weight : HEAVIEST) - EVEN_WEIGHT;
    }
}

uint64_t cost_samples_slot_units(void)
{
    uint64_t hits = untimed_hits(&samples->all);
    return hits / EVEN_WEIGHT < LEAST_HITS ? 0
                                           : scale((uint64_t)DENSITY_TICKS / EVEN_WEIGHT *
                                                       COST_UNITS_PER_TICK * 100 / SEEN_PERCENT,
                                                   hits, samples->all.mean_density);
}

struct sampled_cost cost_samples_result(void)
{
    uint64_t units =
        scale(cost_samples_slot_units() * SHARES_PER_UNTIMED_CALL, samples->slots, samples->shares);
    return (struct sampled_cost){units, units ? untimed_hits(&samples->all) / EVEN_WEIGHT : 0};
}
