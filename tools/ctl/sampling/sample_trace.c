#include "tools/ctl/sampling/sample_trace.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/base/arithmetic.h"
#include "core/format/encoder/encoder.h"
#include "core/format/function_columns.h"
#include "core/format/slot.h"
#include "tools/analysis/base/append.h"
#include "tools/platform/clock.h"
#include "tools/platform/system.h"

/* Times are rounded down to about this part of a period, since their last bits are noise that would
 * not compress. */
enum { STEPS_PER_PERIOD = 32, LEAST_STEP_NS = 1024, MOST_STEP_NS = 16384 };

/* Doubt is told once it exceeds this part of the running time, and what a few samples stand for. */
enum { DOUBT_PARTS = 50, DOUBT_SAMPLES = 10 };

enum { SLOTS_PER_RUN = 1 << 16 };

/* A short profile has little that repeats, and zstd's best level takes little time for it. */
enum { SHORT_PROFILE_SAMPLES = 10000, SHORT_PROFILE_LEVEL = 19, LONG_PROFILE_LEVEL = 9 };

/* The encoder wants addresses, so it is given a function's id plus this. */
enum { ADDRESS_OF_ID = 16 };

/* Writes the trace of one process. */
struct writer {
    const struct frame_names *names;
    const struct samples *samples;
    uint64_t to_wall_ns, step_ns;
    int level;
    const uint32_t *thread_indexes;
    size_t thread_count;
    bool is_first;
    uint64_t doubt_ns; /* the first process has that of all */
    /* The trace numbers functions in sorted order, in which their records compress far better. */
    const uint32_t *sorted_ids, *numbers;

    uint64_t start_ns, end_ns;
    struct encoder *encoder;
    struct chunk_writer chunks;
    struct buffer payload, threads;
    uint8_t *used_functions, *used_modules; /* a flag for each id */
    bool failed;

    /* Of the thread in hand. The lists of function ids start with the outermost. */
    struct encoder_stream stream;
    struct buffer slots, open_ids, next_ids;
    uint64_t ns, running_ns;
    uint32_t labels;
};

static uint64_t rounded(const struct writer *writer, uint64_t ns)
{
    return ns - ns % writer->step_ns;
}

static uint32_t function_count(const struct frame_names *names)
{
    return (uint32_t)(names->functions.bytes / sizeof(struct function_record));
}

static uint32_t resolve(void *context, uint64_t address)
{
    struct writer *writer = context;
    uint32_t id = (uint32_t)(address - ADDRESS_OF_ID);
    writer->used_functions[id] = true;
    writer->used_modules[frame_names_function(writer->names, id)->module] = true;
    return writer->numbers[id];
}

static void end_chunk(struct writer *writer, enum chunk_kind kind)
{
    if (writer->payload.bytes)
        chunk_write(&writer->chunks, (uint16_t)kind, buffer_span(&writer->payload), 0,
                    encoder_zstd(writer->encoder));
    writer->payload.bytes = 0;
}

static void put_chunk(struct writer *writer, enum chunk_kind kind, const void *record)
{
    record_write(&writer->payload, kind, record);
    end_chunk(writer, kind);
}

static void end_events(struct writer *writer)
{
    struct span spans = encoder_spans(writer->encoder);
    buffer_put(&writer->payload, spans.data, spans.bytes);
    end_chunk(writer, CHUNK_SPANS);
    writer->failed |= encoder_finish_chunk(writer->encoder, (struct hook_costs){0},
                                           &writer->chunks) != ENCODER_OK;
}

static void encode_slots(struct writer *writer)
{
    uint32_t count = (uint32_t)(writer->slots.bytes / sizeof(uint64_t));
    for (uint32_t taken = 0; taken < count && !writer->failed;) {
        if (encoder_is_full(writer->encoder))
            end_events(writer);
        writer->failed |=
            encoder_add_slots(writer->encoder, &writer->stream, (void *)writer->slots.data, count,
                              &taken) != ENCODER_OK;
    }
    writer->slots.bytes = 0;
}

static void put_slot(struct writer *writer, uint64_t slot)
{
    buffer_put(&writer->slots, &slot, sizeof slot);
}

static void put_stamp(struct writer *writer, uint64_t value)
{
    put_slot(writer, slot_untimed(SLOT_EPOCH, rounded(writer, writer->ns) >> EPOCH_SHIFT));
    put_slot(writer, slot_timed(value, rounded(writer, writer->ns)));
}

static bool is_frame(const struct path_node *nodes, uint32_t node)
{
    return node != PATH_EMPTY && !path_node_labels(&nodes[node]);
}

/* Returns the stack's labels. */
static uint32_t list_ids(struct writer *writer, uint32_t stack, struct buffer *ids)
{
    const struct path_node *nodes = writer->samples->stacks.nodes;
    size_t count = 0;
    uint32_t root = stack;
    for (; is_frame(nodes, root); root = nodes[root].parent)
        count += frame_names_expand(writer->names, nodes[root].frame / 2).count;
    ids->bytes = 0;
    uint32_t *room = count ? buffer_reserve(ids, count * sizeof *room) : NULL;
    ids->bytes = room ? count * sizeof *room : 0;
    for (uint32_t node = stack; room && node != root; node = nodes[node].parent) {
        struct expansion frame = frame_names_expand(writer->names, nodes[node].frame / 2);
        count -= frame.count;
        memcpy(room + count, frame.ids, frame.count * sizeof *room);
    }
    return path_node_labels(&nodes[root]);
}

/* Running time passes only with the next stamp, which is mostly an exit that is due anyway. */
static void change_stack(struct writer *writer, uint32_t stack, bool needs_stamp)
{
    uint32_t labels = list_ids(writer, stack, &writer->next_ids);
    const uint32_t *open = (void *)writer->open_ids.data, *next = (void *)writer->next_ids.data;
    size_t open_count = writer->open_ids.bytes / sizeof *open;
    size_t next_count = writer->next_ids.bytes / sizeof *next, shared = 0;
    while (shared < open_count && shared < next_count && open[shared] == next[shared])
        shared++;
    if (needs_stamp && shared == open_count)
        put_stamp(writer, SLOT_MARK);
    for (size_t i = shared; i < open_count; i++)
        put_stamp(writer, SLOT_EXIT);
    if (labels != writer->labels)
        put_slot(writer, slot_untimed(SLOT_LABELS, labels));
    writer->labels = labels;
    for (size_t i = shared; i < next_count; i++)
        put_slot(writer, slot_untimed(SLOT_RESUME, next[i] + ADDRESS_OF_ID));
    struct buffer spare = writer->open_ids;
    writer->open_ids = writer->next_ids;
    writer->next_ids = spare;
}

static void put_stretch(struct writer *writer, struct stretch stretch, enum thread_state earlier)
{
    static const enum wait_kind KINDS[STATE_COUNT] = {[STATE_IN_KERNEL] = WAIT_IN_KERNEL,
                                                      [STATE_BLOCKED] = WAIT_BLOCKED,
                                                      [STATE_PREEMPTED] = WAIT_PREEMPTED};
    change_stack(writer, stretch.stack, earlier == STATE_RUNNING);
    uint64_t ticks = rounded(writer, writer->ns + stretch.ns) - rounded(writer, writer->ns);
    if (stretch.state != STATE_RUNNING && ticks)
        put_slot(writer, slot_wait(ticks, KINDS[stretch.state]));
    writer->ns += stretch.ns;
    writer->running_ns += stretch.state <= STATE_IN_KERNEL ? stretch.ns : 0;
    if (writer->slots.bytes >= SLOTS_PER_RUN * sizeof(uint64_t))
        encode_slots(writer);
}

/* A thread that lives on keeps its last stack to the end, for --stacks. */
static void write_thread(struct writer *writer, uint32_t index)
{
    const struct seen_thread *thread = samples_thread(writer->samples, index);
    writer->stream = (struct encoder_stream){
        .thread = index + 1, .ticks = rounded(writer, thread->start_ns), .has_wait_kinds = true};
    writer->ns = thread->start_ns;
    writer->running_ns = writer->open_ids.bytes = writer->labels = 0;
    enum thread_state state = STATE_WAITING;
    for (struct cursor packed = cursor_over(buffer_span(&thread->stretches)); packed.left;) {
        struct stretch stretch = stretch_read(&packed);
        put_stretch(writer, stretch, state);
        state = stretch.state;
    }
    struct stretch last = thread->latest;
    last.ns += thread->has_ended ? 0 : less(writer->end_ns, thread->until_ns);
    put_stretch(writer, last, state);
    change_stack(writer, thread->has_ended ? PATH_EMPTY : last.stack, true);
    if (!thread->is_untraced || last.stack)
        encode_slots(writer);
    writer->slots.bytes = 0;
    encoder_stream_deinit(&writer->stream);
    uint64_t flags =
        (thread->has_ended ? THREAD_ENDED : 0u) | (thread->is_untraced ? THREAD_UNTRACED : 0u);
    record_write(&writer->threads, CHUNK_THREADS,
                 &(struct thread_record){.id = index + 1,
                                         .os_id = thread->os_id,
                                         .flags = flags,
                                         .cpu_ns = thread->is_untraced ? 0 : writer->running_ns,
                                         .name = span_of_text(thread->name)});
}

static void end_functions(struct writer *writer)
{
    if (!writer->payload.bytes)
        return;
    struct buffer records = writer->payload;
    writer->payload = (struct buffer){.failed = records.failed};
    function_columns_pack(buffer_span(&records), &writer->payload);
    buffer_deinit(&records);
    end_chunk(writer, CHUNK_FUNCTION_COLUMNS);
}

static void write_names(struct writer *writer)
{
    for (uint32_t id = 1; id <= samples_module_count(writer->samples); id++) {
        const struct seen_module *module = samples_module(writer->samples, id);
        if (writer->used_modules[id])
            record_write(
                &writer->payload, CHUNK_MODULES,
                &(struct module_record){id, .path = span_of_text(module->path), module->build_id});
    }
    end_chunk(writer, CHUNK_MODULES);
    for (size_t i = 0; i < writer->samples->labels.count; i++)
        record_write(&writer->payload, CHUNK_LABELS, keyed_table_item(&writer->samples->labels, i));
    end_chunk(writer, CHUNK_LABELS);
    for (uint32_t number = 1; number <= function_count(writer->names); number++) {
        struct function_record function =
            *frame_names_function(writer->names, writer->sorted_ids[number]);
        function.id = number;
        if (writer->used_functions[writer->sorted_ids[number]])
            record_write(&writer->payload, CHUNK_FUNCTIONS, &function);
        if (writer->payload.bytes >= LIMIT_PAYLOAD_BYTES / 2)
            end_functions(writer);
    }
    end_functions(writer);
}

static void write_notes(struct writer *writer)
{
    const char *notes = (const char *)writer->samples->notes.data;
    for (size_t at = 0; at < writer->samples->notes.bytes; at += strlen(notes + at) + 1)
        record_write(&writer->payload, CHUNK_NOTES,
                     &(struct note_record){span_of_text(notes + at)});
    const struct profile *lookups = writer->names->profile;
    for (size_t i = 0; i < lookups->warning_count; i++)
        record_write(&writer->payload, CHUNK_NOTES,
                     &(struct note_record){span_of_text(lookups->warnings[i])});
    end_chunk(writer, CHUNK_NOTES);
}

static void write_doubt(struct writer *writer)
{
    struct buffer text = {0};
    append_format(&text,
                  "the sampler could not always look when it meant to, so up to %" PRIu64
                  " ms may be on wrong stacks; the ranges allow for that",
                  writer->doubt_ns / NS_PER_MS + 1);
    writer->failed |= text.failed;
    put_chunk(writer, CHUNK_NOTES, &(struct note_record){buffer_span(&text)});
    buffer_deinit(&text);
}

static void write_clock(struct writer *writer)
{
    const uint64_t points[] = {rounded(writer, writer->start_ns), rounded(writer, writer->end_ns)};
    for (size_t i = 0; i < 2; i++)
        record_write(
            &writer->payload, CHUNK_CLOCK,
            &(struct clock_record){points[i], points[i], points[i] + writer->to_wall_ns, {0, 0}});
    end_chunk(writer, CHUNK_CLOCK);
}

/* The record says how long the rest of the trace is, so it is written last, and put in front. */
static void write_process(const struct writer *writer, const struct seen_process *process,
                          bool is_last, struct buffer *out)
{
    struct host_name host = system_host_name();
    struct buffer method = {0}, payload = {0};
    append_format(&method, "it was sampled %s", writer->samples->method);
    struct job job = writer->samples->job ? *writer->samples->job : (struct job){0};
    char rank[sizeof "18446744073709551615"] = "";
    if (job.has_rank)
        snprintf(rank, sizeof rank, "%" PRIu64, job.rank);
    uint64_t identity[] = {process->pid, process->start_ns, now_since_1970_ns(), job.rank};
    record_write(&payload, CHUNK_PROCESS,
                 &(struct process_record){
                     .pid = process->pid,
                     .parent_pid = process->parent_pid,
                     .run_id = job.name.bytes ? chunk_hash(buffer_span(&job.name)) : 0,
                     .trace_id = chunk_hash((struct span){identity, sizeof identity}),
                     .clock = CLOCK_KIND_OS,
                     .sample_ns = writer->samples->sample_ns,
                     .doubt_ns = writer->doubt_ns,
                     .tells_kernel_time = writer->samples->tells_kernel_time,
                     .bytes_to_next = is_last ? 0 : writer->chunks.out.bytes,
                     .program = process->program,
                     .arguments = process->arguments,
                     .host = span_of_text(host.text),
                     .clock_reason = buffer_span(&method),
                     .job = buffer_span(&job.name),
                     .rank = span_of_text(rank),
                     .rank_count = job.rank_count,
                 });
    struct chunk_writer front = {.out = *out};
    file_header_write(&front.out, FORMAT_VERSION);
    chunk_write(&front, CHUNK_PROCESS, buffer_span(&payload), 0, NULL);
    *out = front.out;
    buffer_put(out, writer->chunks.out.data, writer->chunks.out.bytes);
    out->failed |= method.failed || payload.failed;
    buffer_deinit(&method);
    buffer_deinit(&payload);
}

static void write_loss(struct writer *writer)
{
    struct run_record record = {0};
    snprintf(record.failure, sizeof record.failure, "%s", writer->samples->loss);
    chunk_write(&writer->chunks, CHUNK_RUN, (struct span){&record, sizeof record}, 0, NULL);
}

static void write_chunks(struct writer *writer, const struct seen_process *process)
{
    const struct samples *samples = writer->samples;
    for (size_t i = 0; i < writer->thread_count; i++)
        if (samples_thread(samples, writer->thread_indexes[i])->until_ns > writer->end_ns)
            writer->end_ns = samples_thread(samples, writer->thread_indexes[i])->until_ns;
    write_clock(writer);
    if (!process->end_ns)
        put_chunk(writer, CHUNK_EXCERPT, &(struct excerpt_record){.flags = EXCERPT_OF_RUNNING});
    for (size_t i = 0; i < writer->thread_count; i++)
        write_thread(writer, writer->thread_indexes[i]);
    end_events(writer);
    write_names(writer);
    buffer_put(&writer->payload, writer->threads.data, writer->threads.bytes);
    end_chunk(writer, CHUNK_THREADS);
    if (writer->is_first)
        write_notes(writer);
    if (writer->doubt_ns)
        write_doubt(writer);
    if (samples->loss)
        write_loss(writer);
    put_chunk(writer, CHUNK_END, &(struct end_record){rounded(writer, writer->end_ns)});
}

/* `writer` has only its first members set. */
static void write_trace(struct writer writer, const struct seen_process *process, bool is_last,
                        struct buffer *out)
{
    writer.start_ns = process->start_ns;
    writer.end_ns = process->end_ns > process->start_ns ? process->end_ns : process->start_ns;
    writer.chunks = (struct chunk_writer){.sequence = 1, .level = writer.level};
    writer.used_functions = calloc(function_count(writer.names) + 1, 1);
    writer.used_modules = calloc(samples_module_count(writer.samples) + 1, 1);
    writer.encoder = encoder_create(resolve, &writer);
    writer.failed = !writer.encoder || !writer.used_functions || !writer.used_modules;
    if (!writer.failed) {
        write_chunks(&writer, process);
        write_process(&writer, process, is_last, out);
    }
    struct buffer *buffers[] = {&writer.chunks.out, &writer.payload,  &writer.threads,
                                &writer.slots,      &writer.open_ids, &writer.next_ids};
    for (size_t i = 0; i < sizeof buffers / sizeof(struct buffer *); i++) {
        out->failed |= writer.failed || buffers[i]->failed;
        buffer_deinit(buffers[i]);
    }
    encoder_destroy(writer.encoder);
    free(writer.used_functions);
    free(writer.used_modules);
}

/* Lists for each process the indexes of its threads, but for those that have ended without any
 * time. Returns the last process that has some. */
static uint32_t list_threads(const struct samples *samples, struct buffer *lists)
{
    uint32_t last = 0;
    for (uint32_t i = 0; i < samples_thread_count(samples); i++) {
        const struct seen_thread *thread = samples_thread(samples, i);
        if (thread->has_ended && thread->until_ns == thread->start_ns)
            continue;
        buffer_put(&lists[thread->process], &i, sizeof i);
        last = thread->process > last ? thread->process : last;
    }
    return last;
}

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int compare_texts(struct span a, struct span b)
{
    size_t shared = a.bytes < b.bytes ? a.bytes : b.bytes;
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : compare_numbers(a.bytes, b.bytes);
}

static int compare_functions(const void *left, const void *right, void *names)
{
    const struct function_record *a = frame_names_function(names, *(const uint32_t *)left);
    const struct function_record *b = frame_names_function(names, *(const uint32_t *)right);
    int order = compare_texts(a->unit, b->unit);
    order = order ? order : compare_numbers(a->module, b->module);
    order = order ? order : compare_numbers(a->flags, b->flags);
    order = order ? order : compare_numbers(a->offset, b->offset);
    return order ? order : compare_texts(a->symbol, b->symbol);
}

/* Returns the memory of both tables, or NULL. */
static uint32_t *sort_functions(struct writer *writer, struct frame_names *names)
{
    uint32_t count = function_count(names);
    uint32_t *ids = calloc(2 * ((size_t)count + 1), sizeof *ids);
    if (!ids)
        return NULL;
    for (uint32_t id = 1; id <= count; id++)
        ids[id] = id;
    qsort_r(ids + 1, count, sizeof *ids, compare_functions, names);
    uint32_t *numbers = ids + count + 1;
    for (uint32_t number = 1; number <= count; number++)
        numbers[ids[number]] = number;
    writer->sorted_ids = ids;
    writer->numbers = numbers;
    return ids;
}

static bool has_doubt(const struct samples *samples)
{
    return samples->doubt_ns >
           (int64_t)greatest(samples->running_ns / DOUBT_PARTS, DOUBT_SAMPLES * samples->period_ns);
}

void sample_trace_write(struct frame_names *names, bool is_kept, struct buffer *out)
{
    const struct samples *samples = names->samples;
    struct writer writer = {
        .names = names, .samples = samples, .to_wall_ns = now_since_1970_ns() - now_ns()};
    writer.step_ns = MOST_STEP_NS;
    while (writer.step_ns > LEAST_STEP_NS && writer.step_ns > samples->period_ns / STEPS_PER_PERIOD)
        writer.step_ns /= 2;
    if (is_kept)
        writer.level =
            samples->count < SHORT_PROFILE_SAMPLES ? SHORT_PROFILE_LEVEL : LONG_PROFILE_LEVEL;
    if (!samples->failed)
        frame_names_update(names);
    struct buffer *lists = calloc(samples_process_count(samples), sizeof *lists);
    uint32_t *tables = sort_functions(&writer, names);
    out->failed |= names->failed || samples->failed || !lists || !tables;
    uint32_t last = out->failed ? 0 : list_threads(samples, lists);
    for (uint32_t i = 0; lists && i <= last; i++) {
        writer.thread_indexes = (void *)lists[i].data;
        writer.thread_count = lists[i].bytes / sizeof(uint32_t);
        writer.is_first = i == 0;
        writer.doubt_ns = writer.is_first && has_doubt(samples) ? (uint64_t)samples->doubt_ns : 0;
        out->failed |= lists[i].failed;
        if (!out->failed && (writer.is_first || writer.thread_count))
            write_trace(writer, samples_process(samples, i), i == last, out);
        buffer_deinit(&lists[i]);
    }
    free(lists);
    free(tables);
}
