/* Tells from its AArch64 code whether a function is instrumented. */
#include "core/names/function_name.h"
#include "runtime/functions/naming.h"
#include "runtime/patch/patcher.h"

enum { REGISTERS = 32, STUB_INSTRUCTIONS = 4, STUB_HOPS = 3 };

/* What ADRP has last put in each register. */
struct pages {
    uint64_t of[REGISTERS];
};

static uint64_t signed_field(uint32_t instruction, unsigned low, unsigned bits)
{
    return (uint64_t)((int64_t)((uint64_t)instruction << (64 - low - bits)) >> (64 - bits));
}

/* Returns the address that the instruction at `at` finishes computing, or loads from the GOT. 0 if
 * it does neither. */
static uint64_t follow(struct pages *pages, uint64_t at)
{
    uint32_t instruction = *(const uint32_t *)at;
    uint64_t distance = signed_field(instruction, 5, 19) << 2 | (instruction >> 29 & 3);
    if ((instruction & 0x9f000000) == 0x10000000) /* ADR */
        return at + distance;
    if ((instruction & 0x9f000000) == 0x90000000) /* ADRP */
        pages->of[instruction % REGISTERS] = ((at >> 12) + distance) << 12;
    uint64_t page = pages->of[instruction >> 5 & (REGISTERS - 1)];
    uint64_t offset = instruction >> 10 & 0xfff;
    if (page && (instruction & 0xffc00000) == 0x91000000) /* ADD */
        return page + offset;
    bool is_load = page && (instruction & 0xffc00000) == 0xf9400000; /* LDR */
    return is_load && os_is_readable(page + offset * 8) ? ((const uint64_t *)page)[offset] : 0;
}

static bool is_named(struct naming *naming, uint64_t address, struct span symbol)
{
    return address && function_stands_for(naming_look_up(naming, address).function.symbol, symbol);
}

/* Returns where the stub at `start` leads, or 0 if there is none. Entries of the PLT and a linker's
 * stubs for far calls both go through x16. */
static uint64_t pass_stub(uint64_t start)
{
    struct pages pages = {0};
    uint64_t target = 0;
    for (uint64_t at = start; !target && at < start + sizeof(uint32_t) * STUB_INSTRUCTIONS; at += 4)
        target = at % 4 == 0 && os_is_readable(at) ? follow(&pages, at) : 0;
    return pages.of[16] ? target : 0;
}

static bool is_entry_hook(struct naming *naming, uint64_t address)
{
    for (int hop = 0; address && hop < STUB_HOPS; hop++, address = pass_stub(address))
        if (is_named(naming, address, span_of_text("__cyg_profile_func_enter")))
            return true;
    return false;
}

/* An instrumented function takes its own address, and calls the entry hook directly or through the
 * GOT. */
bool patcher_is_instrumented(struct patcher *patcher, struct module *module, uint64_t offset)
{
    struct naming *naming = patcher->naming;
    uint64_t start = module->bias + offset;
    struct span symbol = naming_look_up(naming, start).function.symbol;
    uint64_t end = start + naming_look_up(naming, start).function.bytes;
    if (start % 4 || !os_is_readable(start) || !os_is_readable(end - 1))
        return false;
    struct pages pages = {0};
    bool takes_address = false, calls_hook = false;
    for (uint64_t at = start; at + 4 <= end && !(takes_address && calls_hook); at += 4) {
        uint32_t instruction = *(const uint32_t *)at;
        bool is_call = instruction >> 26 == 0x25; /* BL */
        uint64_t address = is_call ? at + signed_field(instruction, 0, 26) * 4 : follow(&pages, at);
        takes_address = takes_address || (!is_call && is_named(naming, address, symbol));
        calls_hook = calls_hook || is_entry_hook(naming, address);
    }
    return takes_address && calls_hook;
}
