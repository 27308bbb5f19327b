/* The functions in which trace-ctl starts a thread, to attach or to detach. That thread does the
 * whole job, so it does not matter if trace-ctl is killed meanwhile. */
#include "runtime/attach/attachment.h"
#include "runtime/attach/fresh_start.h"
#include "runtime/attach/windows/errand.h"
#include "runtime/attach/windows/stacks.h"
#include "runtime/hooking/hooked_modules.h"
#include "runtime/hooking/windows/running_code.h"
#include "runtime/hooks/lifecycle/shared.h"
#include "runtime/hooks/lifecycle/windows/entrance.h"
#include "runtime/injection/windows/injection.h"
#include "runtime/platform/lasting.h"
#include "runtime/platform/windows/suspension.h"
#include "runtime/state/messages.h"
#include "runtime/state/run.h"
#include "runtime/state/settings.h"

DWORD WINAPI trace_attach(struct parcel *parcel);
DWORD WINAPI trace_detach(struct parcel *parcel);
extern uint64_t trace_attached_run;

LASTING uint64_t trace_attached_run;
static LASTING _Atomic bool is_busy;
static bool has_writer; /* of its own, which a detach ends */
static _Atomic bool writer_has_to_end;

static uint64_t end_when_told(struct writer *writer)
{
    (void)writer;
    return writer_has_to_end ? 0 : UINT64_MAX;
}

static void copy_text(char *room, size_t room_bytes, struct span text)
{
    size_t used = strlen(room),
           bytes = text.bytes < room_bytes - used ? text.bytes : room_bytes - used - 1;
    if (bytes)
        memcpy(room + used, text.data, bytes);
}

static void pass_on_messages(struct answer *answer)
{
    struct buffer lines = messages_take_lines();
    copy_text(answer->messages, sizeof answer->messages, buffer_span(&lines));
    buffer_deinit(&lines);
}

struct errand {
    struct answer *answer;
    bool has_succeeded;
};

static bool have_writer_run(request_function *function, struct answer *answer)
{
    struct errand errand = {answer, false};
    errand_run(function, &errand);
    return errand.has_succeeded;
}

static void drop_thread(struct writer *writer, void *os_id)
{
    untraced_threads_drop(&writer->untraced, (uintptr_t)os_id, true);
}

/* The time of the thread that trace-ctl has started is not the program's. A scan that this thread
 * does in the writer's place forgets that. */
static void hide_own_thread(void)
{
    if (lifecycle_has_writer())
        errand_run(drop_thread, (void *)os_thread_id());
}

static void note_path(struct writer *writer, struct answer *answer)
{
    copy_text(answer->trace_path, sizeof answer->trace_path, buffer_span(&writer->store.file.path));
}

static void hook(struct writer *writer, void *argument)
{
    struct errand *errand = argument;
    hooked_modules_prepare(&writer->patcher, NULL);
    errand->has_succeeded = running_code_change(true, &errand->answer->longest_stop_ns);
    for (const struct module *module = modules_first(); module; module = module->next)
        errand->answer->hooked_functions += module->is_retired ? 0 : module->hooked_functions;
    note_path(writer, errand->answer);
}

static void end(struct writer *writer, void *argument)
{
    note_path(writer, ((struct errand *)argument)->answer);
    if (has_writer && !writer->has_ended)
        attachment_end_trace(writer);
    settings_stop_hooking();
}

static void unhook(struct writer *writer, void *argument)
{
    (void)writer;
    struct errand *errand = argument;
    errand->has_succeeded = running_code_change(false, &errand->answer->longest_stop_ns);
}

/* A loop may have moved into a trampoline as a whole, so a thread there is sent back. */
static bool stands_outside(HANDLE thread, const struct module *runtime)
{
    CONTEXT registers;
    if (!suspension_look(thread, CONTEXT_CONTROL, &registers))
        return true;
    uint64_t pc = registers.Rip;
    registers.Rip = running_code_original(pc);
    if (registers.Rip != pc && SetThreadContext(thread, &registers))
        pc = registers.Rip;
    ResumeThread(thread);
    return !trampolines_at(pc) && !(runtime && pc >= runtime->start && pc < runtime->end);
}

/* With the patches gone, a thread that is seen outside stays there, unless it has only called the
 * system. Those that come in by the entrance touch nothing now. */
static bool is_unused(uint64_t deadline_ns)
{
    uint64_t entered = entrance.entered_by_hook;
    if (entrance.inside)
        return false;
    struct suspension others;
    const struct module *runtime = modules_find((uintptr_t)is_unused);
    bool are_outside = suspension_init(&others);
    for (size_t i = 0; are_outside && i < suspension_count(&others); i++)
        while (are_outside && !stands_outside(suspension_thread(&others, i)->handle, runtime)) {
            Sleep(1);
            are_outside = os_monotonic_ns() < deadline_ns;
        }
    suspension_deinit(&others);
    return are_outside && entrance.entered_by_hook == entered;
}

/* A DLL that was being loaded may get its hooks after the others have lost theirs. */
static enum outcome release(struct parcel *parcel)
{
    uint64_t deadline_ns = os_monotonic_ns() + parcel->timeout_ns;
    for (;; Sleep(1)) {
        bool was_empty = !entrance.inside;
        if (!have_writer_run(unhook, parcel->answer))
            return OUTCOME_FAILED;
        if (was_empty && is_unused(deadline_ns))
            break;
        if (os_monotonic_ns() > deadline_ns)
            return OUTCOME_IN_USE;
    }
    pass_on_messages(parcel->answer);
    writer_has_to_end = true;
    mailbox_wake();
    system_await_hidden_thread();
    uint64_t signals = os_block_signals();
    attachment_release();
    os_restore_signals(signals);
    return OUTCOME_DONE;
}

static enum outcome detach(struct parcel *parcel)
{
    if (!trace_attached_run && !has_writer)
        return OUTCOME_NOT_ATTACHED;
    have_writer_run(end, parcel->answer);
    if (!have_writer_run(unhook, parcel->answer))
        return OUTCOME_FAILED;
    trace_attached_run = 0;
    if (!has_writer)
        return OUTCOME_DONE;
    lifecycle.phase = PHASE_WITHDRAWN;
    return release(parcel);
}

static enum outcome begin_trace(struct parcel *parcel)
{
    enum outcome earlier = has_writer ? release(parcel) : OUTCOME_DONE;
    if (earlier != OUTCOME_DONE)
        return earlier;
    entrance_renew_thread();
    this_thread.variant = VARIANT_OFF;
    has_writer = attachment_begin(parcel->settings.data, parcel->run_id);
    if (has_writer) {
        writer_add_job(end_when_told);
        return OUTCOME_DONE;
    }
    pass_on_messages(parcel->answer);
    system_await_hidden_thread();
    attachment_release();
    return OUTCOME_FAILED;
}

/* For a program that uses the runtime itself. */
static enum outcome add_to_trace(struct parcel *parcel)
{
    const char *objection = attachment_objection(parcel->settings.data);
    if (!objection && lifecycle.phase != PHASE_RECORDING)
        objection = "it has the runtime, but records nothing";
    copy_text(parcel->answer->messages, sizeof parcel->answer->messages, span_of_text(objection));
    if (objection)
        return OUTCOME_FAILED;
    parcel->answer->adds_to_trace = true;
    attachment_add_hooks(parcel->settings.data);
    return OUTCOME_DONE;
}

static enum outcome attach(struct parcel *parcel)
{
    if (trace_attached_run)
        return OUTCOME_ATTACHED;
    enum outcome outcome = lifecycle_is_injected() ? begin_trace(parcel) : add_to_trace(parcel);
    if (outcome != OUTCOME_DONE)
        return outcome;
    parcel->run_id = trace_attached_run = run_id();
    if (!have_writer_run(hook, parcel->answer)) {
        detach(parcel);
        return OUTCOME_FAILED;
    }
    if (has_writer)
        stacks_record_all();
    return OUTCOME_DONE;
}

static DWORD carry_out(enum outcome (*order)(struct parcel *), struct parcel *parcel)
{
    if (!injection_is_ours(parcel))
        return OUTCOME_OTHER_VERSION;
    if (atomic_exchange(&is_busy, true))
        return OUTCOME_BUSY;
    hide_own_thread();
    enum outcome outcome = order(parcel);
    hide_own_thread();
    if (has_writer)
        pass_on_messages(parcel->answer);
    is_busy = false;
    return outcome;
}

DWORD WINAPI trace_attach(struct parcel *parcel)
{
    return carry_out(attach, parcel);
}

DWORD WINAPI trace_detach(struct parcel *parcel)
{
    return carry_out(detach, parcel);
}
