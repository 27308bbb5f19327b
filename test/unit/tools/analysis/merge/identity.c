/* Which modules, functions and zones are the same, within a trace and across several. */
#include "test/support/reader_support.h"

static void call_in(struct trace_builder *builder, uint32_t module, uint64_t offset,
                    const char *symbol, const char *unit)
{
    struct function_record record = {.module = module,
                                     .offset = offset,
                                     .symbol = span_of_text(symbol),
                                     .unit = span_of_text(unit)};
    builder_call(builder, builder_function_record(builder, record), 10);
}

static struct profile *load_pair(struct trace_builder *first, struct trace_builder *second)
{
    builder_end(first);
    builder_end(second);
    struct profile *profile =
        load_names((const char *[]){builder_save(first), builder_save(second)}, 2, 2);
    builder_destroy(first);
    builder_destroy(second);
    return profile;
}

Test(identity, equal_names_in_different_places_stay_apart)
{
    struct trace_builder *builder = builder_create();
    call_in(builder, 1, 0x10, "helper", "util.c");
    call_in(builder, 1, 0x20, "helper", "util.c");
    call_in(builder, builder_module(builder, "/a/libx.so", "a"), 0x10, "helper", "");
    call_in(builder, builder_module(builder, "/b/libx.so", "b"), 0x10, "helper", "");
    call_in(builder, builder_module(builder, "/copy/libx.so", "b"), 0x10, "helper", "");
    struct profile *profile = end_and_load(builder);
    expect_u64(profile->module_count, 4);
    expect_u64(profile->path_count, 5);
    profile_destroy(profile);
}

Test(identity, a_module_loaded_twice_is_one)
{
    struct trace_builder *builder = builder_create();
    call_in(builder, builder_module(builder, "/plugin.so", "p"), 0x10, "run", "");
    call_in(builder, builder_module(builder, "/plugin.so", "p"), 0x10, "run", "");
    struct profile *profile = end_and_load(builder);
    expect_u64(profile->module_count, 2);
    expect_u64(path_named(profile, "run")->calls, 2);
    profile_destroy(profile);
}

Test(identity, one_build_is_one_module_wherever_it_is_and_stripped_or_not)
{
    struct trace_builder *first = builder_create();
    struct trace_builder *second = builder_create();
    call_in(first, builder_module(first, "/node1/libx.so", "x"), 0x10, "", "");
    call_in(second, 1, 0x10, "main", "");
    struct function_record named = {.module = builder_module(second, "/node2/libx.so", "x"),
                                    .offset = 0x10,
                                    .flags = FUNCTION_SKIPPED,
                                    .symbol = span_of_text("run"),
                                    .aliases = {"go\0start", 8}};
    builder_call(second, builder_function_record(second, named), 10);
    struct profile *profile = load_pair(first, second);
    expect_u64(path_named(profile, "run")->calls, 2);
    const struct profile_function *run = &profile->functions[path_named(profile, "run")->function];
    cr_assert(run->alias_count == 2 && run->flags == FUNCTION_SKIPPED);
    cr_expect_str_eq(run->aliases[1], "start");
    profile_destroy(profile);
}

Test(identity, builds_of_one_file_merge_by_name)
{
    for (int has_build_ids = 0; has_build_ids < 2; has_build_ids++) {
        struct trace_builder *first = builder_create();
        struct trace_builder *second = builder_create();
        uint32_t module = builder_module(first, "/bin/tool", has_build_ids ? "old" : "");
        builder_module(second, "/bin/tool", has_build_ids ? "new" : "");
        call_in(first, module, 0x10, "parse", "");
        call_in(second, module, 0x10, "print", "");
        call_in(second, module, has_build_ids ? 0x20 : 0x10, "parse", "");
        struct profile *profile = load_pair(first, second);
        expect_u64(profile->path_count, 2);
        expect_u64(path_named(profile, "parse")->calls, 2);
        profile_destroy(profile);
    }
}

Test(identity, a_bare_address_means_the_same_only_within_a_run)
{
    for (uint64_t other_run = 0; other_run < 2; other_run++) {
        struct trace_builder *first = builder_create();
        struct trace_builder *second = builder_create();
        second->process.run_id = first->process.run_id + other_run;
        call_in(first, 0, 0x7000, "", "");
        call_in(second, 0, 0x7000, "", "");
        struct profile *profile = load_pair(first, second);
        expect_u64(profile->path_count, 1 + other_run);
        expect_u64(profile->functions[0].module, PROFILE_NONE);
        profile_destroy(profile);
    }
}

Test(identity, zones_of_one_name_are_one_function_in_any_run)
{
    struct trace_builder *builders[] = {builder_create(), builder_create()};
    const char *names[2];
    for (size_t i = 0; i < 2; i++) {
        builder_call(builders[i], builder_zone(builders[i], i ? "load" : "save"), 1);
        builder_call(builders[i], builder_zone(builders[i], i ? "save" : "load"), 10);
        builder_call(builders[i], builder_function(builders[i], "load"), 100);
        builder_end(builders[i]);
        names[i] = builder_save(builders[i]);
    }
    struct profile *profile = load_names(names, 2, 1);
    expect_u64(profile->function_count, 3);
    expect_u64(path_named(profile, "load")->inclusive.raw_ns, 11);
    expect_u64(profile->functions[path_named(profile, "load")->function].flags, FUNCTION_ZONE);
    profile_destroy(profile);
    builder_destroy(builders[0]);
    builder_destroy(builders[1]);
}
