#include "runtime/capture/captures.h"

#include <string.h>

#include "runtime/capture/capture_profile.h"
#include "runtime/platform/text.h"
#include "runtime/state/heap.h"
#include "runtime/state/this_process.h"

struct capture_error {
    struct capture_error *next;
    char text[];
};

struct capture_pool capture_pool;

static struct capture_inbox *const inbox = &this_process.captures;

void captures_init(struct captures *captures, struct naming *naming)
{
    /* A forked child inherits the count, so its generation differs from that of every ancestor. */
    static uint32_t generations;
    inbox->generation = ++generations;
    captures->catalogs.naming = naming;
}

/* A list of captures is circular, in the order of their beginnings, and is known by its last
 * member. A capture is in a list until it is settled. */
static void append(struct trace_capture *_Atomic *list, struct trace_capture *capture)
{
    struct trace_capture *last = *list;
    capture->next = last ? last->next : capture;
    if (last)
        last->next = capture;
    atomic_store_explicit(list, capture, memory_order_relaxed);
}

static struct trace_capture *first_of(struct trace_capture *last)
{
    return last ? last->next : NULL;
}

static struct trace_capture *next_of(const struct trace_capture *capture,
                                     const struct trace_capture *last)
{
    return capture == last ? NULL : capture->next;
}

static size_t error_bytes(const char *text)
{
    return sizeof(struct capture_error) + strlen(text) + 1;
}

static void free_capture(struct trace_capture *capture)
{
    capture_profile_destroy(capture->profile);
    for (struct capture_error *error = capture->errors, *next; error; error = next) {
        next = error->next;
        heap_free(error, error_bytes(error->text));
    }
    size_t index = ((uintptr_t)capture - (uintptr_t)capture_pool.captures) / sizeof *capture;
    if (index < POOLED_CAPTURES) {
        *capture = (struct trace_capture){0};
        capture_pool.is_taken[index] = false;
    } else {
        heap_free(capture, sizeof *capture);
    }
    inbox->unfreed--;
}

/* Takes the capture after `before` out of the list, because it will get no more events. */
static void settle_next(struct trace_capture *_Atomic *list, struct trace_capture *before)
{
    struct trace_capture *capture = before->next;
    before->next = capture->next;
    if (capture == *list)
        *list = capture == before ? NULL : before;
    if (capture->profile && capture->end)
        capture_profile_end(capture->profile, capture->end_ticks);
    if (capture->is_destroyed)
        free_capture(capture);
    else
        capture->is_settled = true;
}

static bool has_reached(const struct thread *thread, uint32_t position)
{
    return (int32_t)(thread->writer.stream.position - position) >= 0;
}

/* Begins and settles the thread's captures that are due at its stream's position. A capture that
 * has already been destroyed is dropped at once, so it costs no replay and cuts no run. */
static void advance(struct thread *thread)
{
    for (struct trace_capture *before = thread->captures; thread->captures;) {
        struct trace_capture *capture = before->next;
        bool is_last = capture == thread->captures;
        uint64_t end = capture->end;
        capture->has_begun = capture->has_begun || has_reached(thread, capture->begin_position);
        if (capture->is_destroyed ||
            (capture->has_begun && end && has_reached(thread, (uint32_t)end)))
            settle_next(&thread->captures, before);
        else if (capture->has_begun)
            before = capture;
        else
            return;
        if (is_last)
            return;
    }
}

static void settle_of_all_threads(struct captures *captures, const struct trace_capture *capture)
{
    struct trace_capture *before = captures->of_all_threads;
    while (before->next != capture)
        before = before->next;
    settle_next(&captures->of_all_threads, before);
}

static void take_begun(void)
{
    struct trace_capture *oldest = NULL;
    for (struct trace_capture *capture = atomic_exchange(&inbox->begun, NULL), *next; capture;
         capture = next) {
        next = capture->next;
        capture->next = oldest;
        oldest = capture;
    }
    for (struct trace_capture *next; oldest; oldest = next) {
        next = oldest->next;
        append(&oldest->thread->captures, oldest);
    }
}

/* The destroyed captures are taken before the begun ones, so that each destroyed capture has been
 * put on its thread's list by the time it is handled. */
static void read_inbox(struct captures *captures)
{
    if (!inbox->begun && !inbox->destroyed)
        return;
    struct trace_capture *capture = atomic_exchange(&inbox->destroyed, NULL);
    take_begun();
    for (struct trace_capture *next; capture; capture = next) {
        next = capture->next_destroyed;
        capture->is_destroyed = true;
        if (capture->is_settled)
            free_capture(capture);
        else if (capture->thread)
            advance(capture->thread);
        else
            settle_of_all_threads(captures, capture);
    }
}

static uint32_t nearer(const struct thread *thread, uint32_t cursor, uint32_t position)
{
    uint32_t distance = position - thread->writer.stream.position;
    return distance && distance < cursor - thread->writer.stream.position ? position : cursor;
}

uint32_t captures_limit(struct captures *captures, struct thread *thread, uint32_t cursor)
{
    read_inbox(captures);
    advance(thread);
    struct trace_capture *last = thread->captures;
    for (const struct trace_capture *capture = first_of(last); capture;
         capture = next_of(capture, last)) {
        if (!capture->has_begun)
            return nearer(thread, cursor, capture->begin_position);
        uint64_t end = capture->end;
        if (end)
            cursor = nearer(thread, cursor, (uint32_t)end);
    }
    return cursor;
}

static void add_run(struct captures *captures, struct trace_capture *last,
                    const struct event_block *run)
{
    for (struct trace_capture *capture = first_of(last); capture && capture->has_begun;
         capture = next_of(capture, last))
        if (!capture->is_out_of_memory)
            capture->is_out_of_memory =
                !capture_profile_add(&capture->profile, &captures->trim_buffers, run);
}

void captures_observe(struct captures *captures, struct thread *thread, struct encoder *encoder)
{
    if (!thread->captures && !captures->of_all_threads)
        return;
    struct event_block run = encoder_last_run(encoder, hook_costs_of(live_area_header()));
    add_run(captures, thread->captures, &run);
    add_run(captures, captures->of_all_threads, &run);
    advance(thread);
}

void captures_release_thread(struct captures *captures, struct thread *thread)
{
    read_inbox(captures);
    while (thread->captures)
        settle_next(&thread->captures, thread->captures);
    struct trace_capture *last = captures->of_all_threads;
    for (struct trace_capture *capture = first_of(last); capture; capture = next_of(capture, last))
        if (capture->profile)
            capture_profile_forget_thread(capture->profile, thread->writer.stream.thread);
}

void captures_begin_all_threads(struct captures *captures, struct trace_capture *capture)
{
    capture->has_begun = true;
    append(&captures->of_all_threads, capture);
}

void captures_end_all_threads(struct captures *captures, struct trace_capture *capture)
{
    capture->end = CAPTURE_END_IS_KNOWN;
    if (this_process.recording_state == RECORDING_ON)
        settle_of_all_threads(captures, capture);
}

void captures_catch_up(struct captures *captures, const struct trace_capture *capture)
{
    read_inbox(captures);
    if (capture && capture->thread && !capture->is_settled)
        advance(capture->thread);
}

/* Earlier errors are not freed, because another thread may be reading one. */
void captures_set_error(struct trace_capture *capture, struct buffer *text)
{
    const char *message = text_of(text);
    struct capture_error *error = capture->errors;
    while (error && strcmp(error->text, message) != 0)
        error = error->next;
    if (!error && !text->failed && (error = heap_allocate(error_bytes(message)))) {
        memcpy(error->text, message, strlen(message) + 1);
        error->next = capture->errors;
        capture->errors = error;
    }
    capture->error = error ? error->text : "the tracer is out of memory";
}
