/* The functions of <trace/capture.h>. They only note positions in the calling thread's ring buffer.
 * The writer adds up the events between those, in runtime/capture/. */
#include <errno.h>
#include <string.h>
#include <trace/capture.h>

#include "runtime/api/holds.h"
#include "runtime/capture/capture_query.h"
#include "runtime/hooks/lifecycle/lifecycle.h"
#include "runtime/hooks/overhead.h"
#include "runtime/platform/text.h"
#include "runtime/record/counting.h"
#include "runtime/record/gaps.h"
#include "runtime/record/thread_mode.h"
#include "runtime/state/clock.h"
#include "runtime/state/heap.h"
#include "runtime/state/mailbox.h"
#include "runtime/state/modules.h"
#include "runtime/state/this_process.h"
#include "runtime/writer/writer.h"

/* Stores a stamp, after which the time is a stall and so stays out of any enclosing capture.
 * Signals are not blocked, since the system calls would be most of what a capture costs. The caller
 * must call end_stall, even if this fails. */
static bool begin_stall(struct recording *recording)
{
    *recording = (struct recording){0};
    while (!recording_begin(recording) || !thread_mode_follow(recording) ||
           !counting_look(recording) || !gaps_close(recording) || !recording_mark(recording)) {
        if (!recording_is_on())
            return false;
        recording_block(recording);
    }
    return true;
}

static void end_stall(struct recording *recording)
{
    recording->owes_stamp = true;
    recording_end(recording);
}

static void catch_up_on_writer(struct writer *writer, void *unused)
{
    (void)unused;
    captures_catch_up(&writer->captures, NULL);
}

static void begin_all_threads_on_writer(struct writer *writer, void *capture)
{
    captures_begin_all_threads(&writer->captures, capture);
}

static void end_all_threads_on_writer(struct writer *writer, void *capture)
{
    captures_end_all_threads(&writer->captures, capture);
}

static void measure_on_writer(struct writer *writer, void *query)
{
    capture_query_measure(&writer->captures, &writer->patcher, query);
}

static void tabulate_on_writer(struct writer *writer, void *query)
{
    capture_query_table(&writer->captures, query);
}

static void call_writer(struct recording *recording, struct request request)
{
    recording_block(recording);
    mailbox_call(request);
}

static trace_capture *allocate(struct recording *recording)
{
    if (this_process.captures.unfreed >= POOLED_CAPTURES)
        call_writer(recording, (struct request){catch_up_on_writer, NULL, true});
    uint32_t index = capture_pool.next++ % POOLED_CAPTURES;
    if (!atomic_exchange(&capture_pool.is_taken[index], true))
        return &capture_pool.captures[index];
    recording_block(recording);
    return heap_allocate(sizeof(trace_capture));
}

/* If a signal handler interrupts this, its calls may or may not be part of the capture. */
static trace_capture *create(struct recording *recording, bool all_threads)
{
    trace_capture *capture = allocate(recording);
    if (!capture)
        return NULL;
    capture->generation = this_process.captures.generation;
    if (all_threads) {
        call_writer(recording, (struct request){begin_all_threads_on_writer, capture, true});
        return capture;
    }
    capture->thread = this_thread.record;
    capture->thread_id = this_thread.record->live->id;
    capture->begin_position = live_cursor(*this_thread.state);
    capture->next = this_process.captures.begun;
    while (!atomic_compare_exchange_weak(&this_process.captures.begun, &capture->next, capture))
        continue;
    return capture;
}

static trace_capture *begin(bool all_threads)
{
    if (!hold_take(all_threads))
        return NULL;
    struct recording recording;
    trace_capture *capture = begin_stall(&recording) ? create(&recording, all_threads) : NULL;
    end_stall(&recording);
    /* Only a hook knows which kind of hook to measure, and it measures when a stride ends. So this
     * ends the stride early. */
    if (overhead_is_due(recording.ticks))
        ONCE(this_thread.slot_limit) = live_cursor(*this_thread.state);
    if (!capture)
        hold_release(all_threads);
    return capture;
}

trace_capture *trace_capture_begin(void)
{
    return begin(false);
}

trace_capture *trace_capture_begin_all_threads(void)
{
    return begin(true);
}

/* Whether the capture was begun before a fork. The child's writer knows nothing of such a
 * capture. */
static bool is_inherited(const trace_capture *capture)
{
    return lifecycle_missed_fork() || capture->generation != this_process.captures.generation;
}

static void end_all_threads(trace_capture *capture)
{
    if (!hold_take(false))
        return;
    struct recording recording;
    if (begin_stall(&recording)) {
        capture->end_ticks = recording.ticks;
        call_writer(&recording, (struct request){end_all_threads_on_writer, capture, true});
    }
    end_stall(&recording);
    hold_release(false);
}

static void end_own(trace_capture *capture)
{
    struct recording recording;
    if (begin_stall(&recording))
        capture->end = CAPTURE_END_IS_KNOWN | live_cursor(recording.state);
    end_stall(&recording);
}

/* Ends a capture of another thread. It runs on the writer, so that the thread's record cannot pass
 * to a new thread meanwhile. */
static void end_on_writer(struct writer *writer, void *argument)
{
    (void)writer;
    trace_capture *capture = argument;
    if (capture->is_settled)
        return;
    capture->end_ticks = capture->thread->status == THREAD_RUNNING ? clock_ticks() : 0;
    capture->end = CAPTURE_END_IS_KNOWN | live_cursor(capture->thread->live->state);
    hold_release_thread(capture->thread);
}

static void end(trace_capture *capture, bool is_wanted)
{
    if (os_has_lost_threads() || atomic_exchange(&capture->has_ended, true))
        return;
    if (!capture->thread) {
        if (is_wanted)
            end_all_threads(capture);
        hold_release(true);
    } else if (capture->thread == this_thread.record &&
               capture->thread_id == this_thread.record->live->id) {
        if (is_wanted)
            end_own(capture);
        hold_release(false);
    } else if (!capture->is_settled) {
        mailbox_run(end_on_writer, capture);
    }
}

void trace_capture_end(trace_capture *capture)
{
    if (capture && !is_inherited(capture))
        end(capture, true);
}

void trace_capture_destroy(trace_capture *capture)
{
    if (!capture || is_inherited(capture))
        return;
    end(capture, false);
    this_process.captures.unfreed++;
    capture->next_destroyed = this_process.captures.destroyed;
    while (!atomic_compare_exchange_weak(&this_process.captures.destroyed, &capture->next_destroyed,
                                         capture))
        continue;
}

/* The name is copied here, so that a bad pointer crashes the caller and not the writer. */
static void send(request_function *function, struct capture_query *query)
{
    const char *given = query->name;
    struct buffer name = {0};
    query->name = text_append(&name, "%s", given ? given : "");
    if (!mailbox_call((struct request){function, query, !query->capture->is_settled}))
        query->capture->error = "recording has failed or ended";
    query->name = given;
    buffer_deinit(&name);
}

static void ask(request_function *function, struct capture_query *query)
{
    trace_capture *capture = query->capture;
    if (!capture)
        return;
    if (is_inherited(capture)) {
        capture->error = "the capture belongs to the process that forked this one";
        return;
    }
    bool is_held = hold_take(false);
    struct recording recording;
    if (is_held && begin_stall(&recording)) {
        recording_block(&recording);
        send(function, query);
        /* A library that was not linked with -ltrace is unknown until its first call. */
        const struct module *newest = modules_first();
        if (query->answer < 0)
            modules_scan(0);
        if (query->answer < 0 && modules_first() != newest)
            send(function, query);
    } else {
        capture->error = "recording has failed or ended";
    }
    if (is_held) {
        end_stall(&recording);
        hold_release(false);
    }
}

static int64_t measure(const trace_capture *capture, const char *name, enum capture_measure which)
{
    struct capture_query query = {(trace_capture *)capture, name, which, -1, {0}};
    ask(measure_on_writer, &query);
    return query.answer;
}

int64_t trace_capture_calls(const trace_capture *capture, const char *name)
{
    return measure(capture, name, CAPTURE_CALLS);
}

int64_t trace_capture_inclusive_ns(const trace_capture *capture, const char *name)
{
    return measure(capture, name, CAPTURE_INCLUSIVE);
}

int64_t trace_capture_exclusive_ns(const trace_capture *capture, const char *name)
{
    return measure(capture, name, CAPTURE_EXCLUSIVE);
}

int64_t trace_capture_min_ns(const trace_capture *capture, const char *name)
{
    return measure(capture, name, CAPTURE_MIN);
}

int64_t trace_capture_median_ns(const trace_capture *capture, const char *name)
{
    return measure(capture, name, CAPTURE_MEDIAN);
}

int64_t trace_capture_max_ns(const trace_capture *capture, const char *name)
{
    return measure(capture, name, CAPTURE_MAX);
}

int64_t trace_capture_allocations(const trace_capture *capture, const char *name)
{
    return measure(capture, name, CAPTURE_ALLOCATIONS);
}

int64_t trace_capture_allocated_bytes(const trace_capture *capture, const char *name)
{
    return measure(capture, name, CAPTURE_BYTES);
}

const char *trace_capture_error(const trace_capture *capture)
{
    if (!capture)
        return "there is no capture: recording has failed or ended";
    const char *error = capture->error;
    return error ? error : "";
}

enum { TEXT_PARTS = 3 };

/* A capture's table, or the reason why there is none. The reason needs no allocation, since a
 * thread that a fork or ExitProcess has ended may hold the heap's lock. */
struct capture_text {
    struct buffer table;
    struct span parts[TEXT_PARTS];
};

/* The caller passes the result to free_text. */
static struct capture_text text_of_capture(const trace_capture *capture, request_function *function,
                                           const char *name)
{
    struct capture_query query = {(trace_capture *)capture, name, CAPTURE_CALLERS, -1, {0}};
    ask(function, &query);
    if (query.answer >= 0)
        return (struct capture_text){query.table, {buffer_span(&query.table)}};
    return (struct capture_text){
        query.table,
        {span_of_text("("), span_of_text(trace_capture_error(capture)), span_of_text(")\n")}};
}

static void free_text(struct capture_text *text)
{
    uint64_t signals = os_block_signals();
    buffer_deinit(&text->table);
    os_restore_signals(signals);
}

/* On Windows <trace/capture.h> defines this function, since a FILE may belong to any C runtime
 * there. */
#ifndef _WIN32
void trace_capture_print(const trace_capture *capture, FILE *file)
{
    struct capture_text whole = text_of_capture(capture, tabulate_on_writer, NULL);
    int saved = errno;
    for (size_t i = 0; file && i < TEXT_PARTS && whole.parts[i].bytes; i++)
        fwrite(whole.parts[i].data, 1, whole.parts[i].bytes, file);
    errno = saved;
    free_text(&whole);
}
#endif

/* Stores the text as snprintf would, and frees it. */
static size_t deliver(struct capture_text whole, char *text, size_t size)
{
    size_t length = 0;
    for (size_t i = 0; i < TEXT_PARTS && whole.parts[i].bytes; i++) {
        struct span part = whole.parts[i];
        if (length < size)
            memcpy(text + length, part.data,
                   part.bytes < size - length ? part.bytes : size - length);
        length += part.bytes;
    }
    if (size)
        text[length < size ? length : size - 1] = '\0';
    free_text(&whole);
    return length;
}

size_t trace_capture_format(const trace_capture *capture, char *text, size_t size)
{
    return deliver(text_of_capture(capture, tabulate_on_writer, NULL), text, size);
}

size_t trace_capture_format_callers(const trace_capture *capture, const char *name, char *text,
                                    size_t size)
{
    return deliver(text_of_capture(capture, measure_on_writer, name), text, size);
}
