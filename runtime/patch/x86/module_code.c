#include "runtime/patch/x86/module_code.h"

#include "core/base/cursor.h"
#include "core/names/function_name.h"
#include "runtime/platform/text.h"

bool module_code_part(const struct module_code *code, uint64_t address, struct code_part *part)
{
    if (!module_code_text(code, address).bytes)
        return false;
    bool has_extent = module_code_extent(code, address, part);
    struct named_function named = naming_look_up(code->naming, address);
    if (named.module == code->module && named.function.bytes) {
        uint64_t start = code->module->bias + named.function.offset;
        if (has_extent && start != part->start)
            return false;
        part->start = start;
        part->bytes = named.function.bytes;
        part->symbol = named.function.symbol;
        part->is_fragment |= text_after(part->symbol, ".cold").data != NULL;
    }
    return address - part->start < part->bytes &&
           module_code_text(code, part->start).bytes >= part->bytes;
}

bool module_code_may_return(const struct module_code *code, const struct x86_effect *call)
{
    if (call->reference != X86_VALUE)
        return true;
    struct span text = module_code_text(code, call->address);
    struct x86_effect effect;
    if (x86_is_stub(text, call->address, &effect))
        return effect.reference != X86_POINTER ||
               !function_never_returns(module_code_import(code, effect.address));
    struct code_part part;
    if (!module_code_part(code, call->address, &part) || part.start != call->address)
        return true;
    struct x86_instruction instruction;
    effect.flow = X86_GO_ON;
    for (uint64_t at = 0; at < part.bytes; at += instruction.bytes) {
        if (!x86_decode(span_from(text, at), &instruction))
            return true;
        effect = x86_effect_of(&instruction, part.start + at);
        bool stays = effect.reference == X86_VALUE && effect.address - part.start < part.bytes;
        if (effect.flow == X86_RETURN ||
            ((effect.flow == X86_JUMP || effect.flow == X86_BRANCH) && !stays))
            return true;
    }
    /* Hand-written code may run on into the next function. */
    return effect.flow == X86_GO_ON || effect.flow == X86_BRANCH;
}
