#include "tools/analysis/read/combined.h"

#include <string.h>

#include "core/base/array.h"
#include "core/base/cursor.h"
#include "tools/analysis/base/arena.h"

/* A coder lets one list of fields serve both reading and writing. It reads from `in` if it has an
 * arena, and otherwise it writes. */
struct coder {
    struct arena *arena;
    struct cursor in;
    struct buffer out;
};

static uint64_t code_up_to(struct coder *coder, uint64_t value, uint64_t limit)
{
    if (!coder->arena) {
        buffer_put_varint(&coder->out, value);
        return value;
    }
    value = coder->in.left ? cursor_varint(&coder->in) : 0;
    coder->in.failed |= value > limit;
    return value > limit ? 0 : value;
}

static void code_number(struct coder *coder, uint64_t *value)
{
    *value = code_up_to(coder, *value, UINT64_MAX);
}

static void code_index(struct coder *coder, uint32_t *value)
{
    *value = (uint32_t)code_up_to(coder, *value, UINT32_MAX);
}

static void code_truth(struct coder *coder, bool *value)
{
    *value = code_up_to(coder, *value, 1);
}

/* A double is stored as its bits. Read as an integer, those of any finite double that is not
 * negative are less than those of infinity. */
static void code_real(struct coder *coder, double *value)
{
    uint64_t bits;
    memcpy(&bits, value, sizeof bits);
    bits = code_up_to(coder, bits, 0x7ff0000000000000u - 1);
    memcpy(value, &bits, sizeof bits);
}

static void code_text(struct coder *coder, const char **text)
{
    if (!coder->arena) {
        buffer_put_string(&coder->out, span_of_text(*text ? *text : ""));
        return;
    }
    *text = arena_copy(coder->arena, coder->in.left ? cursor_string(&coder->in) : (struct span){0});
}

static void code_totals(struct coder *coder, struct profile_totals *totals)
{
    code_number(coder, &totals->calls);
    totals->untimed_calls = code_up_to(coder, totals->untimed_calls, totals->calls);
    code_number(coder, &totals->raw_ns);
    totals->net_ns = code_up_to(coder, totals->net_ns, totals->raw_ns);
    totals->waiting_ns = code_up_to(coder, totals->waiting_ns, totals->net_ns);
}

/* These end a record, so that a reader that does not know them can skip them. */
static void code_late_totals(struct coder *coder, struct profile_totals *totals)
{
    struct wait_parts *parts = &totals->waiting_parts;
    parts->blocked = code_up_to(coder, parts->blocked, totals->waiting_ns);
    parts->preempted = code_up_to(coder, parts->preempted, totals->waiting_ns - parts->blocked);
    code_number(coder, &totals->margins.below_ns);
    code_number(coder, &totals->margins.above_ns);
}

static void code_times(struct coder *coder, struct times *times)
{
    code_number(coder, &times->raw_ns);
    times->net_ns = code_up_to(coder, times->net_ns, times->raw_ns);
    times->waiting_ns = code_up_to(coder, times->waiting_ns, times->net_ns);
}

static void code_rank(struct coder *coder, struct process_rank *rank)
{
    code_truth(coder, &rank->exists);
    code_number(coder, &rank->number);
    code_number(coder, &rank->count);
    rank->detail = (enum rank_detail)code_up_to(coder, rank->detail, DETAIL_OWN_ROWS);
    code_times(coder, &rank->mpi);
    code_times(coder, &rank->mpi_threads);
}

static void code_arguments(struct coder *coder, struct profile_process *process)
{
    process->argument_count = code_up_to(coder, process->argument_count, coder->in.left);
    if (coder->arena)
        process->arguments =
            arena_allocate(coder->arena, process->argument_count * sizeof *process->arguments);
    for (size_t i = 0; process->arguments && i < process->argument_count; i++)
        code_text(coder, &process->arguments[i]);
}

static void code_process(struct coder *coder, struct profile_process *process)
{
    uint64_t *numbers[] = {
        &process->pid,
        &process->parent_pid,
        &process->run_id,
        &process->trace_id,
        &process->start_wall_ns,
        &process->duration_ns,
        &process->first_event_ns,
        &process->events,
        &process->recovered_events,
        &process->lost_events,
        &process->dropped_events,
        &process->gaps,
        &process->hook_ns,
        &process->stall_ns,
        &process->repairs,
        &process->stray_exits,
        &process->switches,
        &process->guesses,
    };
    double *reals[] = {&process->ticks_per_second, &process->inner_cost_ns, &process->outer_cost_ns,
                       &process->untimed_cost_ns, &process->cost_uncertainty_ns};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        code_number(coder, numbers[i]);
    process->clock = (enum clock_kind)code_up_to(coder, process->clock, CLOCK_KIND_OS);
    process->ended = (enum profile_ending)code_up_to(coder, process->ended, ENDED_UNKNOWN);
    code_truth(coder, &process->complete);
    code_truth(coder, &process->lost_events_known);
    code_truth(coder, &process->is_sampled);
    code_totals(coder, &process->totals);
    for (size_t i = 0; i < COUNT_OF(reals); i++)
        code_real(coder, reals[i]);
    code_text(coder, &process->program);
    code_text(coder, &process->host);
    code_text(coder, &process->clock_reason);
    code_text(coder, &process->excerpt_reason);
    code_arguments(coder, process);
    code_number(coder, &process->part);
    code_late_totals(coder, &process->totals);
    code_number(coder, &process->tiny_ns);
    code_number(coder, &process->sample_ns);
    code_truth(coder, &process->tells_kernel_time);
    code_number(coder, &process->totals.waiting_parts.kernel);
    code_number(coder, &process->records);
    code_rank(coder, &process->rank);
    code_number(coder, &process->doubt_ns);
}

static void code_thread(struct coder *coder, struct profile_thread *thread)
{
    code_index(coder, &thread->process);
    code_index(coder, &thread->id);
    code_number(coder, &thread->os_id);
    code_number(coder, &thread->members);
    code_number(coder, &thread->cpu_ns);
    code_truth(coder, &thread->untraced);
    code_truth(coder, &thread->ended);
    thread->last_path = (uint32_t)code_up_to(coder, thread->last_path + 1, UINT32_MAX) - 1;
    code_totals(coder, &thread->totals);
    code_text(coder, &thread->name);
    code_late_totals(coder, &thread->totals);
    code_number(coder, &thread->totals.waiting_parts.kernel);
    code_times(coder, &thread->outside);
    code_number(coder, &thread->outside.margins.below_ns);
    code_number(coder, &thread->outside.margins.above_ns);
}

static void code_share(struct coder *coder, struct label_share *share)
{
    code_index(coder, &share->process);
    share->labels = (uint32_t)code_up_to(coder, share->labels, LIMIT_ID);
    code_totals(coder, &share->totals);
    code_late_totals(coder, &share->totals);
}

static void code_spread(struct coder *coder, struct function_spread *spread)
{
    code_index(coder, &spread->function);
    code_number(coder, &spread->ranks);
    for (struct spread *one = spread->of; one < spread->of + SPREAD_MEASURES; one++) {
        code_number(coder, &one->sum_ns);
        one->most_ns = code_up_to(coder, one->most_ns, one->sum_ns);
        one->least_ns = code_up_to(coder, one->least_ns, one->most_ns);
        code_number(coder, &one->most_rank);
    }
}

static void code_rank_row(struct coder *coder, struct rank_row *row)
{
    code_index(coder, &row->process);
    code_index(coder, &row->function);
    code_times(coder, &row->exclusive);
    code_times(coder, &row->inclusive);
}

static void put_record(struct buffer *out, struct coder *coder)
{
    buffer_put_string(out, buffer_span(&coder->out));
    out->failed |= coder->out.failed;
    buffer_deinit(&coder->out);
}

void combined_write_process(struct buffer *out, const struct profile_process *process)
{
    struct coder coder = {0};
    struct profile_process copy = *process;
    code_process(&coder, &copy);
    put_record(out, &coder);
}

void combined_write_thread(struct buffer *out, const struct profile_thread *thread)
{
    struct coder coder = {0};
    struct profile_thread copy = *thread;
    code_thread(&coder, &copy);
    put_record(out, &coder);
}

void combined_write_share(struct buffer *out, const struct label_share *share)
{
    struct coder coder = {0};
    struct label_share copy = *share;
    code_share(&coder, &copy);
    put_record(out, &coder);
}

void combined_write_spread(struct buffer *out, const struct function_spread *spread)
{
    struct coder coder = {0};
    struct function_spread copy = *spread;
    code_spread(&coder, &copy);
    put_record(out, &coder);
}

void combined_write_rank_row(struct buffer *out, const struct rank_row *row)
{
    struct coder coder = {0};
    struct rank_row copy = *row;
    code_rank_row(&coder, &copy);
    put_record(out, &coder);
}

void combined_deinit(struct combined *combined)
{
    buffer_deinit(&combined->processes);
    buffer_deinit(&combined->threads);
    buffer_deinit(&combined->shares);
    buffer_deinit(&combined->spreads);
    buffer_deinit(&combined->rank_rows);
}

bool combined_takes(uint16_t kind)
{
    return (kind >= CHUNK_COMBINED_PROCESSES && kind <= CHUNK_COMBINED_SHARES) ||
           kind == CHUNK_COMBINED_SPREADS || kind == CHUNK_COMBINED_RANK_ROWS;
}

/* Threads and shares must come in the order of their processes. */
static bool may_follow(const struct combined *combined, const struct buffer *list,
                       size_t item_bytes, uint32_t process)
{
    _Static_assert(offsetof(struct profile_thread, process) == 0, "read from any item");
    _Static_assert(offsetof(struct label_share, process) == 0, "read from any item");
    size_t count;
    combined_processes(combined, &count);
    uint32_t previous = 0;
    if (list->bytes)
        memcpy(&previous, list->data + list->bytes - item_bytes, sizeof previous);
    return previous <= process && process < count;
}

static enum decoder_status add_record(struct combined *combined, uint16_t kind, struct coder *coder)
{
    struct profile_process process = {0};
    struct profile_thread thread = {0};
    struct label_share share = {0};
    struct function_spread spread = {0};
    struct rank_row row = {0};
    struct buffer *list = &combined->processes;
    struct span item = {&process, sizeof process};
    if (kind == CHUNK_COMBINED_PROCESSES) {
        code_process(coder, &process);
    } else if (kind == CHUNK_COMBINED_THREADS) {
        code_thread(coder, &thread);
        list = &combined->threads;
        item = (struct span){&thread, sizeof thread};
        coder->in.failed |= !may_follow(combined, list, item.bytes, thread.process);
    } else if (kind == CHUNK_COMBINED_SPREADS) {
        code_spread(coder, &spread);
        list = &combined->spreads;
        item = (struct span){&spread, sizeof spread};
    } else if (kind == CHUNK_COMBINED_RANK_ROWS) {
        code_rank_row(coder, &row);
        list = &combined->rank_rows;
        item = (struct span){&row, sizeof row};
        coder->in.failed |= row.process >= combined->processes.bytes / sizeof process;
    } else {
        code_share(coder, &share);
        list = &combined->shares;
        item = (struct span){&share, sizeof share};
        coder->in.failed |= !may_follow(combined, list, item.bytes, share.process);
    }
    if (arena_has_failed(coder->arena))
        return DECODER_NO_MEMORY;
    if (coder->in.failed)
        return DECODER_MALFORMED;
    buffer_put(list, item.data, item.bytes);
    return list->failed ? DECODER_NO_MEMORY : DECODER_OK;
}

enum decoder_status combined_add_all(struct combined *combined, struct arena *arena, uint16_t kind,
                                     struct span payload)
{
    struct cursor records = cursor_over(payload);
    enum decoder_status status = DECODER_OK;
    while (status == DECODER_OK && records.left) {
        struct coder coder = {.arena = arena, .in = cursor_over(cursor_string(&records))};
        status = records.failed || !coder.in.left ? DECODER_MALFORMED
                                                  : add_record(combined, kind, &coder);
    }
    return status;
}
