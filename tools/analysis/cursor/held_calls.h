/* Pairs calls with their results. A result comes after the exit of its call, and perhaps in the
 * next chunk, so a call that has values is held until its thread's next span. Only the event cursor
 * uses this. */
#ifndef TOOLS_ANALYSIS_CURSOR_HELD_CALLS_H
#define TOOLS_ANALYSIS_CURSOR_HELD_CALLS_H

#include "tools/analysis/cursor/event_cursor.h"
#include "tools/analysis/cursor/span_reader.h"

/* A thread's latest call that has values. */
struct valued_call {
    bool is_held;
    struct profile_span span;
    struct call_values *values;
};

/* All zero is ready for use. */
struct held_calls {
    struct buffer by_thread; /* `failed` means that memory ran out */
    size_t count;
    /* The function and the calling module of the latest values, which seldom change. */
    const struct loaded_trace *trace;
    uint32_t function_id, site_module_id, site_module;
    const struct function_record *function;
};

void held_calls_deinit(struct held_calls *calls);

/* Returns the values of a call that has these arguments, which last until the thread's next call.
 * Returns NULL if the function has no record, and without memory. */
const struct call_values *held_calls_values(struct held_calls *calls,
                                            const struct loaded_trace *trace, uint32_t thread,
                                            const struct value_event *arguments);

/* The call's values must come from held_calls_values. */
void held_calls_hold(struct held_calls *calls, const struct profile_span *call);

/* Returns a call that is complete, or NULL. `next` is the first span in the reader's queue, and is
 * of `thread`. It is taken if it is the call's result. At the end of a trace it is NULL, and the
 * call may be any thread's. */
struct profile_span *held_calls_release(struct held_calls *calls, struct span_reader *reader,
                                        uint32_t thread, const struct timed_span *next);

#endif
