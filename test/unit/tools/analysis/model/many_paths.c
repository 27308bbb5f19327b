/* Traces with more paths than replay's trees hold, and the arrays that keep them small. */
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "test/support/cli_harness.h"
#include "test/support/reader_support.h"
#include "tools/analysis/cursor/event_cursor.h"

CLI_SUITE(many_paths);

enum { WORDS = PACKED_MAX_ITEM_BYTES / 8, ITEMS = 300 };

Test(many_paths, a_packed_array_gives_back_what_was_put)
{
    static uint64_t model[ITEMS][WORDS];
    struct packed_array array = {.item_bytes = sizeof model[0]};
    uint64_t state = 1, item[WORDS];
    size_t wrong = 0;
    for (int step = 0; step < 20000; step++) {
        size_t index = random_below(&state, ITEMS);
        bool takes = random_below(&state, step / 5000 % 2 ? 1 : 4) == 0;
        if (takes)
            packed_array_take(&array, index, item);
        else
            packed_array_get(&array, index, item);
        wrong += memcmp(item, model[index], sizeof item) != 0;
        if (takes) {
            memset(model[index], 0, sizeof item);
            continue;
        }
        model[index][random_below(&state, WORDS)] ^= (uint64_t)1 << random_below(&state, 64);
        wrong += !packed_array_put(&array, index, model[index]);
    }
    expect_u64(wrong, 0);
    packed_array_deinit(&array);
}

/* Each of three functions calls the other two. A call spends as many nanoseconds as its depth. */
static void branch(struct trace_builder *builder, uint32_t function, uint32_t depth,
                   uint32_t levels)
{
    builder_enter(builder, 1 + function % 3);
    builder_spend(builder, depth);
    for (uint32_t i = 1; i <= 2 && depth < levels; i++)
        branch(builder, function + i, depth + 1, levels);
    builder_exit(builder);
}

static void save_branches(const char *name, uint32_t levels, uint32_t threads)
{
    struct trace_builder *builder = cli_letters();
    builder->ring_slots = 1 << 16;
    builder->process.trace_id += levels;
    for (uint32_t id = 1; id <= threads; id++) {
        builder_thread(builder, id);
        branch(builder, 0, 1, levels);
    }
    cli_save(builder, name);
}

Test(many_paths, more_than_the_limit_are_refused)
{
    save_branches("out.trc", 4, 1);
    profile_destroy(
        load_with(&(const char *){"out.trc"}, 1, (struct profile_options){.max_paths = 15}));
    expect_refusal("out.trc", (struct profile_options){.max_paths = 14}, PROFILE_TOO_MANY_PATHS,
                   "out.trc: more than 14 different call paths; choose fewer events");
    profile_destroy(
        load_with(&(const char *){"out.trc"}, 1,
                  (struct profile_options){.max_paths = 14, .selection = window_of(0, 20)}));

    cli_save_script("d 5 .");
    save_branches("tree.trc", 4, 1);
    expect_refusal(".", (struct profile_options){.max_paths = 15}, PROFILE_TOO_MANY_PATHS,
                   "with those of the traces before it");
}

static void check_long_calls(struct profile *profile)
{
    struct event_cursor *cursor = event_cursor_open(profile, NULL, 1000000);
    size_t count = 0;
    for (const struct profile_span *span; (span = event_cursor_next(cursor)); count++)
        expect_u64(PATH_AT(profile, span->path)->inclusive.raw_ns, 2 * span->inclusive_ns);
    struct profile_error error;
    cr_expect(event_cursor_close(cursor, &error) && count > 0);
}

/* The second thread comes back to paths that have left the tree, and calls span each spill. */
Test(heavy, a_million_paths_keep_their_exact_figures, .init = cli_enter_folder,
     .fini = cli_leave_folder)
{
    enum { LEVELS = 20 };
    save_branches("out.trc", LEVELS, 2);
    for (int is_timed = 0; is_timed < 2; is_timed++) {
        struct profile *profile = load_with(
            &(const char *){"out.trc"}, 1,
            (struct profile_options){.workers = 3, .durations = is_timed, .for_cursor = is_timed});
        expect_u64(profile->path_count, (1 << LEVELS) - 1);
        size_t wrong = 0;
        for (size_t i = 0; i < profile->path_count; i++) {
            const struct profile_path *path = PATH_AT(profile, i);
            wrong += path->calls != 2 ||
                     path->exclusive.raw_ns != 2 * ((uint64_t)path->depth + 1) ||
                     (is_timed && (histogram_count(&path->durations) != 2 ||
                                   2 * path->durations.min_ns != path->inclusive.raw_ns));
        }
        expect_u64(wrong, 0);
        if (is_timed)
            check_long_calls(profile);
        profile_destroy(profile);
    }
}

Test(heavy, four_million_paths_fit_in_200_mb, .init = cli_enter_folder, .fini = cli_leave_folder)
{
    save_branches("out.trc", 22, 1);
    cli_expect_part(cli_shell("$ANALYZE").out, "4,194,303 calls");
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    cr_expect_lt(usage.ru_maxrss, 200000000 / 1024);
}
