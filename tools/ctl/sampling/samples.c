#include "tools/ctl/sampling/samples.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "core/base/cursor.h"
#include "core/format/format.h"
#include "tools/platform/clock.h"

/* The module of system calls is added first. */
enum { KERNEL_MODULE = 1 };

void samples_init(struct samples *samples, uint32_t rate)
{
    *samples = (struct samples){.method = "",
                                .period_ns = NS_PER_S / rate,
                                .sample_ns = NS_PER_S / rate,
                                .frames = KEYED_TABLE_OF(struct seen_frame),
                                .labels = KEYED_TABLE_OF(struct labels_record),
                                .arena = arena_create()};
    samples->failed = !path_tree_init(&samples->stacks) || !samples->arena;
    samples_add_module(samples, (struct seen_module){.path = "[kernel]", .descriptor = -1});
}

void samples_deinit(struct samples *samples)
{
    for (uint32_t i = 0; i < samples_thread_count(samples); i++)
        buffer_deinit(&samples_thread(samples, i)->stretches);
    for (uint32_t id = 1; id <= samples_module_count(samples); id++)
        if (samples_module(samples, id)->descriptor >= 0)
            close(samples_module(samples, id)->descriptor);
    buffer_deinit(&samples->notes);
    buffer_deinit(&samples->processes);
    buffer_deinit(&samples->threads);
    buffer_deinit(&samples->modules);
    buffer_deinit(&samples->key);
    keyed_table_deinit(&samples->frames);
    keyed_table_deinit(&samples->labels);
    path_tree_deinit(&samples->stacks);
    if (samples->arena)
        arena_destroy(samples->arena);
}

void samples_restart(struct samples *samples)
{
    uint64_t now = now_ns();
    samples->count = samples->cut_count = samples->running_ns = 0;
    samples->doubt_ns = 0;
    for (uint32_t i = 0; i < samples_process_count(samples); i++)
        samples_process(samples, i)->start_ns = now;
    for (uint32_t i = 0; i < samples_thread_count(samples); i++) {
        struct seen_thread *thread = samples_thread(samples, i);
        thread->start_ns = thread->until_ns = now;
        thread->latest.ns = 0;
        buffer_deinit(&thread->stretches);
    }
}

static bool put(struct samples *samples, struct buffer *items, const void *item, size_t bytes)
{
    if (!samples->failed)
        buffer_put(items, item, bytes);
    samples->failed |= items->failed;
    return !samples->failed;
}

static struct span keep(struct samples *samples, struct span text)
{
    const char *kept = samples->failed ? NULL : arena_copy(samples->arena, text);
    samples->failed |= !kept;
    return kept ? (struct span){kept, text.bytes} : span_of_text("");
}

static const char *keep_text(struct samples *samples, const char *text)
{
    return text ? keep(samples, span_of_text(text)).data : NULL;
}

void samples_note(struct samples *samples, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const char *notes = (const char *)samples->notes.data;
    for (size_t at = 0; at < samples->notes.bytes; at += strlen(notes + at) + 1)
        if (strcmp(notes + at, text) == 0)
            return;
    put(samples, &samples->notes, text, strlen(text) + 1);
}

bool samples_add_process(struct samples *samples, uint64_t pid, uint64_t parent_pid,
                         uint64_t start_ns)
{
    struct seen_process process = {.pid = pid, .parent_pid = parent_pid, .start_ns = start_ns};
    return put(samples, &samples->processes, &process, sizeof process);
}

bool samples_add_thread(struct samples *samples, uint32_t process, uint64_t os_id,
                        uint64_t start_ns)
{
    struct seen_thread thread = {
        .process = process, .os_id = os_id, .start_ns = start_ns, .until_ns = start_ns};
    return put(samples, &samples->threads, &thread, sizeof thread);
}

void samples_describe_process(struct samples *samples, uint32_t process, struct span program,
                              struct span arguments)
{
    samples_process(samples, process)->program = keep(samples, program);
    samples_process(samples, process)->arguments = keep(samples, arguments);
}

uint32_t samples_add_module(struct samples *samples, struct seen_module module)
{
    module.path = keep_text(samples, module.path);
    module.build_id = keep(samples, module.build_id);
    if (put(samples, &samples->modules, &module, sizeof module))
        return samples_module_count(samples);
    if (module.descriptor >= 0)
        close(module.descriptor);
    return 0;
}

uint32_t samples_frame(struct samples *samples, struct seen_frame frame)
{
    struct buffer *key = &samples->key;
    const uint64_t numbers[] = {frame.function ? (uintptr_t)frame.function : frame.offset,
                                (uint64_t)frame.flags << 32 | frame.module};
    key->bytes = 0;
    buffer_put(key, numbers, sizeof numbers);
    if (frame.name) {
        buffer_put_string(key, span_of_text(frame.name));
        buffer_put_string(key, span_of_text(frame.file ? frame.file : ""));
        buffer_put_varint(key, frame.declared_line);
        buffer_put_varint(key, frame.line);
    }
    size_t count = samples->frames.count;
    struct seen_frame *item =
        key->failed ? NULL : keyed_table_put(&samples->frames, buffer_span(key));
    samples->failed |= !item;
    if (!item)
        return 0;
    if (samples->frames.count > count) {
        frame.name = keep_text(samples, frame.name);
        frame.file = keep_text(samples, frame.file);
        *item = frame;
    }
    return (uint32_t)(item - (struct seen_frame *)keyed_table_item(&samples->frames, 0)) + 1;
}

uint32_t samples_function(struct samples *samples, struct function_record function)
{
    struct function_record *kept =
        samples->failed ? NULL : arena_allocate(samples->arena, sizeof *kept);
    samples->failed |= !kept;
    if (!kept)
        return 0;
    *kept = function;
    return samples_frame(samples, (struct seen_frame){.name = "", .function = kept});
}

uint32_t samples_labels(struct samples *samples, uint32_t id, struct span pairs)
{
    struct labels_record *record = keyed_table_put(&samples->labels, KEY_OF_ID(id));
    uint32_t stack = record && !samples->failed
                         ? path_tree_child(&samples->stacks, PATH_EMPTY, path_frame_of_labels(id))
                         : PATH_EMPTY;
    samples->failed |= stack == PATH_EMPTY;
    if (record)
        *record = (struct labels_record){id, pairs};
    return stack;
}

uint32_t samples_system_call(struct samples *samples, const char *name)
{
    char text[64];
    snprintf(text, sizeof text, "sys_%s", name);
    return samples_frame(samples, (struct seen_frame){.module = KERNEL_MODULE, .name = text});
}

uint32_t samples_push(struct samples *samples, uint32_t stack, uint32_t frame)
{
    stack = samples->failed ? PATH_EMPTY : path_tree_child(&samples->stacks, stack, 2 * frame);
    samples->failed |= stack == PATH_EMPTY;
    return stack;
}

uint32_t samples_unknown_stack(struct samples *samples)
{
    static const struct seen_frame MISSING = {.flags = FUNCTION_ZONE | FUNCTION_MISSING,
                                              .name = MISSING_FRAMES_NAME};
    return samples_push(samples, PATH_EMPTY, samples_frame(samples, MISSING));
}

uint32_t samples_stack(struct samples *samples, const uint32_t *frames, size_t count, bool is_whole)
{
    samples->count++;
    samples->cut_count += !is_whole;
    uint32_t stack = is_whole ? PATH_EMPTY : samples_unknown_stack(samples);
    while (count--)
        stack = samples_push(samples, stack, frames[count]);
    return stack;
}

void samples_add(struct samples *samples, uint32_t thread, struct stretch stretch)
{
    struct seen_thread *seen = samples_thread(samples, thread);
    struct stretch *latest = &seen->latest;
    if (samples->only_running && stretch.state >= STATE_BLOCKED)
        stretch.stack = PATH_EMPTY;
    seen->until_ns += stretch.ns;
    samples->running_ns += stretch.state <= STATE_IN_KERNEL ? stretch.ns : 0;
    if (stretch.stack == latest->stack && stretch.state == latest->state) {
        latest->ns += stretch.ns;
        return;
    }
    if (latest->ns) {
        buffer_put_varint(&seen->stretches, latest->ns);
        buffer_put_varint(&seen->stretches, (uint64_t)latest->stack * STATE_COUNT + latest->state);
        samples->failed |= seen->stretches.failed;
    }
    *latest = stretch;
}

struct stretch stretch_read(struct cursor *stretches)
{
    uint64_t ns = cursor_varint(stretches);
    uint64_t rest = cursor_varint(stretches);
    return (struct stretch){ns, (uint32_t)(rest / STATE_COUNT),
                            (enum thread_state)(rest % STATE_COUNT)};
}
