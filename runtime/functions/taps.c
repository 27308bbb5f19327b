#include "runtime/functions/taps.h"

#include "core/base/arithmetic.h"
#include "core/base/path.h"
#include "runtime/functions/selection.h"
#include "runtime/functions/unpacking.h"
#include "runtime/platform/cpu.h"
#include "runtime/platform/text.h"
#include "runtime/state/heap.h"
#include "runtime/state/messages.h"
#include "runtime/state/settings.h"

enum { MOST_COMPLAINTS = 5 };

struct tap **taps_by_number;
struct os_range taps_needed_ranges[NEEDED_MODULES];

static struct {
    uint32_t count, completed, complaints;
    struct map numbers; /* by address */
} taps;

static struct tap *tap_at(uint64_t address)
{
    uint64_t number = map_get(&taps.numbers, address);
    return number && !taps_by_number[number]->module->is_retired ? taps_by_number[number] : NULL;
}

static void take_signature(struct tap *tap, const struct signature *signature)
{
    tap->signature = *signature;
    for (uint32_t i = 0; i < signature->count; i++) {
        const struct value_source *source = &signature->arguments[i];
        if (source->reading == READ_NOTHING)
            continue;
        uint32_t reach_bytes = source->reading != READ_NUMBER || source->loads
                                   ? OS_PAGE_BYTES
                                   : 8 * (uint32_t)less(source->place, PLACE_ON_STACK);
        tap->reach_bytes = reach_bytes > tap->reach_bytes ? reach_bytes : tap->reach_bytes;
        tap->texts += source->reading >= READ_C_STRING;
        tap->words++;
    }
}

/* To the hooks, the probes' tap is both malloc and a function of three numbers. */
static void create_list(void)
{
    static struct module everywhere;
    static struct tap of_probes;
    struct tap **list = os_map(MOST_TAPS * sizeof(void *));
    if (!list)
        return;
    everywhere.end = UINT64_MAX;
    of_probes = (struct tap){
        .module = &everywhere, .watched = watched_function_of(span_of_text("malloc")), .words = 1};
    const struct value_source number = {REGISTER_RAX, READ_NUMBER, .bytes = 4, .is_plain = true};
    take_signature(&of_probes, &(struct signature){3, {number, number, number}, .result = number});
    list[0] = &of_probes;
    __atomic_store_n(&taps_by_number, list, __ATOMIC_RELEASE);
}

static struct tap *add(struct module *module, uint64_t address)
{
    if (!taps_by_number)
        create_list();
    if (taps.count + 1 == MOST_TAPS && !taps.complaints++)
        message_post(TO_BOTH, "TRACE_VALUES names too many functions, so some have no values");
    struct tap *tap =
        taps_by_number && taps.count + 1 < MOST_TAPS ? heap_allocate(sizeof *tap) : NULL;
    uint64_t *number = tap ? map_at(&taps.numbers, address) : NULL;
    if (!number)
        return NULL;
    *tap = (struct tap){.address = address, .module = module, .words = 1};
    *number = ++taps.count;
    return taps_by_number[taps.count] = tap;
}

static bool is_named(const struct module *module, const char *const *starts)
{
    struct span base = path_base(buffer_span(&module->path));
    for (; *starts; starts++)
        if (span_equal_in_any_case(span_slice(base, 0, strlen(*starts)), span_of_text(*starts)))
            return true;
    return false;
}

#define IS_NAMED(module, ...) is_named(module, (const char *const[]){__VA_ARGS__, NULL})

/* The runtime adds hooks to the module that it lies in only if that is a static program. */
static bool is_static_program(const struct module *module)
{
    return module == modules_find((uintptr_t)is_static_program);
}

/* Any module may have an allocator. The operators of the C++ libraries only call malloc. Elsewhere
 * than in the system's libraries, a function called `read` may do anything. */
static bool is_watched_in(const struct module *module, const struct watched_function *function,
                          struct span symbol)
{
    if (!function || !(settings.watch & watched_bit(function)))
        return false;
    if (function->kind <= WATCHED_DELETE)
        return function->kind < WATCHED_NEW || !IS_NAMED(module, "libstdc++", "libc++");
    if (IS_NAMED(module, "libc.so", "libc-2", "libpthread") || is_static_program(module))
        return !span_ends_with(symbol, "_chk");
    if (watched_bit(function) == RECORDS_LOCKS)
        return IS_NAMED(module, "ntdll.dll");
    return IS_NAMED(module, "kernelbase.dll") ||
           (IS_NAMED(module, "ws2_32.dll") && watched_bit(function) == RECORDS_IO);
}

bool taps_need_module(const struct module *module)
{
    return IS_NAMED(module, "ntdll.dll", "kernelbase.dll");
}

static uint64_t address_of(const struct module *module, const struct symbol_table *symbols,
                           const char *name)
{
    for (size_t i = 0; name && i < symbols->count; i++)
        if (span_equal(symbol_table_item(symbols, i).symbol, span_of_text(name)))
            return module->bias + symbol_table_item(symbols, i).offset;
    return 0;
}

bool taps_watch_module(struct naming *naming, struct module *module)
{
    const struct symbol_table *symbols = settings.watch ? naming_symbols(naming, module) : NULL;
    uint32_t earlier = taps.count;
    if (taps_need_module(module))
        taps_needed_ranges[IS_NAMED(module, "ntdll.dll")] =
            (struct os_range){module->start, module->end};
    for (size_t i = 0; symbols && i < symbols->count; i++) {
        struct symbol symbol = symbol_table_item(symbols, i);
        const struct watched_function *function =
            symbol.is_import || symbol.unit.bytes ? NULL : watched_function_of(symbol.symbol);
        uint64_t address = module->bias + symbol.offset;
        struct tap *tap = is_watched_in(module, function, symbol.symbol) && !tap_at(address)
                              ? add(module, address)
                              : NULL;
        if (!tap)
            continue;
        tap->watched = function;
        tap->named = (struct named_function){module, symbol, 0, false};
        tap->attempt = address_of(module, symbols, function->attempt);
        tap->is_complete = true;
        tap->is_in_program = is_static_program(module);
    }
    return taps.count != earlier;
}

bool taps_are_asked_for(struct naming *naming, uint64_t address)
{
    struct value_rule *rules = (struct value_rule *)(void *)settings.value_rules.data;
    struct named_function named = naming_look_up(naming, address);
    for (size_t i = 0; i < settings.value_rules.bytes / sizeof *rules; i++)
        if (selection_matches(&rules[i].patterns, &named))
            return true;
    return false;
}

uint32_t taps_choose(struct naming *naming, struct module *module, uint64_t address,
                     bool takes_values)
{
    struct value_rule *rules = (struct value_rule *)(void *)settings.value_rules.data;
    size_t count =
        takes_values && !tap_at(address) ? settings.value_rules.bytes / sizeof *rules : 0;
    struct named_function named =
        count ? naming_look_up(naming, address) : (struct named_function){0};
    struct tap *tap = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!selection_matches(&rules[i].patterns, &named) ||
            (!tap && !(tap = add(module, address))))
            continue;
        tap->named = named;
        tap->wish = rules[i].wish.bytes ? buffer_span(&rules[i].wish) : tap->wish;
    }
    return tap_at(address) ? (uint32_t)map_get(&taps.numbers, address) : 0;
}

static void complain(const struct tap *tap, const char *problem, struct span subject)
{
    struct buffer name = {0};
    naming_put_name(&tap->named, &name);
    if (++taps.complaints <= MOST_COMPLAINTS)
        message_post(TO_BOTH, "%s: %s %s%.*s%s",
                     tap->watched ? "TRACE_WATCH (--watch)" : "TRACE_VALUES (--values)",
                     text_of(&name), problem, (int)subject.bytes, (const char *)subject.data,
                     taps.complaints == MOST_COMPLAINTS ? "; further such warnings are left out"
                                                        : "");
    buffer_deinit(&name);
}

void taps_note_miss(uint64_t address, bool is_of_result)
{
    struct tap *tap = tap_at(address);
    if (tap && is_of_result)
        tap->lacks_result = true;
    else if (tap)
        complain(tap, "has no room for a hook, so its calls are missed", span_of_text(""));
}

static void complete(struct tap *tap, const struct signature *signature)
{
    take_signature(tap, signature);
    tap->is_complete = true;
    if (tap->lacks_result && signature->result.reading != READ_NOTHING)
        complain(tap, "has no room for a hook at its end, so its results are unknown",
                 span_of_text(""));
    if (signature->unknown_item.bytes)
        complain(tap, "has no parameter or member ", signature->unknown_item);
    if (signature->is_cut)
        complain(tap, "has over 16 parameters, and the rest are left out", span_of_text(""));
}

static void complete_by_prototype(struct tap *tap, struct span prototype, struct span wish)
{
    struct signature signature = {0};
    bool is_windows = pe_of(module_names(tap->module), false).image.bytes;
    signature_of_prototype(&signature, prototype, wish, is_windows);
    complete(tap, &signature);
}

/* The search's context maps each offset plus 1 to a chain of taps, since several modules may call
 * one function. */
static bool wants(void *wanted, uint64_t offset, struct span *wish, struct span *symbol)
{
    const struct tap *tap = (const struct tap *)map_get(wanted, offset + 1);
    if (!tap || tap->is_complete)
        return false;
    *wish = tap->wish;
    *symbol = tap->named.function.symbol;
    return true;
}

static void take(void *wanted, uint64_t offset, struct signature *signature)
{
    const struct tap *first = (const struct tap *)map_get(wanted, offset + 1);
    for (struct tap *tap = (struct tap *)first; tap; tap = tap->next_alike)
        if (span_equal(tap->wish, first->wish))
            complete(tap, signature);
}

/* Where the code of a tap's function lies in the module that defines it. */
static bool find_code(const struct tap *tap, uint64_t *offset)
{
    *offset = tap->named.function.offset;
    return !tap->named.is_library_call || elf_find_sole_export(module_names(tap->named.module),
                                                               tap->named.function.symbol, offset);
}

/* Completes the new taps whose functions lie in a module, in one pass over its debug
 * information. */
static void complete_from(struct module *module)
{
    struct map wanted = {0};
    for (uint32_t i = taps.completed + 1; i <= taps.count; i++) {
        struct tap *tap = taps_by_number[i];
        uint64_t offset;
        uint64_t *entry =
            tap->named.module == module && !tap->is_complete && find_code(tap, &offset)
                ? map_at(&wanted, offset + 1)
                : NULL;
        if (entry) {
            tap->next_alike = (struct tap *)*entry;
            *entry = (uintptr_t)tap;
        }
    }
    struct signature_search search = {wants, take, &wanted};
    struct span image = wanted.count ? module_image(module) : (struct span){0};
    signatures_from_dwarf(image, buffer_span(&module->path), &NAMING_MAPPER, unpack_section,
                          &search);
    struct span pdb =
        module_file_map_pdb(image, buffer_span(&module->path), &NAMING_MAPPER, &(bool){false});
    if (pdb.bytes) {
        signatures_from_pdb(pdb, &search);
        os_unmap_file(pdb);
    }
    map_deinit(&wanted);
}

/* Each function is named at once, so that its record is in the trace before a crash. */
void taps_complete(struct naming *naming)
{
    if (taps.completed == taps.count)
        return;
    cpu_guard_vector_registers();
    for (uint32_t i = taps.completed + 1; i <= taps.count; i++) {
        struct tap *tap = taps_by_number[i];
        struct span known = library_prototype(tap->named.function.symbol);
        if (wish_is_prototype(tap->wish))
            complete_by_prototype(tap, tap->wish, (struct span){0});
        else if (known.bytes && !tap->watched && tap->named.is_library_call)
            complete_by_prototype(tap, known, tap->wish);
    }
    for (struct module *module = modules_first(); module; module = module->next)
        complete_from(module);
    const struct tap *untyped = NULL;
    size_t untyped_count = 0;
    while (taps.completed < taps.count) {
        struct tap *tap = taps_by_number[++taps.completed];
        if (!tap->is_complete && !untyped_count++)
            untyped = tap;
        if (!tap->watched)
            naming_set_parameters(naming, tap->address, buffer_span(&tap->signature.parameters));
    }
    if (!untyped)
        return;
    struct buffer text = {0};
    if (untyped_count > 1)
        text_append(&text, "and %zu more ", untyped_count - 1);
    text_append(&text,
                "%s no debug information that the runtime can read, so only call sites are "
                "recorded; build with -g, or give a prototype, as in ",
                untyped_count > 1 ? "have" : "has");
    complain(untyped, text_of(&text), span_of_text("'NAME@int(const char *path, size_t size)'"));
    buffer_deinit(&text);
}

void taps_announce(struct naming *naming)
{
    for (uint32_t i = 1; i <= taps.completed; i++) {
        const struct tap *tap = taps_by_number[i];
        if (!tap->watched && !tap->module->is_retired)
            naming_set_parameters(naming, tap->address, buffer_span(&tap->signature.parameters));
    }
}

bool taps_have_values(struct naming *naming, uint64_t address)
{
    if (!settings.value_rules.bytes)
        return false;
    struct named_function named = naming_look_up(naming, address);
    const struct tap *tap = tap_at(address);
    tap = tap || !named.module ? tap : tap_at(named.module->bias + named.function.offset);
    return tap && !tap->watched;
}

bool taps_is_helper(const struct named_function *named, bool for_locks)
{
    struct buffer name = {0};
    naming_put_name(named, &name);
    bool is_helper = !named->flags && is_watch_helper(named->function.symbol, buffer_span(&name),
                                                      named->is_library_call, for_locks);
    buffer_deinit(&name);
    return is_helper;
}
