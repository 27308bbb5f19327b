/* Finishing the trace of a killed or running process from its live file. */
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/base/array.h"
#include "core/format/slot.h"
#include "core/objects/elf.h"
#include "test/support/crashed_trace.h"
#include "tools/platform/system.h"

static void expect_all_calls(const struct profile *profile, uint64_t end_ns)
{
    expect_u64(path_named(profile, "main/work")->calls, 9);
    expect_u64(path_named(profile, "main/work")->inclusive.raw_ns, end_ns);
    expect_u64(path_named(profile, "work")->inclusive.raw_ns, 1500);
    cr_expect(path_named(profile, "main/work")->open);
}

Test(live, a_crash_loses_nothing)
{
    struct crash crash;
    crash_init(&crash);
    memcpy(crash.live.threads[1].name, "sixteen-letters!", LIVE_NAME_BYTES);
    crash.live.threads[1].repairs = 4;
    struct profile *profile = crash_load(&crash);
    expect_all_calls(profile, 1500);
    cr_expect(profile->complete && profile->ended == ENDED_ABRUPT && profile->warning_count == 0);
    expect_u64(profile->function_count, 2);
    expect_u64(profile->processes[0].recovered_events, 7);
    expect_u64(profile->processes[0].repairs, 4);
    cr_expect_str_eq(profile->threads[0].name, "main");
    cr_expect_str_eq(profile->threads[1].name, "sixteen-letters!");
    profile_destroy(profile);
}

Test(live, open_calls_last_until_the_last_sign_of_life)
{
    struct crash crash;
    crash_init(&crash);
    crash.live.header.alive_ticks = BUILDER_START_TICKS + 7000000;
    struct profile *profile = crash_load(&crash);
    expect_all_calls(profile, 7000000);
    expect_u64(profile->processes[0].duration_ns, 7000000);
    cr_expect(profile->complete && has_warning(profile, "6 ms in calls that were open"));
    profile_destroy(profile);
}

Test(live, a_quiet_thread_waits_to_the_end_for_the_share_that_the_writer_saw)
{
    static const struct {
        uint32_t share, cursor_lag;
        uint64_t waiting_ns;
        bool is_known;
    } cases[] = {
        {1, 0, 0, true},
        {1 + LIVE_SHARE_PARTS * 3 / 4, 0, 6000000, true},
        {1 + LIVE_SHARE_PARTS, 0, 8000000, true},
        {0, 0, 0, false},
        {2 + LIVE_SHARE_PARTS, 0, 0, false},
        {1 + LIVE_SHARE_PARTS, 1, 0, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct crash crash;
        crash_init(&crash);
        struct live_thread *thread = &crash.live.threads[0];
        crash.live.header.alive_ticks = BUILDER_START_TICKS + 8000800;
        thread->quiet_share = cases[i].share;
        thread->quiet_cursor = live_cursor(thread->state) - cases[i].cursor_lag;
        struct profile *profile = crash_load(&crash);
        expect_all_calls(profile, 8000800);
        expect_u64(path_named(profile, "main/work")->exclusive.waiting_ns, cases[i].waiting_ns);
        expect_u64(profile->threads[0].totals.waiting_ns, cases[i].waiting_ns);
        cr_expect_neq(has_warning(profile, "may have been waiting"), cases[i].is_known, "case %zu",
                      i);
        profile_destroy(profile);
    }
}

Test(live, waits_keep_their_kinds)
{
    struct crash crash;
    struct trace_builder *builder = crash_start(&crash);
    builder_enter(builder, MAIN);
    builder_flush(builder);
    builder_wait_as(builder, 400, WAIT_BLOCKED);
    builder_wait_as(builder, 800, WAIT_PREEMPTED);
    builder_enter(builder, WORK);
    builder_thread(builder, 2);
    builder_call(builder, WORK, 100);
    crash_snapshot(&crash);
    struct live_thread *thread = &crash.live.threads[0];
    crash.live.header.alive_ticks = BUILDER_START_TICKS + 1200 + 8000000;
    thread->quiet_cursor = live_cursor(thread->state);
    thread->quiet_share = 1 + LIVE_SHARE_PARTS / 2;
    thread->quiet_preempted_share = 1 + LIVE_SHARE_PARTS / 4;
    struct profile *profile = crash_load(&crash);
    expect_u64(path_named(profile, "main")->exclusive.waiting_parts.blocked, 400);
    expect_u64(path_named(profile, "main")->exclusive.waiting_parts.preempted, 800);
    expect_u64(path_named(profile, "main/work")->exclusive.waiting_parts.blocked, 3000000);
    expect_u64(path_named(profile, "main/work")->exclusive.waiting_parts.preempted, 1000000);
    profile_destroy(profile);
}

Test(live, a_fence_lasts_from_the_trace_into_the_flight_recorder)
{
    struct crash crash;
    struct trace_builder *builder = crash_start(&crash);
    builder_fence(builder, 10);
    builder_enter(builder, MAIN);
    builder_call(builder, WORK, 100);
    builder_flush(builder);
    builder_call(builder, WORK, 100);
    builder_call(builder, WORK, 100);
    builder_fence(builder, 3);
    builder_call(builder, WORK, 100);
    builder_thread(builder, 2);
    builder_call(builder, WORK, 100);
    crash_snapshot(&crash);
    struct profile *profile = crash_load(&crash);
    expect_u64(path_named(profile, "main/work")->exclusive.raw_ns, 400);
    expect_u64(path_named(profile, "main/work")->exclusive.net_ns, 367);
    expect_u64(path_named(profile, "work")->exclusive.net_ns, 100);
    expect_u64(profile->processes[0].stall_ns, 33);
    profile_destroy(profile);
}

Test(live, untimed_calls_that_left_no_exit_slot_end_at_the_depth_of_the_thread)
{
    for (uint32_t depth = 2; depth <= 4; depth++) {
        struct crash crash;
        crash_init(&crash);
        for (uint32_t parent = 2; parent < 4; parent++)
            crash.live.rings[0][(crash.builder->threads[0]->cursor + parent - 2) % RING_SLOTS] =
                slot_counted(BUILDER_ADDRESS(WORK), parent);
        crash.live.threads[0].state +=
            ((uint64_t)2 << 32) + (depth - 2) * sizeof(struct live_frame);
        struct profile *profile = crash_load(&crash);
        expect_all_calls(profile, 1500);
        expect_u64(path_named(profile, "main/work/work/work")->untimed_calls, 1);
        expect_u64(PATH_AT(profile, profile->threads[0].last_path)->depth + 1, depth);
        expect_u64(profile->processes[0].recovered_events, 7 + 2 + 4 - depth);
        cr_expect(profile->complete);
        profile_destroy(profile);
    }
}

/* The trace has 13 events and the rings have 7. */
Test(live, recovered_events_have_the_hook_costs_of_the_header)
{
    for (uint32_t is_measured = 0; is_measured < 2; is_measured++) {
        struct crash crash;
        crash_start(&crash)->costs.inner = is_measured * 40 * COST_UNITS_PER_TICK;
        crash_run(&crash);
        crash.live.header.inner_cost = 20 * COST_UNITS_PER_TICK;
        crash.live.header.outer_cost = 40 * COST_UNITS_PER_TICK;
        crash.live.header.untimed_cost = 60 * COST_UNITS_PER_TICK;
        crash.live.header.cost_uncertainty = 80 * COST_UNITS_PER_TICK;
        struct profile *profile = crash_load(&crash);
        const struct profile_process *process = &profile->processes[0];
        cr_expect_eq(process->inner_cost_ns, is_measured ? 33 : 20);
        cr_expect_eq(process->outer_cost_ns, is_measured ? 14 : 40);
        cr_expect_eq(process->untimed_cost_ns, is_measured ? 21 : 60);
        cr_expect_eq(process->cost_uncertainty_ns, is_measured ? 28 : 80);
        expect_u64(path_named(profile, "work")->exclusive.net_ns, is_measured ? 1467 : 1480);
        profile_destroy(profile);
    }
}

/* The last chunk has no events, so no thread's position shows that it is gone. */
Test(live, a_trace_with_fewer_bytes_than_were_written_is_incomplete)
{
    struct crash crash;
    crash_init(&crash);
    struct buffer *out = &crash.builder->writer.out;
    size_t before_bytes = out->bytes;
    builder_note(crash.builder, "a note");
    crash.live.header.trace_bytes = out->bytes;
    for (; out->bytes >= before_bytes; out->bytes--) {
        bool is_whole = out->bytes == crash.live.header.trace_bytes;
        crash_save(&crash, sizeof crash.live);
        struct profile *profile = load_name(crash.trace_path);
        expect_all_calls(profile, 1500);
        cr_assert(profile->ended == ENDED_ABRUPT && profile->complete == is_whole &&
                      has_warning(profile, "its end is missing") != is_whole,
                  "%zu bytes", out->bytes);
        profile_destroy(profile);
    }
    crash_deinit(&crash);
}

Test(live, a_kill_during_or_just_after_a_write_loses_and_repeats_nothing)
{
    struct crash crash;
    crash_init(&crash);
    struct buffer *out = &crash.builder->writer.out;
    size_t before_bytes = out->bytes;
    builder_flush(crash.builder);
    for (; out->bytes > before_bytes; out->bytes--) {
        crash_save(&crash, sizeof crash.live);
        struct profile *profile = load_name(crash.trace_path);
        expect_all_calls(profile, 1500);
        cr_assert(profile->complete && profile->warning_count == 0, "%zu bytes", out->bytes);
        profile_destroy(profile);
    }
    crash_deinit(&crash);
}

Test(live, it_is_found_where_the_process_put_it)
{
    struct crash crash = {.builder = builder_create(), .scratch = scratch_create()};
    const char *elsewhere = scratch_path(&crash.scratch, "elsewhere");
    crash.builder->process.live_path = span_of_text(elsewhere);
    crash.builder->ring_slots = RING_SLOTS;
    builder_function(crash.builder, "main");
    builder_flush(crash.builder);
    for (uint32_t id = 1; id <= THREADS; id++) {
        builder_thread(crash.builder, id);
        builder_call(crash.builder, MAIN, 10);
    }
    crash_snapshot(&crash);
    builder_write_file(elsewhere, (struct span){&crash.live, sizeof crash.live});
    crash.live.header.trace_id++;
    struct profile *profile = crash_load(&crash);
    expect_u64(path_named(profile, "main")->inclusive.raw_ns, 20);
    cr_expect(profile->complete);
    profile_destroy(profile);
}

Test(live, one_that_does_not_fit_the_trace_is_not_used)
{
    const char *reasons[] = {"is damaged", "of another version", "belongs to another trace",
                             "of another version"};
    for (size_t i = 0; i < 4; i++) {
        struct crash crash;
        crash_init(&crash);
        crash.live.header.magic += i == 0;
        crash.live.header.version += i == 1;
        crash.live.header.trace_id += i == 2;
        crash.live.header.version = i == 3 ? FIRST_LIVE_VERSION - 1 : crash.live.header.version;
        struct profile *profile = crash_load(&crash);
        expect_u64(path_named(profile, "main")->inclusive.raw_ns, 600);
        cr_expect(profile->ended == ENDED_UNKNOWN && has_warning(profile, reasons[i]));
        profile_destroy(profile);
    }
}

Test(live, a_thread_that_the_trace_has_ended_is_done)
{
    struct crash crash;
    crash_init(&crash);
    crash.builder->threads[1]->record.flags = THREAD_ENDED;
    builder_flush(crash.builder);
    crash.live.threads[1].state = 0;
    struct profile *profile = crash_load(&crash);
    expect_all_calls(profile, 1500);
    cr_expect(profile->complete && profile->threads[1].ended);
    profile_destroy(profile);
}

Test(live, what_cannot_be_recovered_is_reported_and_not_extended)
{
    const char *warnings[] = {"stops short", "stops short", "is damaged", "is damaged",
                              "is damaged"};
    for (size_t i = 0; i < COUNT_OF(warnings); i++) {
        struct crash crash;
        crash_init(&crash);
        struct live_thread *thread = &crash.live.threads[0];
        thread->written += i == 0;
        thread->id = i == 1 ? 0 : 1;
        thread->ring_buffer += i == 2 ? 1 << 20 : 0;
        thread->state += i == 3 ? (uint64_t)RING_SLOTS << 32 : 0;
        if (i == 4)
            crash.live.rings[0][thread->written % RING_SLOTS] = UINT64_MAX;
        struct profile *profile = crash_load(&crash);
        expect_u64(path_named(profile, "main")->inclusive.raw_ns, 600);
        expect_u64(path_named(profile, "work")->inclusive.raw_ns, 1500);
        cr_expect(!profile->complete && !profile->lost_events_known &&
                      profile->ended == ENDED_ABRUPT && has_warning(profile, warnings[i]),
                  "case %zu", i);
        profile_destroy(profile);
    }
}

Test(live, a_partial_file_or_a_looping_list_is_incomplete)
{
    for (int loops = 0; loops < 2; loops++) {
        struct crash crash;
        crash_init(&crash);
        crash.live.header.flags = loops ? 0 : LIVE_PARTIAL;
        crash.live.threads[1].next = loops ? crash.live.header.first_thread : 0;
        struct profile *profile = crash_load(&crash);
        expect_all_calls(profile, 1500);
        cr_expect(!profile->complete && has_warning(profile, loops ? "damaged" : "could not hold"));
        profile_destroy(profile);
    }
}

/* The first thread's ring holds an entry and an exit of work, twice, and then the open entry. */
static uint64_t *pending_slot(struct crash *crash, uint32_t index)
{
    return &crash->live.rings[0][(crash->live.threads[0].written + index) % RING_SLOTS];
}

static void crash_with_frames(struct crash *crash)
{
    crash_init(crash);
    crash->live.frames[1].function = BUILDER_ADDRESS(MAIN);
    crash->live.frames[2].function = BUILDER_ADDRESS(WORK);
    crash->live.threads[0].frames = live_block(offsetof(struct live_image, frames), 7);
}

Test(live, slots_that_contradict_the_stack_the_time_or_the_modules_are_damage)
{
    const uint64_t now = BUILDER_START_TICKS + 700;
    const struct {
        uint32_t index;
        uint64_t slot;
    } cases[] = {
        {0, slot_timed(BUILDER_ADDRESS(WORK), now - 100)}, /* as it was */
        {1, slot_timed(SLOT_MARK, now)},
        {2, slot_timed(SLOT_MARK, now)},
        {4, slot_timed(SLOT_MARK, now + 100)},
        {3, slot_timed(BUILDER_ADDRESS(WORK), now)},
        {4, slot_timed(BUILDER_ADDRESS(MAIN), now + 100)},
        {2, slot_timed(BUILDER_ADDRESS(WORK) | 1u << 30, now)},
        {2, slot_timed(SLOT_ZONE_BIT | 9, now)},
        {2, slot_timed(BUILDER_ADDRESS(WORK), now - 9000)},
        {3, slot_untimed(SLOT_SUSPEND, 2)},
        {3, 0},
        {4, VACANT_SLOT},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct crash crash;
        crash_with_frames(&crash);
        *pending_slot(&crash, cases[i].index) = cases[i].slot;
        struct profile *profile = crash_load(&crash);
        cr_expect(profile->complete == (i == 0) &&
                      has_warning(profile, "the live file is damaged") == (i > 0),
                  "case %zu", i);
        expect_u64(path_named(profile, "work")->inclusive.raw_ns, 1500);
        profile_destroy(profile);
    }
}

Test(live, code_outside_modules_is_no_damage_once_it_recurs)
{
    struct crash crash;
    crash_with_frames(&crash);
    for (uint32_t index = 0; index <= 2; index += 2)
        *pending_slot(&crash, index) |= (uint64_t)1 << 50;
    struct profile *profile = crash_load(&crash);
    expect_u64(path_named(profile, "main/")->calls, 2);
    cr_expect(profile->complete);
    profile_destroy(profile);
}

Test(live, a_thread_that_has_stopped_recording_may_have_any_stack)
{
    struct crash crash;
    crash_init(&crash);
    builder_thread(crash.builder, 1);
    builder_suspend(crash.builder);
    crash_snapshot(&crash);
    crash.live.threads[0].state += 5 * sizeof(struct live_frame);
    struct profile *profile = crash_load(&crash);
    cr_expect(profile->complete);
    profile_destroy(profile);
}

/* Slots have no checksum, so a flip may change a time or a function. Nothing worse may happen. */
Test(live, any_cut_or_flip_keeps_what_the_trace_has)
{
    struct crash crash;
    crash_init(&crash);
    uint8_t *bytes = (uint8_t *)&crash.live;
    size_t used_bytes =
        offsetof(struct live_image, modules) + offsetof(struct live_module, path) + 8;
    uint64_t state = 1;
    for (size_t i = 0; i < 2 * used_bytes; i++) {
        bool is_cut = i % 2;
        uint8_t bit = (uint8_t)(is_cut ? 0 : 1 << random_below(&state, 8));
        bytes[i / 2] ^= bit;
        crash_save(&crash, is_cut ? i / 2 : used_bytes);
        bytes[i / 2] ^= bit;
        struct profile *profile = load_name(crash.trace_path);
        cr_assert(path_named(profile, "main/work")->calls >= 6 && !(is_cut && profile->complete),
                  "case %zu", i);
        profile_destroy(profile);
    }
    crash_deinit(&crash);
}

Test(live, a_running_process_is_told_by_its_lock)
{
    struct crash crash;
    crash_init(&crash);
    crash_save(&crash, sizeof crash.live);
    int writer = open(crash.trace_path, O_RDWR);
    cr_assert(system_try_lock(writer));
    struct profile *profile = load_name(crash.trace_path);
    expect_all_calls(profile, 1500);
    cr_expect(profile->ended == ENDED_RUNNING && !profile->complete &&
              has_warning(profile, "still running") && !has_warning(profile, "left out"));
    profile_destroy(profile);

    crash.live.threads[0].written++;
    scratch_write(&crash.scratch, "out.trc.live", (struct span){&crash.live, sizeof crash.live});
    profile = load_name(crash.trace_path);
    expect_u64(path_named(profile, "main/work")->calls, 6);
    cr_expect(profile->ended == ENDED_RUNNING && has_warning(profile, "left out"));
    profile_destroy(profile);
    close(writer);
    crash_deinit(&crash);
}

static int describe_this_program(struct dl_phdr_info *info, size_t bytes, void *context)
{
    (void)bytes;
    struct live_module *module = context;
    module->start = module->bias = info->dlpi_addr;
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        struct span contents = {(const void *)(info->dlpi_addr + segment->p_vaddr),
                                segment->p_memsz};
        struct span id = segment->p_type == PT_NOTE
                             ? elf_build_id_in_notes(contents, segment->p_align)
                             : (struct span){0};
        if (id.bytes) {
            memcpy(module->build_id, id.data, id.bytes);
            module->build_id_bytes = (uint32_t)id.bytes;
        }
    }
    return 1;
}

Test(live, new_functions_are_named_only_from_the_same_build)
{
    const char *program = "/proc/self/exe";
    uint64_t address = (uintptr_t)builder_create;
    for (uint8_t is_rebuilt = 0; is_rebuilt < 2; is_rebuilt++) {
        struct live_module module = {.next = offsetof(struct live_image, modules),
                                     .end = address + 1,
                                     .id = 2,
                                     .path_bytes = (uint32_t)strlen(program)};
        dl_iterate_phdr(describe_this_program, &module);
        if (module.build_id_bytes == 0)
            cr_skip_test("the linker gave this program no build id");
        module.start = address;
        module.build_id[0] ^= is_rebuilt;

        struct crash crash;
        crash_init(&crash);
        crash_put_module(&crash, 1, &module, program);
        crash.live.header.first_module += sizeof crash.live.modules[0];
        crash.live.rings[1][1] = slot_timed(address, BUILDER_START_TICKS);
        struct profile *profile = crash_load(&crash);
        const struct profile_path *path = path_named(profile, is_rebuilt ? "" : "builder_create");
        const struct profile_function *function = &profile->functions[path->function];
        expect_u64(path->inclusive.raw_ns, 1500);
        expect_u64(function->offset, address - module.bias);
        cr_expect_str_eq(profile->modules[function->module].path, program);
        cr_expect(profile->complete);
        profile_destroy(profile);
    }
}

Test(live, a_gap_that_is_open_at_a_crash_is_counted)
{
    struct crash crash;
    crash_init(&crash);
    crash.live.threads[1].dropped_events = 40;
    struct profile *profile = crash_load(&crash);
    expect_u64(profile->processes[0].dropped_events, 40);
    expect_u64(profile->processes[0].gaps, 1);
    cr_expect(!profile->complete && profile->lost_events_known);
    profile_destroy(profile);
}

Test(live, the_slots_of_a_paused_process_do_not_count)
{
    struct crash crash;
    crash_init(&crash);
    crash.live.header.flags = LIVE_PAUSED;
    crash.live.threads[0].written += 3;
    struct profile *profile = crash_load(&crash);
    expect_u64(profile->processes[0].totals.calls, 7);
    cr_expect(profile->complete && profile->warning_count == 0);
    profile_destroy(profile);
}
