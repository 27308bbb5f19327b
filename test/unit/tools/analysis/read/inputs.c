/* What may be named as input, and the errors. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/format/live.h"
#include "test/support/reader_support.h"
#include "tools/analysis/merge/load.h"
#include "tools/analysis/merge/siblings.h"

static void expect_failure(const char *name, enum profile_failure failure, const char *part)
{
    struct profile_error error;
    cr_assert_null(profile_load(&name, 1, NULL, &error), "%s", name);
    cr_expect_eq(error.failure, failure, "%s", error.message);
    cr_expect(strstr(error.message, name) && strstr(error.message, part), "%s", error.message);
}

static struct trace_builder *one_call(const char *symbol, uint64_t ticks)
{
    struct trace_builder *builder = builder_create();
    builder_call(builder, builder_function(builder, symbol), ticks);
    return builder;
}

static const char *end_and_write(struct scratch *scratch, const char *name,
                                 struct trace_builder *builder)
{
    builder_end(builder);
    const char *path = scratch_write(scratch, name, buffer_span(&builder->writer.out));
    builder_destroy(builder);
    return path;
}

Test(inputs, each_failure_has_its_own_message)
{
    struct scratch scratch = scratch_create();
    expect_failure(scratch.path, PROFILE_NO_TRACES, "no traces");
    expect_failure(scratch_path(&scratch, "missing"), PROFILE_MISSING, "no such file");
    expect_failure(scratch_write(&scratch, "empty", span_of_text("")), PROFILE_EMPTY, "empty");
    expect_failure(scratch_write(&scratch, "short", span_of_text("hi")), PROFILE_FOREIGN,
                   "not a trace");
    expect_failure(TEST_SOURCE_DIR "/LICENSE", PROFILE_FOREIGN, "not a trace");
    expect_failure("/dev/zero", PROFILE_FOREIGN, "not a trace");
    struct live_header live = {.magic = LIVE_MAGIC};
    expect_failure(scratch_write(&scratch, "live", (struct span){&live, sizeof live}),
                   PROFILE_FOREIGN, "live file");

    struct buffer newer = {0};
    file_header_write(&newer, FORMAT_VERSION + 1);
    expect_failure(scratch_write(&scratch, "newer", buffer_span(&newer)), PROFILE_NEWER_FORMAT,
                   "newer format version 4");
    buffer_deinit(&newer);
    struct buffer older = {0};
    file_header_write(&older, 1);
    expect_failure(scratch_write(&scratch, "older", buffer_span(&older)), PROFILE_FOREIGN,
                   "format version 1");
    buffer_deinit(&older);

    /* Unlike a file without permissions, this fails for root too. */
    const char *loop = scratch_path(&scratch, "loop");
    cr_assert_eq(symlink("loop", loop), 0);
    expect_failure(loop, PROFILE_UNREADABLE, "cannot read");
    scratch_remove(&scratch);
}

Test(inputs, a_directory_merges_its_traces_and_reports_bad_ones)
{
    struct scratch scratch = scratch_create();
    scratch_write(&scratch, "bad.trc", span_of_text("text"));
    expect_failure(scratch.path, PROFILE_FOREIGN, "bad.trc");

    end_and_write(&scratch, "out.10.trc", one_call("main", 100));
    struct trace_builder *faster = one_call("main", 60);
    faster->ticks_per_us = 3000;
    end_and_write(&scratch, "out.9.trc", faster);
    end_and_write(&scratch, "other.txt", one_call("main", 7));
    struct profile *profile = load_name(scratch.path);
    cr_assert_eq(profile->process_count, 2);
    cr_expect(strstr(profile->processes[0].file, "/out.9.trc"));
    expect_u64(profile->path_count, 1);
    expect_u64(path_named(profile, "main")->inclusive.raw_ns, 120);
    expect_u64(profile->threads[1].process, 1);
    cr_expect(!profile->complete && has_warning(profile, "bad.trc: not a trace file"));
    profile_destroy(profile);
    scratch_remove(&scratch);
}

Test(inputs, the_same_trace_counts_once)
{
    struct scratch scratch = scratch_create();
    struct trace_builder *builder = one_call("main", 100);
    builder_end(builder);
    const char *copy = scratch_write(&scratch, "copy", buffer_span(&builder->writer.out));
    struct profile *profile = load_names((const char *[]){builder_save(builder), copy, copy}, 3, 1);
    expect_u64(path_named(profile, "main")->calls, 1);
    cr_expect(profile->complete && has_warning(profile, "copy: the same trace as"));
    profile_destroy(profile);
    builder_destroy(builder);
    scratch_remove(&scratch);
}

Test(inputs, siblings_are_the_other_traces_of_the_run)
{
    struct scratch scratch = scratch_create();
    const char *files[] = {"out.trc", "out.20.trc", "out.3.trc", "unrelated.trc"};
    const char *paths[4];
    for (size_t i = 0; i < 4; i++) {
        struct trace_builder *builder = one_call("main", 1);
        builder->process.run_id = i < 3 ? 77 : 78;
        paths[i] = end_and_write(&scratch, files[i], builder);
    }
    scratch_write(&scratch, "empty.trc", span_of_text(""));
    for (size_t loaded = 1; loaded <= 3; loaded++) {
        struct profile *profile = load_names(paths, loaded, 1);
        const char **names;
        size_t count;
        cr_assert(profile_find_siblings(profile, true, &names, &count));
        cr_assert_eq(count, 3 - loaded);
        if (count)
            cr_expect_str_eq(names[0], paths[2]);
        profile_destroy(profile);
    }
    scratch_remove(&scratch);
}

struct feed {
    int descriptor;
    struct span bytes;
};

static void *feed_in_pieces(void *context)
{
    struct feed *feed = context;
    struct cursor rest = cursor_over(feed->bytes);
    for (bool is_open = true; rest.left && is_open;) {
        struct span piece = cursor_take(&rest, rest.left < 7 ? rest.left : 7);
        is_open = write(feed->descriptor, piece.data, piece.bytes) > 0;
    }
    close(feed->descriptor);
    return NULL;
}

static void note_progress(void *context, enum progress_stage stage, uint64_t read_bytes,
                          uint64_t total_bytes)
{
    uint64_t *latest = context;
    cr_expect(stage == PROGRESS_LOADING && read_bytes >= latest[0]);
    latest[0] = read_bytes;
    latest[1] = total_bytes;
}

Test(inputs, a_pipe_reads_like_a_file_but_has_no_known_size)
{
    struct trace_builder *builder = one_call("main", 5);
    for (int i = 1; i < 20; i++) {
        builder_flush(builder);
        builder_call(builder, 1, 5);
    }
    builder_end(builder);
    int ends[2];
    cr_assert(pipe(ends) == 0 && dup2(ends[0], STDIN_FILENO) == STDIN_FILENO);
    struct feed feed = {ends[1], buffer_span(&builder->writer.out)};
    pthread_t feeder;
    cr_assert_eq(pthread_create(&feeder, NULL, feed_in_pieces, &feed), 0);

    const char *names[] = {"-", builder_save(builder)};
    for (size_t i = 0; i < 2; i++) {
        uint64_t latest[2] = {0, 1};
        struct profile_error error;
        struct profile *profile = profile_load(
            &names[i], 1,
            &(struct profile_options){.workers = 3, .progress = {note_progress, latest}}, &error);
        cr_assert(profile && profile->complete);
        expect_u64(path_named(profile, "main")->inclusive.raw_ns, 100);
        expect_u64(latest[0], feed.bytes.bytes);
        expect_u64(latest[1], i ? feed.bytes.bytes : 0);
        profile_destroy(profile);
    }
    pthread_join(feeder, NULL);
    builder_destroy(builder);
}
