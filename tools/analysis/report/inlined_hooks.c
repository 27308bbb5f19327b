/* With every compiler, the first call in a traced function goes to the entry hook. Any later call
 * of that hook in a function belongs to another function that was inlined there. */
#include "tools/analysis/report/inlined_hooks.h"

#include <elf.h>
#include <string.h>

#include "core/base/cursor.h"
#include "core/code/x86_instruction.h"
#include "core/objects/elf.h"

enum { X86_CALL_DIRECT = 0xe8, X86_CALL_THROUGH_SLOT = 0x15, X86_DISTANCE_BYTES = 4 };
enum { AARCH64_BYTES = 4, AARCH64_CALL = 0x25, AARCH64_DISTANCE_BITS = 26 };

/* Machine code, and its offset in the module. */
struct code {
    struct span bytes;
    uint64_t offset;
    bool is_aarch64; /* otherwise x86-64 */
};

/* Returns no bytes for a processor whose calls this file cannot read. */
static struct code text_of(struct span image)
{
    struct elf_section text;
    if (!elf_find_section(image, ".text", &text))
        return (struct code){0};
    uint64_t machine = span_fixed(image, offsetof(Elf64_Ehdr, e_machine), sizeof(Elf64_Half));
    bool is_known = machine == EM_X86_64 || machine == EM_AARCH64;
    return (struct code){is_known ? text.bytes : (struct span){0}, text.address,
                         machine == EM_AARCH64};
}

static struct code code_of(struct code text, struct symbol function)
{
    return (struct code){span_slice(text.bytes, function.offset - text.offset, function.bytes),
                         function.offset, text.is_aarch64};
}

/* Returns where a call that ends after `end` bytes of the code leads: to a function, or to a slot
 * that holds the function's address. Returns 0 if no such call ends there. */
static uint64_t target_of_call(struct code code, size_t end)
{
    if (code.is_aarch64) {
        uint64_t word =
            end % AARCH64_BYTES ? 0 : span_fixed(code.bytes, end - AARCH64_BYTES, AARCH64_BYTES);
        uint64_t sign = (uint64_t)1 << (AARCH64_DISTANCE_BITS - 1);
        uint64_t distance = ((word & (2 * sign - 1)) ^ sign) - sign;
        return word >> AARCH64_DISTANCE_BITS == AARCH64_CALL
                   ? code.offset + end + (distance - 1) * AARCH64_BYTES
                   : 0;
    }
    if (end <= X86_DISTANCE_BYTES || !code.bytes.data)
        return 0;
    uint8_t opcode = ((const uint8_t *)code.bytes.data)[end - X86_DISTANCE_BYTES - 1];
    if (opcode != X86_CALL_DIRECT && opcode != X86_CALL_THROUGH_SLOT)
        return 0;
    int32_t distance =
        (int32_t)span_fixed(code.bytes, end - X86_DISTANCE_BYTES, X86_DISTANCE_BYTES);
    return code.offset + end + (uint64_t)(int64_t)distance;
}

/* Returns the code's size if it has no call. */
static size_t end_of_first_call(struct code code)
{
    for (size_t at = 0; at < code.bytes.bytes;) {
        struct x86_instruction instruction;
        if (!code.is_aarch64 &&
            !x86_decode(span_slice(code.bytes, at, code.bytes.bytes - at), &instruction))
            break;
        at += code.is_aarch64 ? AARCH64_BYTES : instruction.bytes;
        if (code.is_aarch64 ? target_of_call(code, at) != 0 : x86_flow_of(&instruction) == X86_CALL)
            return at;
    }
    return code.bytes.bytes;
}

/* Returns 0 unless all traced functions of the module begin by calling the same place. */
static uint64_t find_entry_hook(const struct binary_query *query, struct code text,
                                const struct symbol_table *symbols)
{
    uint64_t hook = 0;
    for (size_t i = 0; i < query->profile->function_count; i++) {
        const struct profile_function *traced = &query->profile->functions[i];
        struct symbol function;
        if (traced->module != query->module ||
            !symbol_table_at(symbols, traced->offset, &function, NULL))
            continue;
        struct code code = code_of(text, function);
        uint64_t target = target_of_call(code, end_of_first_call(code));
        if (!target || (hook && target != hook))
            return 0;
        hook = target;
    }
    return hook;
}

/* This looks at every function, because one without hooks may contain inlined ones that have them.
 */
static bool calls_hook_again(struct code text, const struct symbol_table *symbols, uint64_t hook)
{
    for (size_t i = 0; i < symbols->count; i++) {
        struct code code = code_of(text, symbol_table_item(symbols, i));
        for (size_t end = end_of_first_call(code) + 1; end <= code.bytes.bytes; end++)
            if (target_of_call(code, end) == hook)
                return true;
    }
    return false;
}

/* Start files name GCC in every program, so only Clang's name tells anything. A Windows module does
 * not name its compiler, and GCC has no fast build for AArch64. */
static const char *package_for(struct span image, struct code text)
{
    struct elf_section comment;
    if (!elf_find_section(image, ".comment", &comment))
        return NULL;
    if (comment.bytes.bytes &&
        memmem(comment.bytes.data, comment.bytes.bytes, "clang", strlen("clang")))
        return "trace-clang-fast";
    return text.is_aarch64 ? NULL : "trace-gcc-fast";
}

static const char *package_of_module(struct symbolizer *symbolizer, uint32_t module)
{
    struct binary_query query = {symbolizer->profile, module, symbolizer->paths};
    struct binary program, names;
    if (binary_find(&program, &query, NEED_CODE) != BINARY_FOUND)
        return NULL;
    struct code text = text_of(program.image);
    const char *package = package_for(program.image, text);
    bool has_them = false;
    if (package && binary_find(&names, &query, NEED_NAMES) == BINARY_FOUND) {
        struct symbol_table symbols = {0};
        symbolizer->failed |= !binary_read_symbols(&symbols, &names, &query);
        uint64_t hook = find_entry_hook(&query, text, &symbols);
        has_them = hook && calls_hook_again(text, &symbols, hook);
        symbol_table_deinit(&symbols);
        binary_close(&names);
    }
    binary_close(&program);
    return has_them ? package : NULL;
}

static bool is_traced(const struct profile *profile, uint32_t module)
{
    for (size_t i = 0; i < profile->function_count; i++)
        if (profile->functions[i].module == module)
            return true;
    return false;
}

const char *package_without_inlined_hooks(struct symbolizer *symbolizer)
{
    const char *package = NULL;
    for (uint32_t module = 0; !package && module < symbolizer->profile->module_count; module++)
        if (is_traced(symbolizer->profile, module))
            package = package_of_module(symbolizer, module);
    return package;
}
