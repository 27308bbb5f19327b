/* Writing profiles as summaries, and merging those. */
#include <string.h>
#include <unistd.h>

#include "test/support/reader_support.h"
#include "tools/analysis/merge/summary_writer.h"
#include "tools/analysis/read/combined.h"

enum { RANKS = 4 };

static const struct profile_options WHOLE = {.durations = true, .labels_apart = true};

struct job {
    struct scratch scratch;
    const char *ranks[RANKS];
};

/* Each rank has its own clock, hook costs and ids. Threads 2 and 3 have one name, and have ended.
 */
static const char *write_rank(struct scratch *scratch, uint32_t rank)
{
    static const char *const NAMES[] = {"solve", "send", "wait"};
    struct trace_builder *builder = builder_create();
    builder->ticks_per_us = 2100 + 333 * rank;
    builder->costs = (struct hook_costs){1000 + 77 * rank, 2000, 500, 100};
    builder->process.arguments = (struct span){"app\0\0-n", 7};
    for (uint32_t i = 0; i < 3; i++) {
        builder_function_record(
            builder, (struct function_record){.module = 1,
                                              .offset = 16 + 16 * ((i + rank) % 3),
                                              .symbol = span_of_text(NAMES[(i + rank) % 3])});
        builder_labels(builder, (const char *[]){"phase", NAMES[(i + rank) % 3], NULL});
    }
    uint64_t state = rank;
    for (uint32_t i = 0; i < 300; i++) {
        struct thread_record *record = &builder_thread(builder, 1 + i % 3)->record;
        if (i % 3)
            *record = (struct thread_record){
                .id = record->id, .flags = THREAD_ENDED, .name = span_of_text("pool")};
        builder_use_labels(builder, (uint32_t)random_below(&state, 4));
        builder_enter(builder, 1 + (uint32_t)random_below(&state, 3));
        builder_wait(builder, random_below(&state, 500));
        builder_call(builder, 1 + (uint32_t)random_below(&state, 3),
                     50 + random_below(&state, 90000));
        builder_exit(builder);
    }
    builder_thread(builder, 1);
    builder_enter(builder, 1);
    if (rank == 2)
        builder_note(builder, "a remark");
    builder_end(builder);
    char name[] = {(char)('0' + rank), '.', 't', 'r', 'c', '\0'};
    const char *path = scratch_write(scratch, name, buffer_span(&builder->writer.out));
    builder_destroy(builder);
    return path;
}

static struct job run_job(void)
{
    struct job job = {.scratch = scratch_create()};
    for (uint32_t rank = 0; rank < RANKS; rank++)
        job.ranks[rank] = write_rank(&job.scratch, rank);
    return job;
}

static struct buffer summary_of(const char *const *names, size_t count)
{
    struct profile *profile = load_with(names, count, WHOLE);
    struct buffer out = {0};
    profile_write_summary(profile, &out);
    cr_assert(!out.failed);
    profile_destroy(profile);
    return out;
}

static const char *combine(struct job *job, const char *name, const char *first, const char *second)
{
    struct buffer out = summary_of((const char *[]){first, second}, 2);
    const char *path = scratch_write(&job->scratch, name, buffer_span(&out));
    buffer_deinit(&out);
    return path;
}

static uint64_t hash_text(const char *text)
{
    return chunk_hash(span_of_text(text));
}

/* Of all paths with all their figures, and of all processes, in any order. */
static uint64_t fingerprint(const struct profile *profile)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < profile->path_count; i++) {
        const struct profile_path *path = PATH_AT(profile, i);
        struct buffer facts = {0};
        for (uint32_t up = (uint32_t)i; up != PROFILE_NONE; up = PATH_AT(profile, up)->parent)
            buffer_put_varint(&facts,
                              hash_text(profile->functions[PATH_AT(profile, up)->function].symbol));
        buffer_put_varint(&facts,
                          path->labels ? hash_text(profile->labels[path->labels].values[0]) : 0);
        buffer_put_varint(&facts, path->open);
        buffer_put(&facts, &path->calls,
                   offsetof(struct profile_path, labels) - offsetof(struct profile_path, calls));
        histogram_write(&path->durations, &facts);
        sum += chunk_hash(buffer_span(&facts));
        buffer_deinit(&facts);
    }
    for (size_t i = 0; i < profile->process_count; i++) {
        const struct profile_process *process = &profile->processes[i];
        sum += process->pid * chunk_hash((struct span){&process->totals, sizeof process->totals});
    }
    return sum;
}

static uint64_t fingerprint_of(const char *const *names, size_t count,
                               struct profile_options options)
{
    struct profile *profile = load_with(names, count, options);
    uint64_t sum = fingerprint(profile);
    profile_destroy(profile);
    return sum;
}

Test(reader_combined, any_order_and_grouping_gives_the_same_figures)
{
    struct job job = run_job();
    const char *const *ranks = job.ranks;
    const char *low = combine(&job, "low", ranks[0], ranks[1]);
    const char *high = combine(&job, "high", ranks[3], ranks[2]);
    const char *three = combine(&job, "three", ranks[1], high);
    const char *all[] = {combine(&job, "a", high, low), combine(&job, "b", ranks[0], three)};
    struct profile_options labelled = WHOLE;
    labelled.selection = (struct profile_selection){
        .labels = (const char *[]){"phase=s*", "phase="}, .label_count = 2};
    for (int selects = 0; selects < 2; selects++) {
        struct profile_options options = selects ? labelled : WHOLE;
        uint64_t expected = fingerprint_of(ranks, RANKS, options);
        cr_expect_neq(fingerprint_of(&three, 1, options), expected);
        expect_u64(fingerprint_of(&all[0], 1, options), expected);
        expect_u64(fingerprint_of(&all[1], 1, options), expected);
        expect_u64(fingerprint_of((const char *[]){ranks[2], low, ranks[3]}, 3, options), expected);
    }
    scratch_remove(&job.scratch);
}

Test(reader_combined, it_keeps_processes_threads_builds_and_warnings)
{
    struct job job = run_job();
    struct profile *direct = load_with(&job.ranks[2], 1, WHOLE);
    const char *inner = combine(&job, "inner", job.ranks[2], job.ranks[3]);
    struct profile *profile = load_name(combine(&job, "outer", inner, job.ranks[0]));
    cr_assert(profile->process_count == 3 && profile->thread_count == 6);
    const struct profile_process *process = &profile->processes[0];
    cr_expect(profile->complete && profile->ended == ENDED_EXIT && process->is_summary);
    cr_expect(process->trace_id == direct->processes[0].trace_id &&
              process->events == direct->processes[0].events &&
              process->inner_cost_ns == direct->processes[0].inner_cost_ns);
    cr_expect(process->argument_count == 3 && strcmp(process->arguments[2], "-n") == 0);
    cr_expect_str_eq(profile->threads[1].name, "pool");
    expect_u64(profile->threads[1].members, 2);
    expect_u64(profile->threads[1].totals.net_ns,
               direct->threads[1].totals.net_ns + direct->threads[2].totals.net_ns);
    cr_expect(is_path(profile, profile->threads[0].last_path, path_named(profile, "wait")));
    cr_expect(profile->module_count == 1 &&
              span_equal(profile->modules[0].build_id, span_of_text("app-build")));
    cr_expect(profile->warning_count == 1 && has_warning(profile, "2.trc: a remark") &&
              !has_warning(profile, "inner"));
    profile_destroy(direct);
    profile_destroy(profile);
    scratch_remove(&job.scratch);
}

Test(reader_combined, a_trace_counts_once_or_it_is_said)
{
    struct job job = run_job();
    const char *low = combine(&job, "low", job.ranks[0], job.ranks[1]);
    const char *middle = combine(&job, "middle", job.ranks[1], job.ranks[2]);
    const char *three = combine(&job, "three", low, job.ranks[2]);
    struct profile *profile = load_with((const char *[]){job.ranks[0], middle, three}, 3, WHOLE);
    expect_u64(fingerprint(profile), fingerprint_of(job.ranks, 3, WHOLE));
    cr_expect(profile->complete && has_warning(profile, "0.trc: already part of") &&
              has_warning(profile, "middle: already part of"));
    profile_destroy(profile);

    profile = load_name(combine(&job, "twice", low, middle));
    cr_expect(!profile->complete && has_warning(profile, "1 of its 2 traces also came in"));
    profile_destroy(profile);
    scratch_remove(&job.scratch);
}

static const char *save_window(struct job *job, const char *name, struct profile_selection window)
{
    struct profile *profile =
        load_with(job->ranks, 1, (struct profile_options){.selection = window});
    struct buffer out = {0};
    profile_write_summary(profile, &out);
    profile_destroy(profile);
    const char *path = scratch_write(&job->scratch, name, buffer_span(&out));
    buffer_deinit(&out);
    return path;
}

static uint64_t calls_in(const char *const *names, size_t count, const char *warning)
{
    struct profile *profile = load_with(names, count, WHOLE);
    uint64_t calls = 0;
    for (size_t i = 0; i < profile->path_count; i++)
        calls += PATH_AT(profile, i)->calls;
    cr_expect(has_warning(profile, warning), "%s", warning);
    profile_destroy(profile);
    return calls;
}

Test(reader_combined, selections_of_a_trace_add_up_and_yield_to_the_whole)
{
    struct job job = run_job();
    struct profile_moment middle = {MOMENT_SINCE_START, 300000};
    const char *early = save_window(&job, "early", (struct profile_selection){.to = middle});
    const char *again = save_window(&job, "again", (struct profile_selection){.to = middle});
    const char *late = save_window(&job, "late", (struct profile_selection){.from = middle});
    expect_u64(calls_in((const char *[]){early, late}, 2, "another selection"), 601);
    expect_u64(calls_in((const char *[]){late, early, again}, 3, "again: already part of"), 601);
    expect_u64(calls_in((const char *[]){early, job.ranks[0]}, 2, "early: the same trace as"), 601);
    const char *both = combine(&job, "both", early, late);
    expect_u64(calls_in((const char *[]){late, both}, 2, "late: already part of"), 601);
    scratch_remove(&job.scratch);
}

Test(reader_combined, an_incomplete_trace_stays_incomplete)
{
    struct job job = run_job();
    cr_assert_eq(truncate(job.ranks[1], 600), 0);
    struct profile *profile = load_name(combine(&job, "sum", job.ranks[0], job.ranks[1]));
    cr_expect(!profile->complete && profile->ended == ENDED_UNKNOWN &&
              profile->processes[0].complete && has_warning(profile, "1.trc: the trace is cut"));
    profile_destroy(profile);
    scratch_remove(&job.scratch);
}

Test(reader_combined, samples_stay_estimates)
{
    struct profile_totals totals = {.raw_ns = 70, .net_ns = 70};
    struct profile sampled = {
        .processes =
            &(struct profile_process){.totals = totals, .complete = true, .is_sampled = true},
        .functions = &(struct profile_function){.symbol = "spin", .module = PROFILE_NONE},
        .path_rows = PACKED_ARRAY_OF(struct profile_path),
        .row_of_path = &(uint32_t){0},
        .process_count = 1,
        .function_count = 1,
        .path_count = 1,
        .is_sampled = true,
    };
    struct buffer out = {0};
    cr_assert(profile_change_path(
        &sampled, 0, &(struct profile_path){.parent = PROFILE_NONE, .exclusive.raw_ns = 70}));
    profile_write_summary(&sampled, &out);
    packed_array_deinit(&sampled.path_rows);
    struct job job = run_job();
    const char *name = scratch_write(&job.scratch, "sample", buffer_span(&out));
    struct profile *profile = load_name(name);
    expect_u64(path_named(profile, "spin")->inclusive.raw_ns, 70);
    cr_expect(profile->is_sampled && has_warning(profile, "times are estimates"));
    profile_destroy(profile);

    profile = load_name(combine(&job, "mixed", name, job.ranks[0]));
    cr_expect(profile->processes[0].is_sampled && !profile->processes[1].is_sampled &&
              profile->warning_count == 1 && has_warning(profile, "merged with exact"));
    profile_destroy(profile);
    buffer_deinit(&out);
    scratch_remove(&job.scratch);
}

/* A copy in which one byte of one plain payload is changed, under a hash that is right. */
static struct buffer forge(struct span file, uint16_t kind, uint64_t *state)
{
    struct chunk_writer writer = {0};
    struct decoder decoder = {0};
    struct chunk_header header;
    file_header_write(&writer.out, FORMAT_VERSION);
    for (size_t at = FILE_HEADER_BYTES; at < file.bytes;
         at += CHUNK_HEADER_BYTES + header.stored_bytes) {
        const uint8_t *chunk = (const uint8_t *)file.data + at;
        chunk_header_read(chunk, &header);
        struct span payload = {chunk + CHUNK_HEADER_BYTES, header.stored_bytes};
        decoder_unpack(&decoder, &header, &payload);
        struct buffer plain = {0};
        buffer_put(&plain, payload.data, payload.bytes);
        if (header.kind == kind)
            plain.data[random_below(state, plain.bytes)] ^= (uint8_t)(1 + random_below(state, 255));
        chunk_write(&writer, header.kind, buffer_span(&plain), 0, NULL);
        buffer_deinit(&plain);
    }
    decoder_deinit(&decoder);
    return writer.out;
}

Test(reader_combined, a_forged_one_loads_consistently_and_a_cut_one_is_incomplete)
{
    static const uint16_t KINDS[] = {
        CHUNK_COMBINED_PROCESSES, CHUNK_COMBINED_THREADS, CHUNK_COMBINED_SHARES,
        CHUNK_PATH_TOTALS,        CHUNK_LABELS,           CHUNK_FUNCTIONS};
    struct job job = run_job();
    struct buffer sound = summary_of(job.ranks, 2);
    uint64_t state = 1;
    for (size_t i = 0; i < 420; i++) {
        bool is_cut = i % 7 == 6;
        struct buffer forged = forge(buffer_span(&sound), is_cut ? 0 : KINDS[i % 7], &state);
        if (is_cut)
            forged.bytes = 1 + random_below(&state, forged.bytes - 1);
        const char *name = scratch_write(&job.scratch, "forged", buffer_span(&forged));
        struct profile *profile = load_with(&name, 1, WHOLE);
        size_t wrong = is_cut && profile->complete;
        for (size_t k = 0; k < profile->thread_count; k++)
            wrong += profile->threads[k].process >= profile->process_count ||
                     profile->threads[k].last_path + 1 > profile->path_count;
        forged.bytes = 0;
        profile_write_summary(profile, &forged);
        cr_assert(wrong == 0 && !forged.failed, "case %zu", i);
        profile_destroy(profile);
        buffer_deinit(&forged);
    }
    buffer_deinit(&sound);
    scratch_remove(&job.scratch);
}
