/* Tells Windows how to unwind a stack from inside a trampoline, as it must when an instruction that
 * has moved there causes an exception. Debuggers and profilers read the same table. */
#include "core/hooking/pe/pe_frames.h"
#include "runtime/hooking/description.h"
#include "runtime/platform/trampolines.h"
#include "runtime/platform/windows/system.h"
#include "runtime/platform/windows/unwind_info.h"

/* A function's handler finds its scopes by the address of the instruction, so it is given the
 * address that the instruction has in the module. */
static EXCEPTION_DISPOSITION NTAPI relay(EXCEPTION_RECORD *exception, void *frame,
                                         CONTEXT *registers, DISPATCHER_CONTEXT *place)
{
    uint64_t sp = 0;
    struct unwind_extent extent;
    trampolines_leave(&place->ControlPc, &sp);
    if (!unwind_info_extent(place->ControlPc, &extent) || !extent.handlers)
        return ExceptionContinueSearch;
    place->FunctionEntry = RtlLookupFunctionEntry(place->ControlPc, &place->ImageBase, NULL);
    place->HandlerData = (void *)extent.handlers;
    place->LanguageHandler =
        (PEXCEPTION_ROUTINE)(place->ImageBase + ((const DWORD *)extent.handlers)[-1]);
    return place->LanguageHandler(exception, frame, registers, place);
}

void description_add_unwind_table(struct description *description, struct plan *plan)
{
    uint32_t code_offset = (uint32_t)(description->input.address - description->module->bias);
    description->unwind_table =
        pe_describe_trampolines(&description->pe, code_offset, (uintptr_t)relay, plan);
}

bool description_register_unwind_table(const struct description *description, uint64_t trampolines)
{
    struct pe_trampoline_table table = description->unwind_table;
    RUNTIME_FUNCTION *entries = (RUNTIME_FUNCTION *)(trampolines + table.entries_at);
    if (table.count && !RtlAddFunctionTable(entries, table.count, trampolines))
        return false;
    system_take(BELONGING_UNWIND_TABLE, table.count ? entries : NULL);
    return true;
}
