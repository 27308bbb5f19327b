#include "runtime/writer/drain.h"

#include "core/format/slot.h"
#include "runtime/state/beat.h"
#include "runtime/state/clock.h"
#include "runtime/state/cost_samples.h"
#include "runtime/state/mailbox.h"
#include "runtime/state/settings.h"
#include "runtime/state/this_process.h"
#include "runtime/store/thread_list.h"

/* Searching delivered chunks for tiny functions takes at most one part in so many of the writer's
 * time. The chunks that it misses are more of the same calls. */
enum { TINY_SHARE = 8 };

/* Each run repeats its thread's stack, so short runs are only for shallow ones. */
enum { STEP_SLOTS = 8 << 10, SHALLOW_FRAMES = 256 };

void drain_flush(struct writer *writer)
{
    store_flush(&writer->store, &writer->chunk);
    if (!writer->store.is_broken)
        open_chunk_give_slots_back(&writer->chunk);
}

void drain_describe_thread(struct writer *writer, struct thread *thread)
{
    struct thread_record record = thread_list_record_of(thread);
    open_chunk_add_thread_record(&writer->chunk, &record);
    thread->writer.is_announced = true;
    thread->accounted.is_news = false;
}

/* Every run of events is encoded between a begin_run and an end_run. */
static void begin_run(struct writer *writer, struct thread *thread)
{
    lending_recall(&writer->lending, thread);
    if (!thread->writer.is_announced && !writer->is_muted)
        drain_describe_thread(writer, thread);
    if (encoder_is_full(writer->chunk.encoder))
        drain_flush(writer);
    thread->writer.stream.horizon_ticks = clock_ticks();
}

static void end_run(struct writer *writer, struct thread *thread, enum encoder_status status)
{
    if (status != ENCODER_OK && !writer->store.is_broken)
        store_give_up(&writer->store, status == ENCODER_NO_MEMORY
                                          ? "out of memory"
                                          : "the program overwrote the tracer's memory");
    thread->writer.is_absent = writer->is_muted;
    if (writer->is_muted)
        encoder_drop_last_run(writer->chunk.encoder);
    else
        store_note_run(&writer->store, writer->chunk.encoder, thread, NULL);
    open_chunk_add_thread(&writer->chunk, thread);
}

void drain_add_slots(struct writer *writer, struct thread *thread, const uint64_t *slots,
                     uint32_t count)
{
    for (uint32_t taken = 0; taken < count && !writer->store.is_broken;) {
        begin_run(writer, thread);
        end_run(
            writer, thread,
            encoder_add_slots(writer->chunk.encoder, &thread->writer.stream, slots, count, &taken));
    }
}

void drain_add_idle(struct writer *writer, struct thread *thread, struct idle_stretch idle)
{
    begin_run(writer, thread);
    bool is_absent = thread->writer.is_absent;
    uint32_t depth = thread->writer.stream.depth;
    thread->writer.stream.depth = is_absent ? 0 : depth;
    end_run(writer, thread, encoder_add_idle(writer->chunk.encoder, &thread->writer.stream, idle));
    thread->writer.stream.depth = depth;
    thread->writer.is_absent = is_absent || idle.suspends;
}

void drain_report_dropped(struct writer *writer, struct thread *thread)
{
    uint64_t events =
        thread->live->dropped_events ? atomic_exchange(&thread->live->dropped_events, 0) : 0;
    if (events)
        drain_add_slots(writer, thread, &(uint64_t){slot_untimed(SLOT_GAP, events)}, 1);
}

/* A thread that waits for one of these answers cannot go on, so the writer gives them also in the
 * middle of long work. */
static void answer_quick_request(struct writer *writer)
{
    os_follow_program(false);
    live_area_answer_fault();
    store_check(&writer->store, 0);
    const struct request *request = mailbox_peek();
    if (request && !request->drain_first)
        mailbox_answer(writer);
}

static void look_for_tiny_functions(struct writer *writer, struct thread *thread,
                                    const struct encoder_stream *before)
{
    if (settings.tiny == TINY_TIME)
        return;
    struct hook_costs costs = hook_costs_of(live_area_header());
    uint64_t slot_units = cost_samples_slot_units();
    costs.untimed = slot_units && slot_units < UINT32_MAX ? (uint32_t)slot_units : costs.untimed;
    uint64_t block = thread->buffer.block;
    tiny_functions_observe(&writer->tiny, &writer->patcher, &thread->writer.stream, before,
                           (const uint64_t *)live_block_offset(block),
                           (uint32_t)live_block_items(block), costs);
}

/* Takes one run, of at most a chunk's worth. The thread may be replacing its ring buffer with a
 * larger one. The buffer's address is read after the cursor, so it holds all slots up to there. */
static void take_slots(struct writer *writer, struct thread *thread, uint32_t cursor)
{
    if (thread->writer.stream.position == cursor)
        return;
    uint64_t block = thread->buffer.block;
    struct encoder *encoder = writer->chunk.encoder;
    begin_run(writer, thread);
    encoder_take_value_costs(encoder, live_area_header());
    struct encoder_stream before = thread->writer.stream;
    enum encoder_status status = encoder_add_run(
        encoder, &thread->writer.stream, (const uint64_t *)live_block_offset(block),
        (uint32_t)live_block_items(block), captures_limit(&writer->captures, thread, cursor));
    if (status == ENCODER_OK && thread->writer.stream.position != before.position)
        captures_observe(&writer->captures, thread, encoder);
    end_run(writer, thread, status);
    cost_samples_follow(encoder);
    look_for_tiny_functions(writer, thread, &before);
    answer_quick_request(writer);
}

/* Takes the chunk that a borrower has delivered. False if that is of no use, because a capture
 * begins or ends inside it, or its addresses may be out of date. */
static bool take_delivery(struct writer *writer, struct thread *thread)
{
    struct loan *loan = thread->borrowing.loan;
    struct lending *lending = &writer->lending;
    struct encoder_stream before = thread->writer.stream;
    uint32_t end = loan->stream.position;
    if (!writer_is_open(writer) || loan->module_retirements != modules_retirements() ||
        captures_limit(&writer->captures, thread, end) != end ||
        !encoder_stream_copy(&thread->writer.stream, &loan->stream))
        return false;
    captures_observe(&writer->captures, thread, loan->encoder);
    store_note_run(&writer->store, loan->encoder, thread, loan->has_sums ? &loan->sums : NULL);
    writer->store.borrowers = lending->lent_count;
    chunk_move_all(&writer->chunk.delivered, &loan->chunks);
    open_chunk_add_thread(&writer->chunk, thread);
    cost_samples_follow(loan->encoder);
    uint64_t start_ticks = clock_ticks();
    if (start_ticks >= lending->look_for_tiny_ticks) {
        look_for_tiny_functions(writer, thread, &before);
        lending->look_for_tiny_ticks = start_ticks + (clock_ticks() - start_ticks) * TINY_SHARE;
    }
    lending_note_busy(lending, thread);
    live_area_header()->delivered_chunks++;
    loan->has_delivered = true;
    thread->borrowing.state = LOAN_READY;
    if (store_needs_flush(&writer->store, &writer->chunk))
        drain_flush(writer);
    return true;
}

/* One write costs far less than several, so chunks stay unstored until a borrower needs its slots.
 */
static void take_deliveries(struct writer *writer)
{
    bool is_needed = false;
    for (struct loan *loan = writer->lending.loans; loan; loan = loan->next) {
        struct thread *thread = loan->borrower;
        uint32_t state = thread ? thread->borrowing.state : LOAN_NONE;
        if (state == LOAN_RETURNED || (state == LOAN_DELIVERED && !take_delivery(writer, thread))) {
            lending_recall(&writer->lending, thread);
            thread_ask_for_drain(thread);
        }
        is_needed |= thread && ring_buffer_needs_slots_back(thread);
    }
    if (is_needed && writer->chunk.threads)
        drain_flush(writer);
}

void drain_notice_retired_modules(struct writer *writer)
{
    if (writer->store.is_broken || writer->module_retirements == modules_retirements())
        return;
    writer->module_retirements = modules_retirements();
    encoder_forget_addresses(writer->chunk.encoder);
    tiny_functions_forget(&writer->tiny);
}

/* Encoding a chunk in one go would hold up the samples of the hooks' cost, and a thread that has
 * one function after another patched. */
static void take_slots_in_steps(struct writer *writer, struct thread *thread, uint32_t cursor)
{
    const struct encoder_stream *stream = &thread->writer.stream;
    while ((cost_samples_are_frequent() || mailbox_is_in_demand()) &&
           cursor - stream->position > STEP_SLOTS && stream->depth < SHALLOW_FRAMES &&
           writer_is_open(writer)) {
        take_slots(writer, thread, stream->position + STEP_SLOTS);
        beat_keep(os_monotonic_ns());
    }
    take_slots(writer, thread, cursor);
}

/* A trigger has to see a call that hangs in all the events so far, so it goes without loans. */
static void serve(struct writer *writer, struct thread *thread)
{
    lending_note_busy(&writer->lending, thread);
    bool would_help = lending_would_help(&writer->lending, thread);
    take_slots_in_steps(writer, thread, live_cursor(thread->live->state));
    if (!would_help || writer->is_muted || thread->writer.is_absent ||
        store_has_triggers(&writer->store))
        return;
    lending_lend(&writer->lending, thread, writer->chunk.encoder, writer->module_retirements);
    drain_flush(writer);
}

void drain_queued(struct writer *writer)
{
    answer_quick_request(writer);
    drain_notice_retired_modules(writer);
    bool has_served = false;
    for (struct thread *thread = threads_take_queue(), *next; thread; thread = next) {
        next = thread->next_in_queue;
        /* A borrower asks only to wake the writer. */
        bool is_borrower = thread->borrowing.loan;
        if (!is_borrower && writer_is_open(writer) && thread->status != THREAD_FREE)
            serve(writer, thread);
        has_served |= !is_borrower;
        if (encoder_is_full(writer->chunk.encoder) ||
            (!next && has_served && writer->chunk.threads))
            drain_flush(writer);
        thread->is_queued = false;
        /* The thread may have filled its ring buffer again meanwhile. It could not ask for another
         * drain then, because it was still marked as queued. */
        uint32_t pending = live_cursor(thread->live->state) - thread->writer.stream.position;
        if (this_process.recording_state == RECORDING_ON && thread->status != THREAD_FREE &&
            !thread->borrowing.loan && pending >= (thread->buffer.is_waiting ? 1 : DRAIN_SLOTS))
            thread_ask_for_drain(thread);
    }
    take_deliveries(writer);
}

void drain_thread(struct writer *writer, struct thread *thread)
{
    if (thread->borrowing.state == LOAN_DELIVERED)
        take_delivery(writer, thread);
    lending_recall(&writer->lending, thread);
    uint32_t cursor = live_cursor(thread->live->state);
    while (!writer->store.is_broken && thread->writer.stream.position != cursor)
        take_slots(writer, thread, cursor);
}
