#include "tools/analysis/recover/live_functions.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/path.h"
#include "core/format/slot.h"
#include "core/objects/module_file.h"
#include "core/objects/resolver.h"
#include "tools/analysis/base/recorded_path.h"
#include "tools/analysis/base/regular_file.h"
#include "tools/analysis/recover/live_texts.h"
#include "tools/platform/clock.h"

/* A hook that the compiler gives no function address stores its own return address, which lies a
 * few instructions into the function. */
enum { FARTHEST_HOOK_BYTES = 64 };

struct loaded_module {
    uint64_t start, end, bias;
    struct module_record record;
    bool was_opened;
    struct span image;
    struct symbol_table symbols;
    bool names_all; /* its symbols include the static functions */
};

struct place {
    uint64_t module, offset;
};

static struct loaded_module *module_at(const struct live_functions *functions, size_t index)
{
    return (struct loaded_module *)(void *)functions->modules.data + index;
}

static size_t module_count(const struct live_functions *functions)
{
    return functions->modules.bytes / sizeof(struct loaded_module);
}

static bool add_module(struct live_functions *functions, const struct live_file *live,
                       uint64_t offset)
{
    struct live_module module;
    char path[PATH_MAX];
    if (!live_file_read(live, offset, &module, sizeof module))
        return false;
    if (module.retired)
        return true;
    if (module.path_bytes > sizeof path || module.build_id_bytes > LIVE_BUILD_ID_BYTES ||
        !live_file_read(live, offset + offsetof(struct live_module, path), path, module.path_bytes))
        return false;

    struct keyed_table *records = &functions->catalog->modules;
    if (!keyed_table_find(records, KEY_OF_ID(module.id))) {
        struct module_record record = {module.id, .path = {path, module.path_bytes},
                                       .build_id = {module.build_id, module.build_id_bytes}};
        enum decoder_status status = catalog_add(functions->catalog, CHUNK_MODULES, &record);
        functions->out_of_memory |= status == DECODER_NO_MEMORY;
        if (status != DECODER_OK)
            return false;
    }
    const struct module_record *record = keyed_table_find(records, KEY_OF_ID(module.id));
    struct loaded_module loaded = {module.start, module.end, module.bias, .record = *record};
    buffer_put(&functions->modules, &loaded, sizeof loaded);
    return true;
}

/* Returns where a function's id is kept, or NULL without memory. The id is 0 if the function has
 * none yet. */
static uint32_t *id_of(struct live_functions *functions, const struct function_record *record)
{
    struct place place = {record->module, record->offset};
    uint32_t *id =
        record->flags & FUNCTION_ZONE
            ? keyed_table_put(&functions->id_of_zone_name, record->symbol)
            : keyed_table_put(&functions->id_of_place, (struct span){&place, sizeof place});
    functions->out_of_memory |= !id;
    return id;
}

static bool read_texts(struct live_functions *functions)
{
    enum decoder_status status =
        live_texts_read(functions->live, functions->catalog, &functions->zones, &functions->fused);
    functions->out_of_memory |= status == DECODER_NO_MEMORY;
    return status == DECODER_OK;
}

static bool note_function(struct live_functions *functions, const struct function_record *record)
{
    uint32_t *id = id_of(functions, record);
    if (id)
        *id = (uint32_t)record->id;
    if (record->id > functions->last_id)
        functions->last_id = record->id;
    return id != NULL;
}

bool live_functions_init(struct live_functions *functions, const struct live_file *live,
                         struct catalog *catalog, const struct path_tree *tree)
{
    *functions = (struct live_functions){
        .catalog = catalog,
        .live = live,
        .zones = KEYED_TABLE_OF(struct function_record),
        .fused = KEYED_TABLE_OF(struct fused_calls),
        .id_of_place = KEYED_TABLE_OF(uint32_t),
        .suspect_addresses = KEYED_TABLE_OF(uint64_t),
        .id_of_zone_name = KEYED_TABLE_OF(uint32_t),
    };
    for (uint32_t i = 1; i < tree->count; i++)
        if (!path_node_labels(&tree->nodes[i]) && tree->nodes[i].frame / 2 > functions->last_id)
            functions->last_id = tree->nodes[i].frame / 2;
    for (size_t i = 0; i < catalog->functions.count; i++) {
        const struct function_record *record = keyed_table_item(&catalog->functions, i);
        note_function(functions, record);
        functions->has_code_outside_modules |= !record->module && !record->flags;
    }

    struct buffer offsets = {0};
    bool is_sound = live_file_list(live, live->header.first_module, 0,
                                   offsetof(struct live_module, next), &offsets);
    for (struct cursor list = cursor_over(buffer_span(&offsets)); list.left;)
        is_sound &= add_module(functions, live, cursor_fixed(&list, sizeof(uint64_t)));
    functions->out_of_memory |= offsets.failed || functions->modules.failed;
    buffer_deinit(&offsets);
    return read_texts(functions) && is_sound;
}

void live_functions_deinit(struct live_functions *functions)
{
    for (size_t i = 0; i < module_count(functions); i++) {
        struct loaded_module *module = module_at(functions, i);
        symbol_table_deinit(&module->symbols);
        regular_file_unmap(module->image);
    }
    buffer_deinit(&functions->modules);
    keyed_table_deinit(&functions->zones);
    keyed_table_deinit(&functions->fused);
    keyed_table_deinit(&functions->suspect_addresses);
    keyed_table_deinit(&functions->id_of_place);
    keyed_table_deinit(&functions->id_of_zone_name);
}

/* Without a build id, only a file that is older than the process can be the one that it ran. */
static bool is_same_build(const struct live_functions *functions,
                          const struct loaded_module *module, const struct stat *status)
{
    __int128_t changed_ns = (__int128_t)status->st_ctim.tv_sec * NS_PER_S + status->st_ctim.tv_nsec;
    return module_file_has_build_id(module->image, module->record.build_id) &&
           (module->record.build_id.bytes || changed_ns < functions->catalog->first_clock.wall_ns);
}

static struct span map_pdb(const char *path)
{
    char turned[PATH_MAX];
    snprintf(turned, sizeof turned, "%s", path);
    path_turn_slashes(turned, strlen(turned));
    int descriptor = regular_file_open(recorded_path_here(turned));
    if (descriptor < 0)
        return (struct span){0};
    struct span image = regular_file_map(descriptor);
    close(descriptor);
    return image;
}

static bool read_module(struct live_functions *functions, struct loaded_module *module,
                        const char *path)
{
    static const struct file_mapper mapper = {map_pdb, regular_file_unmap};
    int descriptor = regular_file_open(path);
    if (descriptor < 0)
        return false;
    module->image = regular_file_map(descriptor);
    struct stat status;
    bool is_same = module->image.data && fstat(descriptor, &status) == 0 &&
                   is_same_build(functions, module, &status);
    close(descriptor);
    if (is_same) {
        functions->out_of_memory |=
            !module_file_read_symbols(&module->symbols, module->image, span_of_text(path), &mapper);
        /* A PDB may have the symbols of only some object files. */
        bool is_elf = *(const char *)module->image.data == '\x7f';
        for (size_t i = 0; is_elf && i < module->symbols.count && !module->names_all; i++)
            module->names_all = symbol_table_item(&module->symbols, i).unit.bytes > 0;
    } else {
        regular_file_unmap(module->image);
        module->image = (struct span){0};
    }
    return is_same;
}

/* A trace that has moved to another machine may have its modules beside it. */
static struct loaded_module *opened(struct live_functions *functions, struct loaded_module *module)
{
    if (module->was_opened)
        return module;
    module->was_opened = true;
    if (read_module(functions, module, recorded_path_here(module->record.path.data)) ||
        !functions->trace_path || !module->record.build_id.bytes)
        return module;
    struct span trace = span_of_text(functions->trace_path);
    char beside[PATH_MAX];
    snprintf(beside, sizeof beside, "%.*s%s", (int)(trace.bytes - path_last_part(trace).bytes),
             functions->trace_path, (const char *)path_last_part(module->record.path).data);
    read_module(functions, module, beside);
    return module;
}

static bool next_module(void *context, struct resolver_module *listed)
{
    const struct live_functions *functions = context;
    struct loaded_module *module = listed->handle;
    size_t index = module ? (size_t)(module - module_at(functions, 0)) + 1 : 0;
    if (index == module_count(functions))
        return false;
    module = module_at(functions, index);
    *listed = (struct resolver_module){module, module->record.id, module->start, module->end,
                                       module->bias};
    return true;
}

static struct span image_of(void *context, void *module)
{
    return opened(context, module)->image;
}

static const struct symbol_table *symbols_of(void *context, void *module)
{
    return &opened(context, module)->symbols;
}

/* A running process may have named the zone since the list was read. */
static struct function_record describe_zone(struct live_functions *functions, uint64_t id)
{
    if (!keyed_table_find(&functions->zones, KEY_OF_ID(id)) && id <= LIMIT_ID)
        read_texts(functions);
    const struct function_record *zone = keyed_table_find(&functions->zones, KEY_OF_ID(id));
    return zone ? *zone
                : (struct function_record){.flags = FUNCTION_ZONE,
                                           .symbol = span_of_text("(unknown zone)")};
}

bool live_functions_find_fused(void *context, uint32_t id, struct fused_calls *calls)
{
    struct live_functions *functions = context;
    if (!keyed_table_find(&functions->fused, KEY_OF_ID(id)))
        read_texts(functions);
    const struct fused_calls *found = keyed_table_find(&functions->fused, KEY_OF_ID(id));
    if (found)
        *calls = *found;
    return found != NULL;
}

/* An address is suspect if no hook would have stored it, which may mean that its slot is damaged.
 */
static struct function_record describe(struct live_functions *functions, uint64_t address,
                                       struct buffer *aliases, bool *is_suspect)
{
    if (slot_is_zone(address)) {
        struct function_record zone = describe_zone(functions, address & ~SLOT_ZONE_BIT);
        *is_suspect = !keyed_table_find(&functions->zones, KEY_OF_ID(address & ~SLOT_ZONE_BIT));
        return zone;
    }
    struct resolver resolver = {next_module, image_of, symbols_of, functions, NULL};
    struct resolved_function found = resolver_find(&resolver, address, aliases);
    const struct loaded_module *module = found.module;
    if (found.is_known)
        *is_suspect = found.bytes_from_start > FARTHEST_HOOK_BYTES;
    else
        *is_suspect = module ? module->names_all : !functions->has_code_outside_modules;
    return (struct function_record){.module = module ? module->record.id : 0,
                                    .offset = found.function.offset,
                                    .flags = found.is_library_call ? FUNCTION_LIBRARY : 0,
                                    .symbol = found.function.symbol,
                                    .unit = found.function.unit,
                                    .aliases = buffer_span(aliases)};
}

void live_functions_count_use(struct live_functions *functions, uint64_t address)
{
    uint64_t *uses = keyed_table_find(&functions->suspect_addresses, KEY_OF_ID(address));
    if (uses)
        ++*uses;
}

bool live_functions_suspect_damage(const struct live_functions *functions)
{
    for (size_t i = 0; i < functions->suspect_addresses.count; i++)
        if (*(const uint64_t *)keyed_table_item(&functions->suspect_addresses, i) == 1)
            return true;
    return false;
}

uint32_t live_functions_resolve(void *context, uint64_t address)
{
    struct live_functions *functions = context;
    struct buffer aliases = {0};
    bool is_suspect;
    struct function_record record = describe(functions, address, &aliases, &is_suspect);
    const uint32_t *known = id_of(functions, &record);
    record.id = known ? *known : 0;
    /* An address is not suspect if the trace already has a nameless function there. */
    bool is_vouched_for = record.id && !record.symbol.bytes;
    if (!is_vouched_for && is_suspect)
        functions->out_of_memory |=
            !keyed_table_put(&functions->suspect_addresses, KEY_OF_ID(address));
    if (record.id == 0) {
        record.id = functions->last_id + 1;
        enum decoder_status status = catalog_add(functions->catalog, CHUNK_FUNCTIONS, &record);
        functions->out_of_memory |= status == DECODER_NO_MEMORY || aliases.failed;
        if (status != DECODER_OK || !note_function(functions, &record))
            record.id = 0;
    }
    buffer_deinit(&aliases);
    return (uint32_t)record.id;
}
