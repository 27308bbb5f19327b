#include "runtime/writer/lending.h"

#include "runtime/state/clock.h"
#include "runtime/state/fused_sites.h"
#include "runtime/state/heap.h"
#include "runtime/state/mailbox.h"
#include "runtime/state/settings.h"
#include "runtime/state/this_process.h"
#include "runtime/writer/writer.h"

enum {
    /* One busy thread is better off with the writer beside it than with both jobs to itself. */
    RIVALRY_MS = 50,
    LOANS_PER_CPU = 2,
    CROWDED_TURNS = 8,
    /* The writer may have lagged only because the disk was slow for a moment. So after this many
     * sweeps for each loan, it recalls them all and tries again to keep up by itself. */
    REVIEWS_PER_LOAN = 40,
};

void lending_note_busy(struct lending *lending, const struct thread *thread)
{
    if (!ring_buffer_is_roomy(thread) || thread == lending->last_busy)
        return;
    lending->rival = lending->last_busy;
    lending->last_busy = thread;
    if (lending->rival)
        lending->rivals_until_ticks = clock_ticks() + clock_ticks_of_ns(RIVALRY_MS * NS_PER_MS);
}

static bool has_rivals(const struct lending *lending)
{
    return clock_ticks() < lending->rivals_until_ticks;
}

/* A writer that keeps running on the processor of a busy thread has none of its own. It then takes
 * its time from that thread alone, and loans share the work out more evenly. */
static bool is_crowded(struct lending *lending)
{
    int cpu = os_current_cpu();
    bool shares = has_rivals(lending) &&
                  (cpu == lending->last_busy->buffer.cpu || cpu == lending->rival->buffer.cpu);
    lending->crowded_turns = shares ? lending->crowded_turns + 1 : 0;
    return lending->crowded_turns >= CROWDED_TURNS;
}

/* Once the writer has lagged, all busy threads get loans, so that it is free to store their chunks.
 * A capture needs runs that end at its own positions. */
bool lending_would_help(struct lending *lending, const struct thread *thread)
{
    uint32_t pending = live_cursor(thread->live->state) - thread->writer.stream.position;
    bool lags = is_crowded(lending) || lending->lent_count || thread->buffer.is_waiting ||
                pending >= 2 * DRAIN_SLOTS;
    return lags && settings.backlog == BACKLOG_WAIT &&
           this_process.recording_state == RECORDING_ON && thread->borrowing.state == LOAN_NONE &&
           !thread->captures && ring_buffer_is_roomy(thread) && has_rivals(lending) &&
           lending->lent_count < LOANS_PER_CPU * ring_buffer_busy_cpus();
}

struct id_question {
    const struct loan *loan;
    uint64_t address;
    uint32_t id;
};

/* After a recall, the address may be in a module that has gone. */
static void answer_with_id(struct writer *writer, void *argument)
{
    struct id_question *question = argument;
    const struct thread *borrower = question->loan->borrower;
    if (borrower->borrowing.state == LOAN_IN_USE)
        question->id = encoder_id_of(writer->chunk.encoder, question->address);
}

/* Runs on the borrower. */
static uint32_t ask_for_id(void *loan, uint64_t address)
{
    struct id_question question = {loan, address, 0};
    mailbox_call((struct request){answer_with_id, &question, false});
    return question.id;
}

/* NULL without memory. */
static struct loan *free_loan(struct lending *lending)
{
    for (struct loan *loan = lending->loans; loan; loan = loan->next)
        if (!loan->borrower)
            return loan;
    struct loan *loan = heap_allocate(sizeof *loan);
    if (!loan || !(loan->encoder = encoder_create(ask_for_id, loan)))
        return NULL;
    encoder_accept_fused_calls(loan->encoder, fused_sites_calls);
    loan->next = lending->loans;
    return lending->loans = loan;
}

void lending_lend(struct lending *lending, struct thread *thread, struct encoder *encoder,
                  uint64_t module_retirements)
{
    struct loan *loan = free_loan(lending);
    if (!loan)
        return;
    if (loan->module_retirements != module_retirements)
        encoder_forget_addresses(loan->encoder);
    loan->module_retirements = module_retirements;
    if (!encoder_learn_addresses(loan->encoder, encoder) ||
        !encoder_stream_copy(&loan->stream, &thread->writer.stream))
        return;
    loan->borrower = thread;
    loan->vacated = thread->buffer.freed;
    loan->has_delivered = true;
    lending->lent_count++;
    thread->borrowing.loan = loan;
    thread->borrowing.position = loan->stream.position;
    thread->borrowing.state = LOAN_READY;
}

static void take_back(struct lending *lending, struct thread *thread)
{
    thread->borrowing.loan->borrower = NULL;
    thread->borrowing.loan = NULL;
    lending->lent_count--;
}

void lending_recall(struct lending *lending, struct thread *thread)
{
    if (!thread->borrowing.loan)
        return;
    uint32_t state = thread->borrowing.state, next;
    do
        next = state == LOAN_IN_USE || state == LOAN_RECALLED ? LOAN_RECALLED : LOAN_NONE;
    while (!atomic_compare_exchange_weak(&thread->borrowing.state, &state, next));
    if (next == LOAN_NONE)
        take_back(lending, thread);
}

void lending_review(struct lending *lending)
{
    if (++lending->reviews < REVIEWS_PER_LOAN * lending->lent_count && has_rivals(lending))
        return;
    lending->reviews = 0;
    for (struct loan *loan = lending->loans; loan; loan = loan->next)
        loan->has_delivered = false;
}

bool lending_lets_keep(struct thread *thread)
{
    struct loan *loan = thread->borrowing.loan;
    uint32_t state = thread->borrowing.state;
    if (!loan || !loan->has_delivered || state == LOAN_RECALLED || state == LOAN_RETURNED)
        return false;
    loan->has_delivered = false;
    return true;
}

/* If the thread was killed while it encoded, the encoder may be in any state. */
void lending_release_thread(struct lending *lending, struct thread *thread)
{
    lending_recall(lending, thread);
    struct loan *loan = thread->borrowing.loan;
    if (!loan)
        return;
    struct loan **link = &lending->loans;
    while (*link != loan)
        link = &(*link)->next;
    *link = loan->next;
    take_back(lending, thread);
    thread->borrowing.state = LOAN_NONE;
}
