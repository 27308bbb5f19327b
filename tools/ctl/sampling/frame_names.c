#include "tools/ctl/sampling/frame_names.h"

#include <stdlib.h>
#include <unistd.h>

#include "core/base/cursor.h"
#include "tools/analysis/base/append.h"
#include "tools/analysis/base/regular_file.h"
#include "tools/ctl/sampling/module_names.h"

#define UNKNOWN_CODE_NAME "(unknown code)"

/* A range of `expanded_ids`. */
struct stored_expansion {
    uint32_t first, count;
};

void frame_names_init(struct frame_names *names, const struct samples *samples,
                      struct symbol_paths paths)
{
    *names = (struct frame_names){.samples = samples,
                                  .paths = paths,
                                  .profile = calloc(1, sizeof(struct profile)),
                                  .ids = KEYED_TABLE_OF(uint32_t)};
    if (names->profile)
        names->profile->arena = arena_create();
    names->failed = !names->profile || !names->profile->arena;
}

void frame_names_deinit(struct frame_names *names)
{
    profile_destroy(names->profile);
    buffer_deinit(&names->functions);
    buffer_deinit(&names->expansions);
    buffer_deinit(&names->expanded_ids);
    buffer_deinit(&names->key);
    keyed_table_deinit(&names->ids);
}

static struct span text_of(const char *text)
{
    return span_of_text(text ? text : "");
}

static struct span keep(struct frame_names *names, struct span text)
{
    const char *kept = text.bytes ? profile_keep_text(names->profile, text) : "";
    names->failed |= !kept;
    return kept ? (struct span){kept, text.bytes} : (struct span){0};
}

/* Returns where the function's id is kept, which is 0 at first, or NULL without memory. */
static uint32_t *id_of(struct frame_names *names, const struct function_record *record)
{
    struct buffer *key = &names->key;
    key->bytes = 0;
    buffer_put(key, (uint64_t[]){record->module, record->offset, record->flags},
               3 * sizeof(uint64_t));
    buffer_put_string(key, record->symbol);
    buffer_put_string(key, record->unit);
    uint32_t *id = key->failed ? NULL : keyed_table_put(&names->ids, buffer_span(key));
    names->failed |= !id;
    return id;
}

static uint32_t add_function(struct frame_names *names, struct function_record record)
{
    uint32_t *id = id_of(names, &record);
    if (!id || *id)
        return id ? *id : 0;
    record.id = *id = (uint32_t)(names->functions.bytes / sizeof record) + 1;
    record.symbol = keep(names, record.symbol);
    record.unit = keep(names, record.unit);
    record.aliases = keep(names, record.aliases);
    buffer_put(&names->functions, &record, sizeof record);
    names->failed |= names->functions.failed || record.id > LIMIT_ID;
    return (uint32_t)record.id;
}

static struct function_record declared(uint32_t module, const char *name, const char *file,
                                       uint32_t line)
{
    return (struct function_record){.module = module,
                                    .offset = line,
                                    .flags = FUNCTION_DECLARED,
                                    .symbol = text_of(name),
                                    .unit = text_of(file)};
}

static struct stored_expansion *expansion_of(const struct frame_names *names, uint32_t frame)
{
    return (struct stored_expansion *)(void *)names->expansions.data + frame;
}

/* All ids of one frame must be put in a row. */
static void put_id(struct frame_names *names, uint32_t frame, uint32_t id)
{
    struct stored_expansion *expansion = expansion_of(names, frame);
    if (expansion->count++ == 0)
        expansion->first = (uint32_t)(names->expanded_ids.bytes / sizeof id);
    buffer_put(&names->expanded_ids, &id, sizeof id);
}

static void put_line(struct frame_names *names, uint32_t frame, const char *file, uint32_t line)
{
    struct function_record record = {
        .offset = line, .flags = FUNCTION_ZONE | FUNCTION_LINE, .unit = text_of(file)};
    if (file && line)
        put_id(names, frame, add_function(names, record));
}

static void expand_named(struct frame_names *names, uint32_t id, const struct seen_frame *frame)
{
    struct function_record record =
        declared(frame->module, frame->name ? frame->name : UNKNOWN_CODE_NAME, frame->file,
                 frame->declared_line);
    record.flags = frame->flags & FUNCTION_ZONE ? frame->flags : record.flags | frame->flags;
    put_id(names, id, add_function(names, frame->function ? *frame->function : record));
    put_line(names, id, frame->file, frame->line);
}

/* Code may be compiled again to the same address, so a later line of the map wins. */
static void expand_from_jit_map(struct frame_names *names, uint32_t module,
                                struct source_query *queries, size_t count)
{
    struct buffer map = {0};
    int descriptor = samples_module(names->samples, module)->descriptor;
    if (descriptor >= 0 && lseek(descriptor, 0, SEEK_SET) == 0)
        read_up_to(descriptor, &map, SIZE_MAX);
    buffer_put(&map, "", 1);
    names->failed |= map.failed;
    source_lines_sort(queries, count);
    for (char *line = (char *)map.data, *end; !map.failed && (end = strchr(line, '\n'));
         line = end + 1) {
        *end = '\0';
        uint64_t start = strtoull(line, &line, 16), bytes = strtoull(line, &line, 16);
        for (size_t i = source_lines_first_from(queries, count, start);
             i < count && queries[i].offset - start < bytes && line[0] == ' ' && line[1]; i++)
            queries[i].file = line + 1;
    }
    for (size_t i = 0; i < count; i++)
        expand_named(names, queries[i].function,
                     &(struct seen_frame){.module = module, .name = queries[i].file});
    buffer_deinit(&map);
}

static const struct source_scope *scope_at(const struct module_names *module, uint32_t scope)
{
    return scope ? (const struct source_scope *)(void *)module->scopes.data + scope - 1 : NULL;
}

/* Adds the machine function that holds a place. Its inlined copies become the same function. */
static uint32_t add_holder(struct frame_names *names, struct module_names *module,
                           const struct source_query *query)
{
    uint32_t module_id = module->query.module + 1;
    struct buffer aliases = {0};
    struct symbol symbol = module_names_function(module, query->offset, &aliases);
    uint32_t id = add_function(names, (struct function_record){.module = module_id,
                                                               symbol.offset,
                                                               .symbol = symbol.symbol,
                                                               symbol.unit,
                                                               buffer_span(&aliases)});
    names->failed |= aliases.failed || module->text.failed;
    buffer_deinit(&aliases);
    const struct source_scope *scope = scope_at(module, query->scope);
    while (scope && scope->caller)
        scope = scope_at(module, scope->caller);
    if (scope) {
        struct function_record record = declared(module_id, scope->name, scope->file, scope->line);
        uint32_t *inlined_id = id_of(names, &record);
        if (inlined_id && !*inlined_id)
            *inlined_id = id;
    }
    return id;
}

static void put_inlined(struct frame_names *names, const struct module_names *module,
                        uint32_t frame, const struct source_scope *scope)
{
    if (!scope || !scope->caller)
        return;
    put_inlined(names, module, frame, scope_at(module, scope->caller));
    put_line(names, frame, scope->call_file, scope->call_line);
    put_id(names, frame,
           add_function(names,
                        declared(module->query.module + 1, scope->name, scope->file, scope->line)));
}

static void expand_from_module(struct frame_names *names, uint32_t id, struct source_query *queries,
                               size_t count)
{
    struct module_names module = {.module = samples_module(names->samples, id),
                                  .query = {names->profile, id - 1, names->paths}};
    uint32_t *holders = calloc(count, sizeof *holders);
    names->failed |= !holders || !module_names_read(&module, queries, count);
    for (size_t i = 0; i < count && !names->failed; i++)
        holders[i] = add_holder(names, &module, &queries[i]);
    for (size_t i = 0; i < count && !names->failed; i++) {
        put_id(names, queries[i].function, holders[i]);
        put_inlined(names, &module, queries[i].function, scope_at(&module, queries[i].scope));
        put_line(names, queries[i].function, queries[i].file, queries[i].line);
    }
    free(holders);
    module_names_deinit(&module);
}

static bool list_modules(struct frame_names *names)
{
    struct profile *profile = names->profile;
    uint32_t count = samples_module_count(names->samples);
    struct profile_module *modules = realloc(profile->modules, (count + 1) * sizeof *modules);
    if (!modules)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        const struct seen_module *module = samples_module(names->samples, i + 1);
        modules[i] = (struct profile_module){module->path, .build_id = module->build_id};
    }
    profile->modules = modules;
    profile->module_count = count;
    return true;
}

void frame_names_update(struct frame_names *names)
{
    const struct samples *samples = names->samples;
    size_t first = names->expansions.bytes / sizeof(struct stored_expansion);
    struct buffer *queries = calloc(samples_module_count(samples) + 1, sizeof *queries);
    names->failed =
        names->failed || !queries || !list_modules(names) ||
        !buffer_item(&names->expansions, samples->frames.count, sizeof(struct stored_expansion));
    for (uint32_t id = first ? (uint32_t)first : 1; id <= samples->frames.count && !names->failed;
         id++) {
        const struct seen_frame *frame = keyed_table_item(&samples->frames, id - 1);
        struct source_query query = {.offset = frame->offset, .function = id};
        if (frame->name || !frame->module)
            expand_named(names, id, frame);
        else
            buffer_put(&queries[frame->module], &query, sizeof query);
    }
    for (uint32_t id = 1; queries && id <= samples_module_count(samples); id++) {
        size_t count = queries[id].bytes / sizeof(struct source_query);
        names->failed |= queries[id].failed;
        if (count && !names->failed)
            (samples_module(samples, id)->is_jit_map ? expand_from_jit_map : expand_from_module)(
                names, id, (void *)queries[id].data, count);
        buffer_deinit(&queries[id]);
    }
    free(queries);
    names->failed |= names->expanded_ids.failed;
}

struct expansion frame_names_expand(const struct frame_names *names, uint32_t frame)
{
    const struct stored_expansion *stored = expansion_of(names, frame);
    return (struct expansion){(const uint32_t *)(void *)names->expanded_ids.data + stored->first,
                              stored->count};
}
