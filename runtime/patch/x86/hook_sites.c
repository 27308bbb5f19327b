#include "runtime/patch/x86/hook_sites.h"

#include "runtime/patch/x86/straight_code.h"
#include "runtime/platform/x86/bare_call.h"
#include "runtime/state/map.h"

enum { STUB_LIMIT = 4 };

enum hook { NO_HOOK, HOOK_ENTER, HOOK_EXIT, HOOK_BARE_ENTER, HOOK_BARE_EXIT };

struct finder {
    const struct flow_graph *graph;
    const struct module_code *code;
    const struct patcher_hooks *hooks;
    struct buffer *sites, *functions;
    uint64_t bare_function; /* what bare hooks report; 0 until __fentry__ has been seen */
};

static bool is_told_function(enum hook hook)
{
    return hook == HOOK_ENTER || hook == HOOK_EXIT;
}

static enum hook hook_at(const struct finder *finder, uint64_t address)
{
    if (address == (uintptr_t)finder->hooks->enter ||
        address == (uintptr_t)finder->hooks->unannounced_enter)
        return HOOK_ENTER;
    if (address == (uintptr_t)finder->hooks->exit)
        return HOOK_EXIT;
    if (address == (uintptr_t)finder->hooks->bare_enter ||
        address == (uintptr_t)finder->hooks->unannounced_bare_enter)
        return HOOK_BARE_ENTER;
    return address == (uintptr_t)finder->hooks->bare_exit ? HOOK_BARE_EXIT : NO_HOOK;
}

/* Knows an exit hook by the name of its import. The loader binds a PLT slot on its first call,
 * which for an exit hook may be still to come. It will find the exit hook in the module where it
 * found the entry hook. */
static enum hook hook_bound_later(const struct finder *finder, uint64_t pointer)
{
    struct span name = module_code_import(finder->code, pointer);
    if (span_equal(name, span_of_text("__cyg_profile_func_exit")))
        return HOOK_EXIT;
    return span_equal(name, span_of_text("__return__")) ? HOOK_BARE_EXIT : NO_HOOK;
}

/* The code of a possible stub. Only the module being patched and the runtime's own are read,
 * because any other may be unloaded at any moment. */
static struct span stub_text(const struct finder *finder, uint64_t address)
{
    struct span text = module_code_text(finder->code, address);
    const struct module *runtime =
        text.bytes ? NULL : modules_find((uintptr_t)finder->hooks->enter);
    if (runtime && address >= runtime->start && address < runtime->end && os_is_readable(address) &&
        os_is_readable(address + X86_LONGEST_BYTES))
        return (struct span){(const void *)address, X86_LONGEST_BYTES};
    return text;
}

static enum hook hook_reached_by(const struct finder *finder, struct x86_effect branch)
{
    for (int i = 0; i < STUB_LIMIT; i++) {
        uint64_t target = branch.address;
        if (branch.reference == X86_POINTER) {
            if (module_code_data(finder->code, target).bytes < sizeof target || target % 8 ||
                !os_is_readable(target))
                return NO_HOOK;
            target = *(const volatile uint64_t *)target;
        } else if (branch.reference != X86_VALUE) {
            return NO_HOOK;
        }
        if (hook_at(finder, target))
            return hook_at(finder, target);
        if (branch.reference == X86_POINTER && module_code_text(finder->code, target).bytes &&
            hook_bound_later(finder, branch.address))
            return hook_bound_later(finder, branch.address);
        if (!x86_is_stub(stub_text(finder, target), target, &branch))
            break;
    }
    return NO_HOOK;
}

/* Returns one or two bytes that switch the call off, or 0 if it has to stay. Where the code relies
 * on a hook to keep the flags, the call becomes a jump over itself. */
static uint16_t replacement_of(const struct x86_instruction *instruction,
                               const struct flow_node *node, enum hook hook)
{
    uint8_t byte = x86_disarming_byte(instruction);
    if (!byte || !X86_BARE_HOOKS_KEEP_FLAGS || is_told_function(hook) ||
        node->effect.flow != X86_CALL)
        return byte;
    return x86_skipping_jump(instruction, node->address);
}

/* Lists the functions that a site reports. False if they are not all known. */
static bool find_functions(const struct finder *finder, uint32_t index, enum hook hook,
                           struct hook_site *site)
{
    struct buffer *functions = finder->functions;
    site->first_function = (uint32_t)(functions->bytes / sizeof(uint64_t));
    bool is_known = finder->bare_function != 0;
    if (is_told_function(hook))
        is_known = reaching_constants_find(finder->graph, index,
                                           (enum x86_register)X86_FIRST_ARGUMENT, functions);
    else if (is_known)
        buffer_put(functions, &finder->bare_function, sizeof finder->bare_function);
    site->end_function = (uint32_t)(functions->bytes / sizeof(uint64_t));
    return is_known && !functions->failed;
}

static void add_site(const struct finder *finder, uint32_t index, enum hook hook)
{
    const struct flow_node *node = flow_graph_node(finder->graph, index);
    struct x86_instruction instruction;
    x86_decode(module_code_text(finder->code, node->address), &instruction);
    struct hook_site site = {.address = node->address,
                             .node = index,
                             .bytes = node->bytes,
                             .opcode_at = instruction.opcode_at,
                             .is_call = node->effect.flow == X86_CALL,
                             .is_told_function = is_told_function(hook),
                             .is_exit = hook == HOOK_EXIT || hook == HOOK_BARE_EXIT};
    if (!finder->functions || find_functions(finder, index, hook, &site))
        site.replacement = replacement_of(&instruction, node, hook);
    buffer_put(finder->sites, &site, sizeof site);
}

void hook_sites_find(const struct flow_graph *graph, const struct patcher_hooks *hooks,
                     struct buffer *sites, struct buffer *functions)
{
    struct finder finder = {graph, graph->code, hooks, sites, functions, 0};
    size_t first_site = sites->bytes / sizeof(struct hook_site);
    struct map targets = {0}; /* the hook that a branch reaches plus 1, by its target */
    for (const struct flow_part *part = graph->parts; part < graph->parts + graph->part_count;
         part++) {
        for (uint32_t i = part->first_node; part->is_own && i < part->end_node; i++) {
            const struct flow_node *node = flow_graph_node(graph, i);
            const struct x86_effect *effect = &node->effect;
            if ((effect->flow != X86_CALL && effect->flow != X86_JUMP) || !effect->address ||
                (effect->flow == X86_JUMP && effect->reference == X86_VALUE &&
                 flow_graph_holds(graph, effect->address)))
                continue;
            uint64_t *known = map_at(&targets, effect->address << 2 | effect->reference);
            if (known && !*known)
                *known = hook_reached_by(&finder, *effect) + 1;
            enum hook hook = known ? (enum hook)(*known - 1) : NO_HOOK;
            /* A jump to the entry hook is a stub that all functions share, so it must stay. */
            if (hook == HOOK_BARE_ENTER && effect->flow == X86_JUMP)
                continue;
            if (hook == HOOK_BARE_ENTER)
                finder.bare_function = node->address + node->bytes - BARE_CALL_BYTES;
            if (hook != NO_HOOK)
                add_site(&finder, i, hook);
        }
    }
    map_deinit(&targets);
    if (functions && sites->bytes)
        straight_code_mark(graph, (struct hook_site *)(void *)sites->data + first_site,
                           sites->bytes / sizeof(struct hook_site) - first_site);
}
