#include "tools/ctl/sampling/linux/ledger.h"

#include "core/base/arithmetic.h"
#include "tools/platform/clock.h"

/* A debt is overdue when it is too large to come from chance, or from the lag of the counters. It
 * is then from a time in which the thread was not looked at. */
enum { OVERDUE_PERIODS = 12, USUAL_TICK_MS = 4, LONGEST_TICK_MS = 10 };

enum { CARRIED_PERIODS = 6, CARRIED_PARTS = 4, CARRIED_SAMPLES = 4 };

/* A wait for a processor is long if neither an idle one's waking nor the sampler can explain it.
 * For a while after that, some such waiting stays owed until a sample shows where it happens. */
enum { LONG_DELAY_NS = 250000, CONTENDED_PERIODS = 200, RESERVED_PERIODS = 8 };

static bool is_overdue(const struct ledger *ledger, int64_t ns)
{
    return ns >
           (int64_t)(OVERDUE_PERIODS * ledger->samples->period_ns + LONGEST_TICK_MS * NS_PER_MS);
}

static uint32_t either(uint32_t stack, uint32_t other)
{
    return stack ? stack : other;
}

void ledger_give(struct ledger *ledger, uint64_t ns, uint32_t stack, enum thread_state state)
{
    ledger->ran_ns += state <= STATE_IN_KERNEL ? ns : 0;
    samples_add(ledger->samples, ledger->thread, (struct stretch){ns, stack, state});
}

/* The counters may bring waiting from before sampling began. The thread's time must not get ahead
 * of the clock for that. */
static void add(struct ledger *ledger, uint64_t ns, uint32_t stack, enum thread_state state)
{
    uint64_t room_ns =
        less(ledger->counted_ns, samples_thread(ledger->samples, ledger->thread)->until_ns);
    if (state == STATE_PREEMPTED && ns > room_ns) {
        ledger->owed_ns[STATE_BLOCKED] += (int64_t)(ns - room_ns);
        ns = room_ns;
    }
    ledger_give(ledger, ns, stack, state);
}

static void pay(struct ledger *ledger, enum thread_state debt, uint32_t stack,
                enum thread_state state)
{
    int64_t ns = ledger->owed_ns[debt];
    if (ns <= 0)
        return;
    ledger->owed_ns[debt] = 0;
    ledger->samples->doubt_ns += !stack && state <= STATE_IN_KERNEL ? ns : 0;
    add(ledger, (uint64_t)ns, stack ? stack : samples_unknown_stack(ledger->samples), state);
}

static void pay_delay(struct ledger *ledger, uint64_t most_ns, uint32_t stack)
{
    int64_t *owed_ns = &ledger->owed_ns[STATE_PREEMPTED];
    uint64_t ns = *owed_ns > 0 ? least((uint64_t)*owed_ns, most_ns) : 0;
    *owed_ns -= (int64_t)ns;
    if (ns)
        add(ledger, ns, stack, STATE_PREEMPTED);
}

static void pay_unreserved(struct ledger *ledger, uint32_t stack)
{
    int64_t reserved_ns =
        ledger_is_contended(ledger) ? RESERVED_PERIODS * (int64_t)ledger->samples->period_ns : 0;
    if (ledger->owed_ns[STATE_PREEMPTED] > reserved_ns)
        pay_delay(ledger, (uint64_t)(ledger->owed_ns[STATE_PREEMPTED] - reserved_ns), stack);
}

/* The counters give only the sum of the waits for `turns` processors, of which this was the first.
 */
static void count_queueing(struct ledger *ledger, uint64_t delay_ns, uint64_t turns)
{
    struct queueing *queueing = &ledger->queueing;
    uint64_t ns = delay_ns, known_ns = least(queueing->waited_ns, delay_ns);
    if (turns > 1 && ledger_is_contended(ledger))
        ns = known_ns + (delay_ns - known_ns) / turns;
    uint64_t own_ns = least(ns, queueing->own_ns);
    ledger_move(ledger, STATE_PREEMPTED, STATE_RUNNING, (int64_t)own_ns);
    pay_delay(ledger, ns - own_ns, queueing->stack);
    if (turns) {
        *queueing = (struct queueing){0};
        ledger->was_blocked = false;
    }
}

/* What has come to be owed since the sample before depends on the moment of this one, and so on its
 * stack if the program is periodic. A sample therefore stands for one period, and for a part of
 * what several earlier ones have left on average, since the moments of neighbours are related too.
 * Only a debt that has grown large is paid at once. */
static void pay_sample(struct ledger *ledger, enum thread_state debt, uint32_t stack,
                       enum thread_state state)
{
    int64_t period_ns = (int64_t)ledger->samples->period_ns, most_ns = CARRIED_PERIODS * period_ns;
    int64_t left_ns = ledger->owed_ns[debt] - period_ns - ledger->carried_ns[debt] / CARRIED_PARTS;
    left_ns = left_ns > most_ns ? most_ns : left_ns;
    left_ns = left_ns > ledger->owed_ns[debt] ? ledger->owed_ns[debt] : left_ns;
    add(ledger, (uint64_t)(ledger->owed_ns[debt] - left_ns), stack, state);
    ledger->owed_ns[debt] = left_ns;
    ledger->carried_ns[debt] += (left_ns - ledger->carried_ns[debt]) / CARRIED_SAMPLES;
}

void ledger_count(struct ledger *ledger, struct counters counters, uint64_t now_ns, bool has_events)
{
    int64_t elapsed_ns = (int64_t)(now_ns - ledger->counted_ns);
    int64_t run_ns = (int64_t)(counters.run_ns - ledger->counters.run_ns);
    int64_t delay_ns = (int64_t)(counters.delay_ns - ledger->counters.delay_ns);
    /* A thread that calls exec takes the first thread's id, and brings its own counters. */
    if (run_ns < 0 || delay_ns < 0 || run_ns > elapsed_ns + (int64_t)(NS_PER_S / 10)) {
        run_ns = elapsed_ns;
        delay_ns = 0;
    }
    ledger->owed_ns[has_events ? STATE_IN_KERNEL : STATE_RUNNING] += run_ns;
    *ledger->process_run_ns += (uint64_t)run_ns;
    ledger->owed_ns[STATE_PREEMPTED] += delay_ns;
    ledger->owed_ns[STATE_BLOCKED] += elapsed_ns - run_ns - delay_ns;
    uint64_t turns = counters.slices - ledger->counters.slices;
    ledger->counters = counters;
    ledger->counted_ns = now_ns;
    if (delay_ns > LONG_DELAY_NS * (int64_t)(turns ? turns : 1))
        ledger->contended_until_ns = now_ns + CONTENDED_PERIODS * ledger->samples->period_ns;
    if (ledger->queueing.stack)
        count_queueing(ledger, (uint64_t)delay_ns, turns);
}

void ledger_move(struct ledger *ledger, enum thread_state from, enum thread_state to, int64_t ns)
{
    ledger->owed_ns[from] -= ns;
    ledger->owed_ns[to] += ns;
}

void ledger_stay_blocked(struct ledger *ledger, uint64_t until_ns)
{
    uint64_t ns = less(until_ns, ledger->counted_ns);
    ledger->counted_ns += ns;
    add(ledger, ns, ledger->stacks[STATE_BLOCKED], STATE_BLOCKED);
}

/* Perf events count the time that a hypervisor takes as running, and the counters do not. */
static void take_back_excess(struct ledger *ledger)
{
    if (ledger->owed_ns[STATE_IN_KERNEL] < 0)
        ledger_move(ledger, STATE_IN_KERNEL, STATE_BLOCKED, ledger->owed_ns[STATE_IN_KERNEL]);
}

void ledger_see_blocked(struct ledger *ledger, uint32_t stack)
{
    int64_t *blocked_ns = &ledger->owed_ns[STATE_BLOCKED];
    take_back_excess(ledger);
    /* It is unknown when in that time the thread moved. */
    if (is_overdue(ledger, *blocked_ns) && ledger->stacks[STATE_BLOCKED]) {
        add(ledger, (uint64_t)*blocked_ns / 2, ledger->stacks[STATE_BLOCKED], STATE_BLOCKED);
        *blocked_ns -= *blocked_ns / 2;
    }
    if (is_overdue(ledger, ledger->owed_ns[STATE_RUNNING]))
        pay(ledger, STATE_RUNNING, 0, STATE_RUNNING);
    pay_unreserved(ledger, either(ledger->stacks[STATE_RUNNING], stack));
    pay_sample(ledger, STATE_BLOCKED, stack, STATE_BLOCKED);
    ledger->stacks[STATE_BLOCKED] = stack;
    ledger->was_blocked = true;
    ledger->queueing = (struct queueing){.stack = stack};
}

/* Time that no counter has is a hypervisor's, if the thread was never seen to block. */
static void pay_waiting(struct ledger *ledger, uint32_t stack)
{
    int64_t ahead_ns = ledger->owed_ns[STATE_IN_KERNEL] < 0 ? ledger->owed_ns[STATE_IN_KERNEL] : 0;
    if (is_overdue(ledger, ledger->owed_ns[STATE_BLOCKED] + ahead_ns)) {
        take_back_excess(ledger);
        if (ledger->stacks[STATE_BLOCKED])
            pay(ledger, STATE_BLOCKED, ledger->stacks[STATE_BLOCKED], STATE_BLOCKED);
        else
            pay(ledger, STATE_BLOCKED, stack, STATE_PREEMPTED);
    }
    pay_unreserved(ledger, stack);
}

void ledger_see_running(struct ledger *ledger, uint32_t stack, enum thread_state state)
{
    pay_waiting(ledger, stack);
    pay_sample(ledger, STATE_RUNNING, stack, state);
    ledger->stacks[STATE_RUNNING] = ledger->stacks[state] = stack;
}

void ledger_see_preempted(struct ledger *ledger, uint32_t stack)
{
    pay_waiting(ledger, stack);
    pay(ledger, STATE_PREEMPTED, stack, STATE_PREEMPTED);
    ledger->stacks[STATE_RUNNING] = stack;
}

void ledger_see_young(struct ledger *ledger, uint32_t stack, enum thread_state state, uint64_t ns)
{
    ledger_see_preempted(ledger, stack);
    add(ledger, ns, stack, state);
    ledger->owed_ns[STATE_RUNNING] -= (int64_t)ns;
    ledger->stacks[state] = stack;
}

void ledger_see_event(struct ledger *ledger, uint32_t stack, enum thread_state state,
                      uint64_t period_ns)
{
    ledger_move(ledger, STATE_IN_KERNEL, STATE_RUNNING, (int64_t)period_ns);
    pay_waiting(ledger, stack);
    pay(ledger, STATE_RUNNING, stack, state);
    ledger->stacks[STATE_RUNNING] = ledger->stacks[state] = stack;
}

void ledger_see_unsampled(struct ledger *ledger, uint32_t stack, enum thread_state state)
{
    pay_waiting(ledger, stack);
    pay(ledger, STATE_IN_KERNEL, stack, state);
    ledger->stacks[state] = stack;
}

void ledger_see_delay(struct ledger *ledger, uint32_t stack, uint64_t ns, bool is_sample)
{
    uint64_t period_ns = ledger->samples->period_ns;
    pay_delay(ledger, is_sample && ns < period_ns ? period_ns : ns, stack);
    if (is_sample)
        ledger->stacks[STATE_PREEMPTED] = stack;
}

bool ledger_still_queues(struct ledger *ledger)
{
    struct queueing *queueing = &ledger->queueing;
    if (!queueing->stack)
        return false;
    queueing->since_ns = queueing->since_ns ? queueing->since_ns : ledger->counted_ns;
    queueing->waited_ns = less(ledger->counted_ns, queueing->since_ns);
    return true;
}

/* Less than a sample's worth of running may go to the stack on which the thread waits, since going
 * to sleep and waking up run there. */
void ledger_settle(struct ledger *ledger)
{
    const uint32_t *stacks = ledger->stacks;
    struct stretch latest = samples_thread(ledger->samples, ledger->thread)->latest;
    take_back_excess(ledger);
    if (!stacks[STATE_IN_KERNEL] && !ledger_owes(ledger, STATE_IN_KERNEL, OVERDUE_PERIODS))
        ledger_move(ledger, STATE_IN_KERNEL, STATE_RUNNING, ledger->owed_ns[STATE_IN_KERNEL]);
    /* The counters do not yet have a thread's present turn, or its wait for the next. */
    if (ledger->queueing.waited_ns)
        pay(ledger, STATE_BLOCKED, ledger->queueing.stack, STATE_PREEMPTED);
    else if (!ledger->was_blocked && stacks[STATE_RUNNING])
        ledger_move(ledger, STATE_BLOCKED,
                    ledger->owed_ns[STATE_BLOCKED] > USUAL_TICK_MS * (int64_t)NS_PER_MS ||
                            ledger->owed_ns[STATE_BLOCKED] < 0
                        ? STATE_PREEMPTED
                        : STATE_RUNNING,
                    ledger->owed_ns[STATE_BLOCKED]);
    uint32_t running =
        either(stacks[STATE_RUNNING],
               ledger_owes(ledger, STATE_RUNNING, OVERDUE_PERIODS) ? 0 : stacks[STATE_BLOCKED]);
    pay(ledger, STATE_IN_KERNEL, either(stacks[STATE_IN_KERNEL], running), STATE_IN_KERNEL);
    pay(ledger, STATE_RUNNING, running, stacks[STATE_RUNNING] ? STATE_RUNNING : STATE_IN_KERNEL);
    pay(ledger, STATE_PREEMPTED, either(stacks[STATE_PREEMPTED], running), STATE_PREEMPTED);
    if (ledger->was_blocked || !stacks[STATE_RUNNING])
        pay(ledger, STATE_BLOCKED, stacks[STATE_BLOCKED], STATE_BLOCKED);
    if (latest.stack)
        add(ledger, 0, latest.stack, latest.state);
}
