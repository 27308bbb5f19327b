/* A thread is moved before the code changes, to a place that is good with either code. */
#include "runtime/hooking/windows/running_code.h"

#include "core/base/cursor.h"
#include "runtime/hooking/hooked_modules.h"
#include "runtime/platform/windows/suspension.h"
#include "runtime/state/messages.h"

static const struct hooked_module *hooked_at(uint64_t pc)
{
    const struct module *module = modules_find(pc);
    return module && module->hooking && module->hooking->trampolines.bytes ? module->hooking : NULL;
}

/* A thread at an instruction that has a copy goes on in the copy, unless it can take the gate. */
static uint64_t before_hooking(uint64_t pc)
{
    const struct hooked_module *hooked = hooked_at(pc);
    if (!hooked || hooked_modules_are_written(hooked))
        return pc;
    const struct trampolines *trampolines = &hooked->trampolines;
    const uint64_t *rows = trampolines->origins.data;
    for (size_t i = 0; i < trampolines->origins.bytes / sizeof *rows; i++) {
        struct origin origin = origin_unpack(rows[i]);
        if (origin.kind == ORIGIN_OF_COPY && trampolines->code + origin.original == pc)
            return trampolines->start + origin.copy;
    }
    return pc;
}

/* A long jump may lie among the bytes of other instructions, so a thread there takes it first. */
static uint64_t before_undoing(uint64_t pc)
{
    enum { JUMP = 0xe9, JUMP_BYTES = 5 };
    const struct hooked_module *hooked = hooked_at(pc);
    if (!hooked || !hooked_modules_are_written(hooked))
        return pc;
    const struct plan_patch *patch = (const struct plan_patch *)hooked->plan.patches.data;
    for (size_t left = hooked->plan.patches.bytes / sizeof *patch; left; left--, patch++) {
        struct span code = {patch->code, patch->bytes};
        if (hooked->trampolines.code + patch->at == pc && code.bytes >= JUMP_BYTES &&
            patch->code[code.bytes - JUMP_BYTES] == JUMP)
            return pc + code.bytes + (uint64_t)(int32_t)span_fixed(code, code.bytes - 4, 4);
    }
    return pc;
}

uint64_t running_code_original(uint64_t pc)
{
    const struct trampolines *some = trampolines_at(pc);
    struct origin origin =
        some ? origins_find(some->origins, pc - some->start) : (struct origin){0};
    return some && origin.kind == ORIGIN_OF_COPY && some->start + origin.copy == pc
               ? some->code + origin.original
               : pc;
}

static bool needs_change(const struct module *module, bool is_hooked)
{
    return !module->is_retired && module->hooking && module->hooking->plan.patches.bytes &&
           hooked_modules_are_written(module->hooking) != is_hooked;
}

bool running_code_change(bool is_hooked, uint64_t *longest_stop_ns)
{
    const struct module *module = modules_first();
    while (module && !needs_change(module, is_hooked))
        module = module->next;
    if (!module)
        return true;
    struct suspension others;
    bool are_suspended = suspension_init(&others) &&
                         suspension_begin(&others, is_hooked ? before_hooking : before_undoing);
    int error = 0;
    for (; are_suspended && module && !error; module = module->next)
        if (needs_change(module, is_hooked))
            error = hooked_modules_change(module->hooking, is_hooked);
    uint64_t stop_ns = suspension_deinit(&others);
    *longest_stop_ns = stop_ns > *longest_stop_ns ? stop_ns : *longest_stop_ns;
    if (!are_suspended || error)
        message_post(TO_BOTH, "cannot change the program's code: %s",
                     error ? os_error_text(error) : "one of its threads cannot be suspended");
    return are_suspended && !error;
}

/* Nothing runs in a DLL that is being loaded. But the runtime itself may be loaded at any time. */
void hooked_modules_write(struct module *only)
{
    if (only)
        hooked_modules_write_idle(only);
    else
        running_code_change(true, &(uint64_t){0});
}
