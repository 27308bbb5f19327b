#include "runtime/threads/loan.h"

#include "core/replay/ledger.h"
#include "runtime/platform/spare_stack.h"
#include "runtime/state/clock.h"
#include "runtime/state/settings.h"
#include "runtime/threads/threads.h"

static bool make_chunk(struct loan *loan, const struct thread *thread, uint32_t cursor)
{
    uint64_t block = thread->buffer.block;
    encoder_clear(loan->encoder);
    encoder_take_value_costs(loan->encoder, live_area_header());
    loan->chunks.out.bytes = loan->chunks.events = 0;
    loan->stream.horizon_ticks = clock_ticks();
    if (encoder_add_run(loan->encoder, &loan->stream, (const uint64_t *)live_block_offset(block),
                        (uint32_t)live_block_items(block), cursor) != ENCODER_OK)
        return false;
    struct event_block run = encoder_last_run(loan->encoder, hook_costs_of(live_area_header()));
    loan->has_sums = live_area_header()->mode == LIVE_SUMMARY;
    if (loan->has_sums && !run_sums_make(&loan->sums, &run, settings.watch ? USAGE_EVENTS : 0))
        return false;
    chunk_write(&loan->chunks, CHUNK_SPANS, encoder_spans(loan->encoder), 0, NULL);
    return encoder_write_chunk(loan->encoder, run.costs, &loan->chunks) == ENCODER_OK;
}

/* The writer leaves the slots that it gives back to a borrower as they are. The slot at the cursor
 * is left to recording_put, since an interrupted hook may have filled it. */
static void vacate_free_slots(struct loan *loan, const struct thread *thread, uint32_t cursor)
{
    uint32_t end = thread->buffer.freed + (uint32_t)live_block_items(thread->buffer.block);
    uint32_t start = (int32_t)(loan->vacated - cursor) > 0 ? loan->vacated : cursor + 1;
    if ((int32_t)(end - start) > 0)
        ring_buffer_vacate(thread, start, end);
    loan->vacated = end;
}

static void deliver(void *argument)
{
    struct thread *thread = argument;
    struct borrowing *borrowing = &thread->borrowing;
    struct loan *loan = borrowing->loan;
    uint32_t cursor = live_cursor(thread->live->state), in_use = LOAN_IN_USE;
    bool is_made = make_chunk(loan, thread, cursor);
    vacate_free_slots(loan, thread, cursor);
    borrowing->position = loan->stream.position;
    if (!is_made || !atomic_compare_exchange_strong(&borrowing->state, &in_use, LOAN_DELIVERED))
        borrowing->state = LOAN_RETURNED;
}

static void deliver_with_vector_registers(void *thread)
{
    cpu_call_foreign(deliver, thread);
}

void loan_use(struct thread *thread)
{
    if (atomic_compare_exchange_strong(&thread->borrowing.state, &(uint32_t){LOAN_READY},
                                       LOAN_IN_USE))
        spare_stack_call(deliver_with_vector_registers, thread);
}
