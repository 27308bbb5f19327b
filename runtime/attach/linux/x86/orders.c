/* The runtime's end of core/format/attach_block.h: the function that trace-ctl has a thread of the
 * program call, and the writer's answers to its orders. */
#include <string.h>

#include "core/format/attach_block.h"
#include "runtime/attach/attachment.h"
#include "runtime/attach/open_frames.h"
#include "runtime/hooking/hooked_modules.h"
#include "runtime/hooks/hooks.h"
#include "runtime/hooks/landing.h"
#include "runtime/hooks/lifecycle/shared.h"
#include "runtime/hooks/x86/diversions.h"
#include "runtime/link/later_libraries.h"
#include "runtime/link/rebinding.h"
#include "runtime/link/unwinders.h"
#include "runtime/platform/linux/bus_error.h"
#include "runtime/platform/linux/syscall.h"
#include "runtime/platform/text.h"
#include "runtime/state/messages.h"
#include "runtime/state/run.h"
#include "runtime/writer/sweep.h"

#if HAS_NAMESPACES
/* For so long after an order, the writer looks for the next one that often. */
enum { ALERT_MS = 1000, LOOK_US = 250, THREADS_PER_TURN = 256, SETTINGS_BYTES = 1 << 20 };

extern const char finish_transfer[] INTERNAL, leave_diversion[] INTERNAL, await_mending[] INTERNAL;

EXPORTED struct attach_block trace_attach_block = {
    ATTACH_VERSION,
    .phase_address = (uintptr_t)&lifecycle.phase,
    .withdrawn_phase = PHASE_WITHDRAWN,
    .finish_transfer = (uintptr_t)finish_transfer,
    .wait_in_original = (uintptr_t)diversions_wait_in,
    .await_mending = (uintptr_t)await_mending,
    .module_list = (uintptr_t)&hooked_modules_listed};
EXPORTED char trace_attach_settings[SETTINGS_BYTES];
EXPORTED uint64_t trace_attach(const char *variables, uint64_t joined_run_id);

static struct attach_block *const block = &trace_attach_block;

static struct {
    bool has_begun_trace; /* otherwise the hooks add to one that the program was recording */
    uint64_t alert_until_ns;
    struct buffer stacks, machine_frames;
    size_t recorded_bytes; /* of the stacks */
} attachment;

static void put_text(char out[ATTACH_TEXT_BYTES], struct span text)
{
    size_t bytes = text.bytes < ATTACH_TEXT_BYTES ? text.bytes : ATTACH_TEXT_BYTES - 1;
    memcpy(out, text.data, bytes);
    out[bytes] = '\0';
}

static void take_messages(char out[ATTACH_TEXT_BYTES])
{
    struct buffer lines = messages_take_lines();
    put_text(out, buffer_span(&lines));
    buffer_deinit(&lines);
}

static void plan_module(struct writer *writer, struct module *module)
{
    if (!module || module->is_retired || !module->hooking || module->hooking->is_planned)
        return;
    hooked_modules_prepare(&writer->patcher, module);
    if (module->hooked_functions)
        landing_watch_module(module);
}

/* All are chosen before any is planned, since a call between two that get hooks is no library call.
 */
static void choose_all(struct writer *writer)
{
    for (struct module *module = modules_first(); module; module = module->next)
        if (!module->is_retired)
            hooked_modules_choose(&writer->naming, module);
}

static void plan(struct writer *writer)
{
    choose_all(writer);
    for (struct module *module = modules_first(); module; module = module->next)
        if (module->hooking && module->hooking->wants)
            plan_module(writer, module);
    unwinders_describe_trampolines();
}

/* False while some are left. */
static bool record_stacks(struct writer *writer)
{
    for (int i = 0; i < THREADS_PER_TURN && attachment.has_begun_trace &&
                    attachment.recorded_bytes < block->argument;
         i++) {
        const struct attach_stack *stack =
            (const void *)(attachment.stacks.data + attachment.recorded_bytes);
        attachment.machine_frames.bytes = 0;
        for (const struct attach_frame *frame = stack->frames;
             frame < stack->frames + stack->frame_count; frame++)
            buffer_put(&attachment.machine_frames,
                       &(struct machine_frame){frame->pc, frame->sp, 0, frame->is_interrupted, 0},
                       sizeof(struct machine_frame));
        if (!open_frames_record(writer, stack->os_id, (const void *)attachment.machine_frames.data,
                                attachment.machine_frames.bytes / sizeof(struct machine_frame)))
            return false;
        attachment.recorded_bytes += sizeof *stack + stack->frame_count * sizeof *stack->frames;
    }
    if (attachment.has_begun_trace && attachment.recorded_bytes < block->argument)
        return false;
    accounting_read(writer, 0);
    threads_expect_prepared(false);
    buffer_deinit(&attachment.stacks);
    sweep_threads(writer);
    attachment.alert_until_ns = 0;
    return true;
}

static void end(struct writer *writer)
{
    if (!attachment.has_begun_trace)
        sweep_threads(writer);
    else if (!writer->has_ended)
        attachment_end_trace(writer);
    settings_stop_hooking();
    later_libraries_unwatch();
}

/* False if the order needs another turn. */
static bool carry_out(struct writer *writer)
{
    if (block->order == ORDER_RECORD_STACKS)
        return record_stacks(writer);
    attachment.alert_until_ns = os_monotonic_ns() + ALERT_MS * NS_PER_MS;
    if (block->order == ORDER_PLAN)
        plan(writer);
    if (block->order == ORDER_END)
        end(writer);
    if (block->order == ORDER_MAKE_ROOM) {
        attachment.recorded_bytes = 0;
        block->result = (uintptr_t)buffer_reserve(&attachment.stacks, block->argument + 1);
    }
    if (block->order == ORDER_RELEASE)
        block->run_id = 0;
    return true;
}

static void mend_code(void)
{
    const struct module *module = modules_find(block->tear.code);
    if (module && module->hooking)
        hooked_modules_rewrite(module->hooking, block->tear.change == CHANGE_TO_HOOKED);
    block->tear.change = CHANGE_NONE;
    os_wake(&block->tear.change, INT32_MAX);
}

static uint64_t answer_order(struct writer *writer)
{
    uint64_t asked = block->asked;
    if (block->tear.change && (block->tear.is_abandoned || asked != block->answered))
        mend_code();
    if (asked != block->answered && block->pid == this_process.pid) {
        if (block->order == ORDER_RELEASE && lifecycle_is_injected()) {
            attachment_release();
            return 0;
        }
        if (!carry_out(writer))
            return os_monotonic_ns() + 1;
        block->is_planted = lifecycle_is_injected();
        put_text(block->trace_path, buffer_span(&writer->store.file.path));
        if (attachment.has_begun_trace)
            take_messages(block->messages);
    }
    block->answered = asked;
    uint64_t now_ns = os_monotonic_ns();
    return now_ns < attachment.alert_until_ns ? now_ns + LOOK_US * UINT64_C(1000) : UINT64_MAX;
}

/* Planning reads a module's memory. A library that dlopen has loaded stays only while this thread
 * has the loader's lock, so the thread waits while such a one is planned. */
static void plan_if_fleeting(struct writer *writer, void *fleeting)
{
    const struct buffer *addresses = fleeting;
    bool has_chosen = false;
    for (size_t i = 0; i < addresses->bytes / sizeof(uint64_t); i++) {
        struct module *module = modules_find(((const uint64_t *)addresses->data)[i]);
        if (!module || !hooked_modules_choose(&writer->naming, module))
            continue;
        if (!has_chosen)
            choose_all(writer);
        has_chosen = true;
        plan_module(writer, module);
    }
}

static void prepare_modules(void)
{
    struct buffer fleeting = {0};
    for (const struct link_map *module = _r_debug.r_map; module; module = module->l_next) {
        unwinders_rebind(module);
        rebinding_catch_exits(module);
        if (!rebinding_came_with_program(module->l_ld))
            buffer_put(&fleeting, &(uint64_t){(uintptr_t)module->l_ld}, sizeof(uint64_t));
    }
    mailbox_call((struct request){plan_if_fleeting, &fleeting, false});
    buffer_deinit(&fleeting);
}

static int note_locals(struct dl_phdr_info *info, size_t info_bytes, void *unused)
{
    (void)info_bytes, (void)unused;
    uint64_t own_offset;
    __asm__("mov $hook_state@dtpoff, %0" : "=r"(own_offset));
    for (size_t i = 0;
         info->dlpi_addr == rebinding_module_at(_DYNAMIC)->l_addr && i < info->dlpi_phnum; i++)
        if (info->dlpi_phdr[i].p_type == PT_TLS)
            block->locals_bytes = info->dlpi_phdr[i].p_memsz;
    block->locals_offset =
        (int64_t)((uintptr_t)&this_thread - own_offset - machine_thread_pointer());
    block->admitted_offset = (int64_t)((uintptr_t)bus_error_admission() - machine_thread_pointer());
    return 0;
}

/* The writer that could not open the trace is ending. A sleep here would make the kernel forget how
 * much is left of a timed wait that the thread was in. */
static void give_up(void)
{
    static _Atomic uint32_t unchanging;
    char messages[ATTACH_TEXT_BYTES];
    take_messages(messages);
    while (this_process.recording_state == RECORDING_FAILED && !os_hidden_thread_has_died())
        os_wait(&unchanging, 0, LOOK_US * UINT64_C(1000));
    if (lifecycle_is_injected())
        attachment_release();
    memcpy(block->messages, messages, sizeof messages);
}

static bool begin(const char *variables, uint64_t joined_run_id)
{
    lifecycle_notice_fork();
    put_text(block->messages, span_of_text(attachment_objection(variables)));
    if (block->messages[0])
        return false;
    linux_program_copy = block->program_copy[0] ? block->program_copy : NULL;
    attachment.has_begun_trace = lifecycle.phase != PHASE_RECORDING;
    if (!attachment.has_begun_trace) {
        attachment_add_hooks(variables);
    } else if (!attachment_begin(variables, joined_run_id)) {
        give_up();
        return false;
    }
    dl_iterate_phdr(note_locals, NULL);
    block->is_planted = lifecycle_is_injected();
    block->adds_to_trace = !attachment.has_begun_trace;
    block->run_id = run_id();
    attachment.alert_until_ns = os_monotonic_ns() + ALERT_MS * NS_PER_MS;
    diversions = (struct diversions){diversions.attach_count + lifecycle_is_injected(),
                                     (uintptr_t)leave_diversion};
    writer_add_job(answer_order);
    prepare_modules();
    later_libraries_watch();
    return true;
}

/* The caller has blocked all signals. */
uint64_t trace_attach(const char *variables, uint64_t joined_run_id)
{
    if (variables)
        return begin(variables, joined_run_id);
    if (lifecycle_is_injected())
        attachment_release();
    block->run_id = 0;
    return true;
}
#endif
