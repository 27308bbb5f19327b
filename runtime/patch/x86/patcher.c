#include "runtime/patch/patcher.h"

#include <string.h>

#include "core/names/function_name.h"
#include "runtime/functions/naming.h"
#include "runtime/functions/selection.h"
#include "runtime/patch/x86/origins.h"
#include "runtime/platform/text.h"
#include "runtime/platform/x86/bare_call.h"
#include "runtime/state/map.h"
#include "runtime/state/messages.h"
#include "runtime/state/settings.h"

enum { STUB_LIMIT = 4 };

enum hook { NO_HOOK, HOOK_TOLD_FUNCTION, HOOK_BARE_ENTER, HOOK_BARE_EXIT };

struct site {
    uint64_t address;
    uint32_t first_origin, end_origin; /* the functions that it serves */
    uint8_t bytes, opcode_at;
    uint16_t replacement; /* as disarming_of gives it */
    bool is_call;
};

struct site_range {
    uint32_t first, end;
};

static struct patcher_hooks hooks;

static struct patcher {
    struct module_code code; /* of the module that asked last */
    struct map ranges;       /* by the start of a part: first << 32 | end + 1 */
    struct buffer sites, origins;
    struct buffer expected; /* of uint64_t functions */
    uint64_t retirements;
    bool has_given_up;
} patcher;

void patcher_learn_hooks(struct patcher_hooks learnt)
{
    hooks = learnt;
}

void patcher_reset(void)
{
    patcher = (struct patcher){0};
}

static enum hook hook_at(uint64_t address)
{
    if (address == (uintptr_t)hooks.enter || address == (uintptr_t)hooks.unannounced_enter ||
        address == (uintptr_t)hooks.exit)
        return HOOK_TOLD_FUNCTION;
    if (address == (uintptr_t)hooks.bare_enter ||
        address == (uintptr_t)hooks.unannounced_bare_enter)
        return HOOK_BARE_ENTER;
    return address == (uintptr_t)hooks.bare_exit ? HOOK_BARE_EXIT : NO_HOOK;
}

/* The loader binds a PLT slot on its first call, which for an exit hook may be still to come. It
 * will find that hook where it found the one that is asking. */
static enum hook hook_bound_later(uint64_t pointer)
{
    struct span name = module_code_import(&patcher.code, pointer);
    if (span_equal(name, span_of_text("__cyg_profile_func_exit")))
        return HOOK_TOLD_FUNCTION;
    return span_equal(name, span_of_text("__return__")) ? HOOK_BARE_EXIT : NO_HOOK;
}

/* Modules other than the one that asks and the runtime's own may be unloaded at any moment. */
static struct span stub_text(uint64_t address)
{
    struct span text = module_code_text(&patcher.code, address);
    const struct module *runtime = text.bytes ? NULL : modules_find((uintptr_t)hooks.enter);
    if (runtime && address >= runtime->start && address < runtime->end && os_is_readable(address) &&
        os_is_readable(address + X86_LONGEST_BYTES))
        return (struct span){(const void *)address, X86_LONGEST_BYTES};
    return text;
}

static enum hook hook_reached_by(struct x86_effect branch)
{
    for (int i = 0; i < STUB_LIMIT; i++) {
        uint64_t target = branch.address;
        if (branch.reference == X86_POINTER) {
            if (module_code_data(&patcher.code, target).bytes < sizeof target || target % 8 ||
                !os_is_readable(target))
                return NO_HOOK;
            target = *(const volatile uint64_t *)target;
        } else if (branch.reference != X86_VALUE) {
            return NO_HOOK;
        }
        if (hook_at(target))
            return hook_at(target);
        if (branch.reference == X86_POINTER && module_code_text(&patcher.code, target).bytes &&
            hook_bound_later(branch.address))
            return hook_bound_later(branch.address);
        if (!module_code_stub(stub_text(target), target, &branch))
            break;
    }
    return NO_HOOK;
}

static uint32_t origin_count(void)
{
    return (uint32_t)(patcher.origins.bytes / sizeof(uint64_t));
}

static uint32_t site_count(void)
{
    return (uint32_t)(patcher.sites.bytes / sizeof(struct site));
}

/* One byte to write, or two, or 0 if the call has to stay. Where the flags matter it becomes a jump
 * over itself. */
static uint16_t disarming_of(const struct x86_instruction *instruction,
                             const struct flow_node *node, enum hook hook)
{
    uint8_t byte = x86_disarming_byte(instruction);
    if (!byte || !X86_BARE_HOOKS_KEEP_FLAGS || hook == HOOK_TOLD_FUNCTION ||
        node->effect.flow != X86_CALL)
        return byte;
    return x86_skipping_jump(instruction, node->address);
}

static size_t bytes_of(uint16_t disarming)
{
    return (size_t)(disarming != 0) + (disarming > UINT8_MAX);
}

/* `bare_function` is 0 until the function's __fentry__ has been seen. */
static void add_site(const struct flow_graph *graph, uint32_t index, enum hook hook,
                     uint64_t bare_function, struct buffer *unused)
{
    (void)unused;
    const struct flow_node *node = flow_graph_node(graph, index);
    struct x86_instruction instruction;
    x86_decode(module_code_text(graph->code, node->address), &instruction);
    struct site site = {.address = node->address,
                        .first_origin = origin_count(),
                        .bytes = node->bytes,
                        .opcode_at = instruction.opcode_at,
                        .is_call = node->effect.flow == X86_CALL};
    bool is_known = bare_function != 0;
    if (hook == HOOK_TOLD_FUNCTION)
        is_known =
            origins_find(graph, index, (enum x86_register)X86_FIRST_ARGUMENT, &patcher.origins);
    else if (is_known)
        buffer_put(&patcher.origins, &bare_function, sizeof bare_function);
    site.end_origin = origin_count();
    site.replacement =
        is_known && !patcher.origins.failed ? disarming_of(&instruction, node, hook) : 0;
    buffer_put(&patcher.sites, &site, sizeof site);
}

typedef void site_visitor(const struct flow_graph *graph, uint32_t index, enum hook hook,
                          uint64_t bare_function, struct buffer *out);

static void each_site(const struct flow_graph *graph, site_visitor *visit, struct buffer *out)
{
    struct map targets = {0}; /* the hook, plus 1 */
    uint64_t bare_function = 0;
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
                *known = hook_reached_by(*effect) + 1;
            enum hook hook = known ? (enum hook)(*known - 1) : NO_HOOK;
            /* Only a stub jumps to an entry hook, and it serves every function. */
            if (hook == HOOK_BARE_ENTER && effect->flow == X86_JUMP)
                continue;
            if (hook == HOOK_BARE_ENTER)
                bare_function = node->address + node->bytes - BARE_CALL_BYTES;
            if (hook != NO_HOOK)
                visit(graph, i, hook, bare_function, out);
        }
    }
    map_deinit(&targets);
}

static void remember(uint64_t start, struct site_range range)
{
    uint64_t *stored = map_at(&patcher.ranges, start);
    if (stored)
        *stored = (uint64_t)range.first << 32 | (range.end + 1);
}

/* A fragment does not say whose it is, so it is known only once its function has asked. */
static struct site_range sites_of(const struct code_part *part)
{
    uint64_t stored = map_get(&patcher.ranges, part->start);
    if (stored)
        return (struct site_range){(uint32_t)(stored >> 32), (uint32_t)stored - 1};
    struct site_range range = {site_count(), site_count()};
    if (part->is_fragment)
        return range;
    struct flow_graph graph;
    if (flow_graph_init(&graph, &patcher.code, part))
        each_site(&graph, add_site, NULL);
    range.end = site_count();
    remember(part->start, range);
    for (size_t i = 1; i < graph.part_count; i++)
        if (graph.parts[i].is_own)
            remember(graph.parts[i].code.start, range);
    flow_graph_deinit(&graph);
    return range;
}

/* The GOT is read each time, since a library that is loaded again is bound again. */
static uint32_t count_dropped(const struct site *site)
{
    uint32_t dropped = 0;
    for (uint32_t i = site->first_origin; i < site->end_origin; i++) {
        uint64_t function = ((const uint64_t *)patcher.origins.data)[i];
        if (function & ORIGIN_IN_GOT)
            function = *(const uint64_t *)(function & ~ORIGIN_IN_GOT);
        /* Without filters, only proving tiny drops a function, and that sets its policy. */
        if (modules_find(function))
            dropped += (settings_filter_functions() ? selection_decide(function)
                                                    : policy_of(function)) == POLICY_DROPPED;
    }
    return dropped;
}

static void give_up(unsigned targets, const char *reason)
{
    message_post(
        targets,
        "hook calls are not patched out (%s), so %s are filtered in the hook and still cost "
        "time",
        reason,
        settings_are_dormant() ? "the calls of the dormant process"
                               : "excluded and skipped functions");
    patcher.has_given_up = true;
}

bool patcher_write(uint64_t address, struct span code)
{
    int error = os_write_code(address, code);
    if (error && !patcher.has_given_up) {
        struct buffer reason = {0};
        give_up(TO_BOTH, text_append(&reason, "cannot write to the program's code: %s",
                                     os_error_text(error)));
        buffer_deinit(&reason);
    }
    return !error;
}

/* Code that differs from the file has been changed by someone else, such as a debugger. */
static bool is_untouched(uint64_t address, size_t bytes)
{
    return memcmp((const void *)address, module_code_text(&patcher.code, address).data, bytes) == 0;
}

static bool remove_site(const struct site *site)
{
    return !patcher.has_given_up && is_untouched(site->address, site->bytes) &&
           patcher_write(site->address + site->opcode_at,
                         (struct span){&site->replacement, bytes_of(site->replacement)});
}

static bool is_in_module(uint64_t address)
{
    return address >= patcher.code.module->start && address < patcher.code.module->end;
}

/* True if the call that returns to `asking` is gone. */
static bool remove_sites(struct site_range range, uint64_t asking)
{
    bool is_answered = false;
    for (uint32_t i = range.first; i < range.end; i++) {
        const struct site *site = (const struct site *)patcher.sites.data + i;
        uint64_t end = site->address + site->bytes;
        if (!is_in_module(site->address))
            continue;
        if (site->replacement && *(const volatile uint8_t *)(site->address + site->opcode_at) ==
                                     (uint8_t)site->replacement) {
            is_answered |= end == asking;
            continue;
        }
        uint32_t dropped = count_dropped(site);
        if (site->replacement && dropped == site->end_origin - site->first_origin &&
            remove_site(site))
            is_answered |= end == asking;
        else if (dropped && site->is_call)
            policy_set(end | POLICY_SITE_BIT, POLICY_DROPPED);
    }
    return is_answered;
}

static void notice_retired_modules(void)
{
    if (patcher.retirements == modules_retirements())
        return;
    map_deinit(&patcher.ranges);
    buffer_deinit(&patcher.sites);
    buffer_deinit(&patcher.origins);
    buffer_deinit(&patcher.expected);
    patcher = (struct patcher){.retirements = modules_retirements(),
                               .has_given_up = patcher.has_given_up};
}

static bool enter_module(struct module *module)
{
    if (module && patcher.code.module != module && !module_code_init(&patcher.code, module))
        patcher.code.module = NULL;
    return module && patcher.code.module == module;
}

void patcher_expect(uint64_t function)
{
    notice_retired_modules();
    if (!patcher.has_given_up)
        buffer_put(&patcher.expected, &function, sizeof function);
}

/* False if none was in this module. */
static bool analyse_expected(void)
{
    uint64_t *functions = (uint64_t *)patcher.expected.data;
    size_t count = patcher.expected.bytes / sizeof *functions;
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        struct code_part part;
        if (!is_in_module(functions[i]))
            functions[left++] = functions[i];
        else if (module_code_part(&patcher.code, functions[i], &part))
            sites_of(&part);
    }
    patcher.expected.bytes = left * sizeof *functions;
    return left < count;
}

/* The address may be that of another module's copy of the function. */
static bool serves(const struct site *site, struct span symbol)
{
    for (uint32_t i = site->first_origin; i < site->end_origin; i++) {
        uint64_t function = ((const uint64_t *)patcher.origins.data)[i];
        if (function & ORIGIN_IN_GOT && os_is_readable(function & ~ORIGIN_IN_GOT))
            function = *(const uint64_t *)(function & ~ORIGIN_IN_GOT);
        if (function_stands_for(naming_look_up(function).function.symbol, symbol))
            return true;
    }
    return false;
}

bool patcher_is_instrumented(struct module *module, uint64_t offset)
{
    notice_retired_modules();
    struct span image = module_image(module);
    struct code_part part;
    if (!image.bytes || !os_is_readable((uintptr_t)image.data + image.bytes - 1) ||
        !os_is_readable(module->start) || !enter_module(module) ||
        !module_code_part(&patcher.code, module->bias + offset, &part))
        return false;
    struct site_range range = sites_of(&part);
    for (uint32_t i = range.first; i < range.end; i++)
        if (serves((const struct site *)patcher.sites.data + i, part.symbol))
            return true;
    return false;
}

static bool remove_near(uint64_t site)
{
    struct code_part part;
    if (!enter_module(modules_find(site - 1)) || !module_code_part(&patcher.code, site - 1, &part))
        return false;
    struct site_range range = sites_of(&part);
    /* Newly dropped functions may be inlined in any that has been seen. */
    if (analyse_expected())
        range = (struct site_range){0, site_count()};
    return remove_sites(range, site);
}

static bool may_patch(void)
{
    notice_retired_modules();
    if (settings.patch == PATCH_OFF && !patcher.has_given_up)
        give_up(TO_TRACE, "TRACE_PATCH=0");
    return !patcher.has_given_up;
}

void patcher_remove_hooks_near(uint64_t site)
{
    if (!may_patch() || !remove_near(site))
        policy_set(site | POLICY_SITE_BIT, POLICY_DROPPED);
}

void patcher_remove_hooks_in(uint64_t function)
{
    if (may_patch())
        remove_near(function + 1);
}

static void list_site(const struct flow_graph *graph, uint32_t index, enum hook hook,
                      uint64_t bare_function, struct buffer *patches)
{
    (void)bare_function;
    const struct flow_node *node = flow_graph_node(graph, index);
    struct span text = module_code_text(graph->code, node->address);
    struct x86_instruction instruction;
    x86_decode(text, &instruction);
    uint16_t disarming = disarming_of(&instruction, node, hook);
    for (size_t i = 0; i < bytes_of(disarming) && is_untouched(node->address, node->bytes); i++) {
        size_t at = instruction.opcode_at + i;
        struct code_patch patch = {node->address + at, ((const uint8_t *)text.data)[at],
                                   (uint8_t)(disarming >> 8 * i)};
        buffer_put(patches, &patch, sizeof patch);
    }
}

void patcher_list_hooks_near(uint64_t site, struct buffer *patches)
{
    struct code_part part;
    if (!may_patch() || !enter_module(modules_find(site - 1)) ||
        !module_code_part(&patcher.code, site - 1, &part) || part.is_fragment)
        return;
    struct flow_graph graph;
    if (flow_graph_init(&graph, &patcher.code, &part))
        each_site(&graph, list_site, patches);
    flow_graph_deinit(&graph);
}
