#include "tools/analysis/cursor/held_calls.h"

#include <stdlib.h>
#include <string.h>

enum { VALUES_BYTES = sizeof(struct call_values) + sizeof(uint64_t) * 2 * MOST_VALUE_WORDS };

static struct valued_call *all_calls(const struct held_calls *calls, size_t *count)
{
    *count = calls->by_thread.bytes / sizeof(struct valued_call);
    return (struct valued_call *)(void *)calls->by_thread.data;
}

void held_calls_deinit(struct held_calls *calls)
{
    size_t count;
    for (struct valued_call *all = all_calls(calls, &count); count--;)
        free(all[count].values);
    buffer_deinit(&calls->by_thread);
}

static inline struct valued_call *call_of(struct held_calls *calls, uint32_t thread)
{
    size_t count;
    struct valued_call *all = all_calls(calls, &count);
    struct valued_call *call =
        thread < count ? &all[thread] : buffer_item(&calls->by_thread, thread, sizeof *call);
    if (call && !call->values)
        call->values = malloc(VALUES_BYTES);
    calls->by_thread.failed |= call && !call->values;
    return calls->by_thread.failed ? NULL : call;
}

const struct call_values *held_calls_values(struct held_calls *calls,
                                            const struct loaded_trace *trace, uint32_t thread,
                                            const struct value_event *arguments)
{
    uint64_t site = arguments->words[0];
    uint32_t module_id = (uint16_t)(site >> SITE_MODULE_SHIFT);
    if (calls->trace != trace || calls->function_id != arguments->function ||
        calls->site_module_id != module_id) {
        calls->trace = trace;
        calls->function_id = arguments->function;
        calls->function =
            keyed_table_find(&trace->file.catalog.functions, KEY_OF_ID(arguments->function));
        calls->site_module_id = module_id;
        calls->site_module = profile_index_of(&trace->module_of_id, module_id);
    }
    struct valued_call *call = calls->function ? call_of(calls, thread) : NULL;
    if (!call)
        return NULL;
    struct call_values *values = call->values;
    *values = (struct call_values){calls->function->parameters, calls->site_module, (uint32_t)site,
                                   arguments->count, 0};
    memcpy(values->words, arguments->words, arguments->count * sizeof site);
    values->words[0] = site >> UNREAD_SHIFT;
    return values;
}

void held_calls_hold(struct held_calls *calls, const struct profile_span *call)
{
    size_t count;
    struct valued_call *held = &all_calls(calls, &count)[call->thread];
    held->span = *call;
    held->is_held = true;
    calls->count++;
}

static struct valued_call *find_held(const struct held_calls *calls, uint32_t thread,
                                     bool takes_any)
{
    size_t count;
    struct valued_call *all = all_calls(calls, &count);
    for (size_t i = 0; takes_any && i < count; i++)
        if (all[i].is_held)
            return &all[i];
    return thread < count && all[thread].is_held ? &all[thread] : NULL;
}

static bool is_result(const struct timed_span *timed)
{
    return timed->kind == TIMED_VALUES && timed->values.kind == VALUES_RESULT;
}

/* The thread may have waited between the call's exit and its result. */
struct profile_span *held_calls_release(struct held_calls *calls, struct span_reader *reader,
                                        uint32_t thread, const struct timed_span *next)
{
    struct valued_call *call = find_held(calls, thread, !next);
    if (!call)
        return NULL;
    const struct timed_span *result = next;
    const uint8_t *end = reader->queue.data + reader->queue.bytes;
    while (result && result->kind == TIMED_WAIT && (const uint8_t *)(result + 1) < end)
        result++;
    if (result && is_result(result) && result->thread == next->thread) {
        call->values->result_words = result->values.count;
        memcpy(call->values->words + call->values->argument_words, result + 1,
               result->values.count * sizeof(uint64_t));
        reader->taken_bytes += result == next ? queued_bytes(result) : 0;
    }
    call->is_held = false;
    calls->count--;
    return &call->span;
}
