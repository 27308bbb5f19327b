#include "runtime/functions/naming.h"

#include "core/base/path.h"
#include "core/format/records.h"
#include "core/format/slot.h"
#include "core/names/function_name.h"
#include "core/objects/dwarf_files.h"
#include "core/objects/module_file.h"
#include "core/objects/resolver.h"
#include "runtime/functions/selection.h"
#include "runtime/platform/text.h"
#include "runtime/state/heap.h"
#include "runtime/state/settings.h"
#include "runtime/state/texts.h"

enum { FLAGS_SHIFT = 32 };

struct known_module {
    struct symbol_table symbols;
    struct map ids; /* maps a function's offset + 1 to its id, and above that its flags */
    bool is_announced;
};

struct place {
    struct module *module;
    uint64_t offset;
};

static struct span map_file(const char *path)
{
    struct os_file_info info;
    return os_map_for_reading(path, &info);
}

const struct file_mapper NAMING_MAPPER = {map_file, os_unmap_file};

/* The patterns of values may name the static functions of a stripped module that gets hooks. Its
 * debug file stays mapped, since the symbols point into it. */
static struct span file_of_names(struct module *module)
{
    struct span own = module_names(module), separate = {0};
    struct elf_section symbols;
    if (settings.value_rules.bytes && !elf_find_section(own, ".symtab", &symbols) &&
        (module_is_program(module) || selection_has_module(module)))
        separate = dwarf_files_map_separate(module_image(module), buffer_span(&module->path),
                                            &NAMING_MAPPER, NULL);
    if (elf_find_section(separate, ".symtab", &symbols))
        return separate;
    os_unmap_file(separate);
    return own;
}

static struct known_module *names_of(struct naming *naming, struct module *module)
{
    uint64_t *value = map_at(&naming->modules, (module ? module->id : 0) + 1);
    if (!value || *value)
        return value ? (struct known_module *)*value : NULL;
    struct known_module *names = heap_allocate(sizeof *names);
    if (!names || (module && !module_file_read_symbols(&names->symbols, file_of_names(module),
                                                       buffer_span(&module->path), &NAMING_MAPPER)))
        return NULL;
    *value = (uintptr_t)names;
    return names;
}

static bool next_module(void *unused, struct resolver_module *listed)
{
    (void)unused;
    struct module *module = listed->handle;
    for (module = module ? module->next : modules_first(); module && module->is_retired;)
        module = module->next;
    if (module)
        *listed =
            (struct resolver_module){module, module->id, module->start, module->end, module->bias};
    return module != NULL;
}

static struct span image_of(void *unused, void *module)
{
    (void)unused;
    return module_names(module);
}

static const struct symbol_table *symbols_of(void *naming, void *module)
{
    return naming_symbols(naming, module);
}

static uint64_t bound_to(uint64_t import)
{
    return os_is_readable(import) ? *(const volatile uint64_t *)import : 0;
}

static struct resolver own_process(struct naming *naming)
{
    return (struct resolver){next_module, image_of, symbols_of, naming, bound_to};
}

static struct named_function named_as(struct resolved_function found)
{
    return (struct named_function){found.module, found.function,
                                   .is_library_call = found.is_library_call};
}

/* A zone's address is the id of its name. No name has the id 0, so that id stands for the overflow
 * row. */
static struct named_function look_up_zone(uint64_t address)
{
    const struct text *text = texts_at(TEXT_ZONE, address & ~SLOT_ZONE_BIT);
    return (struct named_function){
        .function = {.offset = address,
                     .symbol = text ? (struct span){text->data, text->bytes}
                                    : span_of_text(OVERFLOW_NAME)},
        .flags = text ? text->function_flags : FUNCTION_ZONE | FUNCTION_OVERFLOW};
}

static struct named_function look_up_address(struct naming *naming, uint64_t address,
                                             struct buffer *aliases)
{
    struct resolver resolver = own_process(naming);
    return slot_is_zone(address) ? look_up_zone(address)
                                 : named_as(resolver_find(&resolver, address, aliases));
}

struct named_function naming_look_up(struct naming *naming, uint64_t address)
{
    return look_up_address(naming, address, NULL);
}

void naming_put_name(const struct named_function *named, struct buffer *out)
{
    struct span symbol = named->function.symbol;
    if (named->flags) {
        buffer_put(out, symbol.data, symbol.bytes);
    } else if (symbol.bytes) {
        function_name(symbol, out);
    } else {
        struct span base =
            named->module ? path_base(buffer_span(&named->module->path)) : span_of_text("");
        text_append(out, "%.*s+0x%zx", (int)base.bytes, (const char *)base.data,
                    named->function.offset);
    }
}

void naming_announce(struct naming *naming, const struct module *module)
{
    record_write(&naming->module_records, CHUNK_MODULES,
                 &(struct module_record){module->id, module->wanted_functions,
                                         module->hooked_functions, buffer_span(&module->path),
                                         buffer_span(&module->build_id)});
}

static uint32_t identify(struct naming *naming, uint64_t address, uint64_t flags,
                         const struct span *parameters)
{
    uint64_t added_bits = flags << FLAGS_SHIFT;
    naming->aliases.bytes = 0;
    struct named_function named = look_up_address(naming, address, &naming->aliases);
    struct module *module = named.module;
    struct known_module *names = names_of(naming, module);
    uint64_t *value = names ? map_at(&names->ids, named.function.offset + 1) : NULL;
    if (!value || (!*value && naming->last_id == LIMIT_ID))
        return 0;
    if (*value && (*value & added_bits) == added_bits && !parameters)
        return (uint32_t)*value;
    if (!*value)
        buffer_put(&naming->places, &(struct place){module, named.function.offset},
                   sizeof(struct place));
    if (naming->places.failed)
        return 0;
    *value = (*value ? *value : ++naming->last_id) | added_bits;

    if (module && !names->is_announced)
        naming_announce(naming, module);
    names->is_announced = true;
    record_write(&naming->function_records, CHUNK_FUNCTIONS,
                 &(struct function_record){
                     .id = (uint32_t)*value,
                     .module = module ? module->id : 0,
                     .offset = named.function.offset,
                     .flags = named.flags | *value >> FLAGS_SHIFT |
                              (named.is_library_call ? FUNCTION_LIBRARY : 0),
                     .symbol = named.function.symbol,
                     .unit = named.function.unit,
                     .aliases = buffer_span(&naming->aliases),
                     .parameters = parameters ? *parameters : (struct span){0},
                 });
    return (uint32_t)*value;
}

uint32_t naming_resolve(void *naming, uint64_t address)
{
    return identify(naming, address, 0, NULL);
}

uint32_t naming_overflow_id(struct naming *naming)
{
    return identify(naming, SLOT_ZONE_BIT, 0, NULL);
}

uint32_t naming_last_id(const struct naming *naming)
{
    return naming->last_id;
}

struct named_function naming_function(struct naming *naming, uint32_t id, struct buffer *aliases)
{
    const struct place *place = (const struct place *)naming->places.data + id - 1;
    struct resolver resolver = own_process(naming);
    return slot_is_zone(place->offset)
               ? look_up_zone(place->offset)
               : named_as(resolver_find_in(&resolver, place->module, place->offset, aliases));
}

const struct symbol_table *naming_symbols(struct naming *naming, struct module *module)
{
    const struct known_module *names = names_of(naming, module);
    return names ? &names->symbols : NULL;
}

void naming_mark(struct naming *naming, uint64_t address, uint64_t flags)
{
    identify(naming, address, flags, NULL);
}

void naming_mark_refused(struct naming *naming, uint64_t address, enum refusal refusal)
{
    identify(naming, address, (uint64_t)refusal << FUNCTION_REFUSAL_SHIFT, NULL);
}

void naming_set_parameters(struct naming *naming, uint64_t address, struct span parameters)
{
    identify(naming, address, 0, &parameters);
}

bool naming_is_skipped(struct naming *naming, const struct named_function *named)
{
    const struct known_module *names = names_of(naming, named->module);
    return names &&
           (map_get(&names->ids, named->function.offset + 1) >> FLAGS_SHIFT & FUNCTION_SKIPPED);
}
