#include "tools/analysis/merge/identity.h"

#include <string.h>

#include "core/format/refusals.h"
#include "tools/analysis/base/growth.h"

enum key_kind {
    MODULE_BY_PATH_AND_BUILD,
    MODULE_BY_BUILD,
    FUNCTION_BY_PLACE,
    FUNCTION_BY_NAME,
    FUNCTION_IN_MODULE,
    FUNCTION_BY_DECLARATION,
    FUNCTION_WITHOUT_MODULE,
    ZONE_BY_NAME,
    LABELS_BY_PAIRS,
};

struct key {
    enum key_kind kind;
    uint64_t numbers[3];
    struct span texts[3];
};

/* What is known under a key. It is all zero for a new key. */
struct known {
    bool is_set;
    uint32_t index;
};

void identities_init(struct identities *identities, struct profile *profile)
{
    *identities = (struct identities){
        .profile = profile,
        .known = KEYED_TABLE_OF(struct known),
    };
}

void identities_deinit(struct identities *identities)
{
    keyed_table_deinit(&identities->known);
    buffer_deinit(&identities->key);
}

static struct span encode_key(struct identities *identities, const struct key *key)
{
    identities->key.bytes = 0;
    buffer_put_varint(&identities->key, key->kind);
    for (size_t i = 0; i < 3; i++) {
        buffer_put_varint(&identities->key, key->numbers[i]);
        buffer_put_string(&identities->key, key->texts[i]);
    }
    return buffer_span(&identities->key);
}

static uint32_t recall(struct identities *identities, struct key key)
{
    const struct known *known = keyed_table_find(&identities->known, encode_key(identities, &key));
    return known ? known->index : PROFILE_NONE;
}

/* Remembers an index under a key, unless the key has one already. Returns false without memory. */
static bool remember(struct identities *identities, struct key key, uint32_t index)
{
    struct span encoded = encode_key(identities, &key);
    struct known *known =
        identities->key.failed ? NULL : keyed_table_put(&identities->known, encoded);
    if (known && !known->is_set)
        *known = (struct known){true, index};
    return known != NULL;
}

static bool map_id(struct keyed_table *table, uint64_t id, uint32_t index)
{
    uint32_t *item = keyed_table_put(table, KEY_OF_ID(id));
    if (item)
        *item = index;
    return item != NULL;
}

/* One build is one module wherever it is installed. But two copies of it in one process stay two
 * modules. `in_trace` is the set of the modules that the trace has had so far. */
static bool add_module(struct identities *identities, const struct module_record *record,
                       struct keyed_table *module_of_id, struct keyed_table *in_trace)
{
    struct profile *profile = identities->profile;
    struct key exact = {MODULE_BY_PATH_AND_BUILD, .texts = {record->path, record->build_id}};
    struct key build = {MODULE_BY_BUILD, .texts = {record->build_id}};
    uint32_t index = recall(identities, exact);
    if (index == PROFILE_NONE && record->build_id.bytes) {
        index = recall(identities, build);
        if (keyed_table_find(in_trace, KEY_OF_ID(index)))
            index = PROFILE_NONE;
    }
    if (index == PROFILE_NONE) {
        struct profile_module *modules =
            with_room_for_one(profile->modules, profile->module_count, sizeof *modules);
        if (!modules)
            return false;
        profile->modules = modules;
        index = (uint32_t)profile->module_count++;
        modules[index] = (struct profile_module){record->path.data, record->build_id,
                                                 .first_process = profile->process_count};
    }
    struct profile_module *module = &profile->modules[index];
    if (!module->wanted_functions && record->functions)
        *module = (struct profile_module){module->path, module->build_id, record->functions,
                                          record->hooked, profile->process_count};
    return remember(identities, exact, index) && remember(identities, build, index) &&
           keyed_table_put(in_trace, KEY_OF_ID(index)) && map_id(module_of_id, record->id, index);
}

/* Adds the function to the profile if `index` is PROFILE_NONE. Returns its index, or PROFILE_NONE
 * without memory. */
static uint32_t list_function(struct profile *profile, uint32_t index, uint32_t module,
                              const struct function_record *record)
{
    if (index == PROFILE_NONE) {
        struct profile_function *functions =
            with_room_for_one(profile->functions, profile->function_count, sizeof *functions);
        if (!functions)
            return PROFILE_NONE;
        profile->functions = functions;
        index = (uint32_t)profile->function_count++;
        functions[index] =
            (struct profile_function){.symbol = "", .module = module, .offset = record->offset};
    }
    /* A stripped copy has the same build id as one with names, so a later trace may supply the
     * name. */
    struct profile_function *function = &profile->functions[index];
    if (!function->symbol[0]) {
        function->symbol = record->symbol.data;
        function->unit = record->unit.data;
        function->aliases =
            arena_split_joined(profile->arena, record->aliases, &function->alias_count);
    }
    if (record->parameters.bytes)
        function->parameters = record->parameters;
    if (refusal_in(record->flags))
        function->flags %= 1u << FUNCTION_REFUSAL_SHIFT;
    function->flags |= (uint32_t)record->flags;
    return function->aliases ? index : PROFILE_NONE;
}

static struct key function_in_module(uint32_t module, uint32_t function)
{
    return (struct key){FUNCTION_IN_MODULE, .numbers = {module, function}};
}

/* Within one build of a module, the offset identifies a function. If the module has no build id,
 * the symbol must match too. Across builds of one file the name identifies it, but two functions of
 * one build never become one. */
static uint32_t add_module_function(struct identities *identities, uint32_t module,
                                    const struct function_record *record)
{
    const struct profile_module *file = &identities->profile->modules[module];
    struct key place = {FUNCTION_BY_PLACE, .numbers = {module, record->offset},
                        .texts = {file->build_id.bytes ? (struct span){0} : record->symbol}};
    struct key name = {FUNCTION_BY_NAME,
                       .texts = {span_of_text(file->path), record->symbol, record->unit}};
    uint32_t index = recall(identities, place);
    if (index == PROFILE_NONE && record->symbol.bytes) {
        index = recall(identities, name);
        if (recall(identities, function_in_module(module, index)) != PROFILE_NONE)
            index = PROFILE_NONE;
    }
    index = list_function(identities->profile, index, module, record);
    bool listed = index != PROFILE_NONE && remember(identities, place, index) &&
                  remember(identities, name, index) &&
                  remember(identities, function_in_module(module, index), index);
    return listed ? index : PROFILE_NONE;
}

static uint32_t add_under_key(struct identities *identities, struct key key,
                              const struct function_record *record)
{
    uint32_t index =
        list_function(identities->profile, recall(identities, key), PROFILE_NONE, record);
    return index != PROFILE_NONE && remember(identities, key, index) ? index : PROFILE_NONE;
}

uint32_t identities_add_zone(struct identities *identities, const struct function_record *record)
{
    uint64_t kind = record->flags & (FUNCTION_MISSING | FUNCTION_OVERFLOW | FUNCTION_OUTSIDE);
    return add_under_key(identities, (struct key){ZONE_BY_NAME, {kind}, {record->symbol}}, record);
}

/* A function that one trace has only inlined is the same as one of its name that an earlier trace
 * has as machine code. */
static uint32_t add_declared(struct identities *identities, uint32_t module,
                             const struct function_record *record)
{
    struct span path =
        span_of_text(module == PROFILE_NONE ? "" : identities->profile->modules[module].path);
    struct key key = {
        FUNCTION_BY_DECLARATION, {record->offset}, {path, record->symbol, record->unit}};
    uint32_t index =
        recall(identities, (struct key){FUNCTION_BY_NAME, .texts = {path, record->symbol}});
    if (index != PROFILE_NONE)
        return index;
    index = list_function(identities->profile, recall(identities, key), module, record);
    return index != PROFILE_NONE && remember(identities, key, index) ? index : PROFILE_NONE;
}

/* Adds a function that is in no known module. An address means the same only among the processes of
 * one run, and the id of a lost module only in its own trace. In a combined summary such functions
 * have been told apart already. */
static uint32_t add_loose_function(struct identities *identities, const struct catalog *catalog,
                                   const struct function_record *record)
{
    bool is_address = record->module == 0 && record->offset != 0 && catalog->has_process;
    uint64_t scope = is_address ? catalog->process.run_id : identities->profile->process_count;
    struct key key = {FUNCTION_WITHOUT_MODULE,
                      {record->module * 2 + is_address, record->offset, scope},
                      {record->symbol}};
    if (!catalog->has_process)
        key.numbers[0] = record->id * 2;
    if (record->flags & FUNCTION_ZONE)
        return identities_add_zone(identities, record);
    return add_under_key(identities, key, record);
}

bool identities_add_trace(struct identities *identities, const struct catalog *catalog,
                          struct keyed_table *module_of_id, struct keyed_table *function_of_id)
{
    struct keyed_table in_trace = KEYED_TABLE_OF(bool);
    bool ok = true;
    for (size_t i = 0; ok && i < catalog->modules.count; i++)
        ok =
            add_module(identities, keyed_table_item(&catalog->modules, i), module_of_id, &in_trace);
    keyed_table_deinit(&in_trace);
    if (!ok)
        return false;
    for (size_t i = 0; i < catalog->functions.count; i++) {
        const struct function_record *record = keyed_table_item(&catalog->functions, i);
        const uint32_t *module = keyed_table_find(module_of_id, KEY_OF_ID(record->module));
        uint32_t index;
        if (record->flags & (FUNCTION_DECLARED | FUNCTION_LINE))
            index = add_declared(identities, module ? *module : PROFILE_NONE, record);
        else if (module && !(record->flags & FUNCTION_ZONE))
            index = add_module_function(identities, *module, record);
        else
            index = add_loose_function(identities, catalog, record);
        if (index == PROFILE_NONE || !map_id(function_of_id, record->id, index))
            return false;
    }
    return true;
}

uint32_t identities_add_labels(struct identities *identities, struct span pairs)
{
    struct profile *profile = identities->profile;
    struct key key = {LABELS_BY_PAIRS, .texts = {pairs}};
    uint32_t index = recall(identities, key);
    if (index != PROFILE_NONE)
        return index;
    index = profile_add_labels(profile, pairs);
    return index < LIMIT_ID && remember(identities, key, index) ? index : PROFILE_NONE;
}
