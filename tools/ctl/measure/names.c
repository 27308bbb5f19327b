#include "tools/ctl/measure/names.h"

#include <stdio.h>
#include <unistd.h>

#include "core/objects/module_file.h"
#include "tools/analysis/base/append.h"
#include "tools/analysis/base/regular_file.h"
#include "tools/analysis/recover/live_texts.h"
#include "tools/analysis/sources/debug_info/binary.h"
#include "tools/ctl/measure/excerpt.h"
#include "tools/platform/system.h"

/* Hooks that get no address from the compiler give one this close to the function's start. */
enum { ENTRY_CODE_BYTES = 16 };

struct named_module {
    struct profile_module module;
    const char *file;    /* a name that leads to it from here, or NULL */
    int descriptor;      /* keeps that name valid after the process has gone, or -1 */
    uint32_t sampled_id; /* in the samples, or 0 */
};

static const char *keep(struct names *names, struct span text)
{
    const char *kept = arena_copy(names->target->arena, text);
    names->failed |= !kept;
    return kept ? kept : "";
}

void names_init(struct names *names, struct target *target)
{
    *names = (struct names){
        .target = target,
        .modules = KEYED_TABLE_OF(struct named_module),
        .function_of_address = KEYED_TABLE_OF(uint32_t),
    };
    catalog_init(&names->catalog, target->arena);
    /* The resolver would doubt a file without a build id by its age. Here its inode has proved it.
     */
    names->catalog.first_clock.wall_ns = UINT64_MAX;
}

void names_deinit(struct names *names)
{
    for (size_t i = 0; i < names->modules.count; i++) {
        const struct named_module *module = keyed_table_item(&names->modules, i);
        if (module->descriptor >= 0)
            close(module->descriptor);
    }
    live_functions_deinit(&names->resolver);
    catalog_deinit(&names->catalog);
    keyed_table_deinit(&names->modules);
    keyed_table_deinit(&names->function_of_address);
    profile_destroy(names->recorded);
}

static bool has_build_id(const char *path, struct span build_id)
{
    struct binary binary;
    if (!build_id.bytes || !binary_open(&binary, path))
        return false;
    bool has = module_file_has_build_id(binary.image, build_id);
    binary_close(&binary);
    return has;
}

static void find_file(struct names *names, struct named_module *named, uint64_t address,
                      struct buffer *memo)
{
    const char *path = named->module.path;
    named->descriptor = -1;
    if (has_build_id(path, named->module.build_id)) {
        named->file = path;
        return;
    }
    named->descriptor =
        proc_open_module(names->target->pid, names->target->writer, address, path, memo);
    if (named->descriptor >= 0)
        named->file = keep(names, span_of_text(system_name_of(named->descriptor).text));
}

static void add_module(struct names *names, uint64_t offset, const struct live_module *live,
                       struct buffer *memo)
{
    uint32_t id = live->id, path_bytes = live->path_bytes, build_id_bytes = live->build_id_bytes;
    if (live->retired || keyed_table_find(&names->modules, KEY_OF_ID(id)) ||
        path_bytes >= PATH_MAX || build_id_bytes > LIVE_BUILD_ID_BYTES)
        return;
    live = live_file_at(&names->target->live, offset, sizeof *live + path_bytes);
    if (!live)
        return;
    struct named_module *named = keyed_table_put(&names->modules, KEY_OF_ID(id));
    names->failed |= !named;
    if (!named)
        return;
    named->module = (struct profile_module){
        keep(names, (struct span){live->path, path_bytes}),
        .build_id = {keep(names, (struct span){live->build_id, build_id_bytes}), build_id_bytes}};
    find_file(names, named, live->start, memo);
    struct module_record record = {id, .path = span_of_text(named->file ? named->file : ""),
                                   named->module.build_id};
    names->failed |= catalog_add(&names->catalog, CHUNK_MODULES, &record) == DECODER_NO_MEMORY;
}

/* Returns a number that changes with the set of loaded modules. If `memo` is not NULL, it also adds
 * the new modules, and proc_open_module keeps its findings there. */
static uint64_t digest_modules(struct names *names, struct buffer *memo)
{
    struct live_file *live = &names->target->live;
    struct buffer offsets = {0};
    live_file_list(live, live->current->first_module, 0, offsetof(struct live_module, next),
                   &offsets);
    uint64_t digest = 1;
    for (struct cursor list = cursor_over(buffer_span(&offsets)); list.left;) {
        uint64_t offset = cursor_fixed(&list, sizeof(uint64_t));
        const struct live_module *module = live_file_at(live, offset, sizeof *module);
        if (!module)
            break;
        digest = digest * 31 + offset + module->retired;
        if (memo)
            add_module(names, offset, module, memo);
    }
    names->failed |= offsets.failed;
    buffer_deinit(&offsets);
    return digest;
}

void names_update(struct names *names)
{
    if (digest_modules(names, NULL) == names->modules_digest)
        return;
    struct buffer memo = {0};
    names->modules_digest = digest_modules(names, &memo);
    buffer_deinit(&memo);
    names->generation++;
    keyed_table_deinit(&names->function_of_address);
    names->function_of_address = KEYED_TABLE_OF(uint32_t);

    struct live_file *live = &names->target->live;
    live->header.first_module = names->target->live.current->first_module;
    live_functions_deinit(&names->resolver);
    live_functions_init(&names->resolver, live, &names->catalog, &(struct path_tree){0});
}

static const struct profile *recorded_profile(struct names *names)
{
    if (!names->has_read_trace) {
        struct excerpt excerpt;
        excerpt_init(&excerpt, names->target);
        if (excerpt_skip(&excerpt, excerpt_trace_bytes(&excerpt)))
            names->recorded = excerpt_load(&excerpt, &(struct profile_selection){0});
        excerpt_deinit(&excerpt);
    }
    names->has_read_trace = true;
    return names->recorded;
}

static void name_from_trace(struct names *names, const struct profile_module *module,
                            struct function_record *function)
{
    const struct profile *recorded = recorded_profile(names);
    const struct profile_function *nearest = NULL;
    for (size_t i = 0; recorded && i < recorded->function_count; i++) {
        const struct profile_function *other = &recorded->functions[i];
        if (other->module != PROFILE_NONE && function->offset - other->offset < ENTRY_CODE_BYTES &&
            (!nearest || other->offset > nearest->offset) &&
            strcmp(recorded->modules[other->module].path, module->path) == 0 &&
            span_equal(recorded->modules[other->module].build_id, module->build_id))
            nearest = other;
    }
    if (nearest) {
        function->offset = nearest->offset;
        function->symbol = span_of_text(nearest->symbol);
        function->unit = span_of_text(nearest->unit);
    }
}

uint32_t names_function(struct names *names, uint64_t address)
{
    uint32_t *id = keyed_table_find(&names->function_of_address, KEY_OF_ID(address));
    if (id)
        return *id;
    names_update(names);
    id = keyed_table_put(&names->function_of_address, KEY_OF_ID(address));
    if (id)
        *id = live_functions_resolve(&names->resolver, address);
    names->failed |= !id || !*id || names->resolver.out_of_memory;
    return id ? *id : 0;
}

static uint32_t module_in(struct named_module *named, struct samples *samples)
{
    if (named && !named->sampled_id)
        named->sampled_id = samples_add_module(
            samples, (struct seen_module){named->module.path, named->module.build_id, -1, false});
    return named ? named->sampled_id : 0;
}

uint32_t names_frame(struct names *names, uint64_t address, struct samples *samples)
{
    uint32_t id = names_function(names, address);
    uint32_t *frame = buffer_item(&names->frames, id, sizeof *frame);
    const struct function_record *found =
        keyed_table_find(&names->catalog.functions, KEY_OF_ID(id));
    names->failed |= !frame || !found;
    if (!frame || !found || *frame)
        return frame ? *frame : 0;
    struct function_record record = *found;
    struct named_module *named = keyed_table_find(&names->modules, KEY_OF_ID(record.module));
    if (named && !record.symbol.bytes && !named->file)
        name_from_trace(names, &named->module, &record);
    record.module = module_in(named, samples);
    return *frame = samples_function(samples, record);
}

void names_forget_samples(struct names *names)
{
    buffer_deinit(&names->frames);
    for (size_t i = 0; i < names->modules.count; i++)
        ((struct named_module *)keyed_table_item(&names->modules, i))->sampled_id = 0;
}

struct span names_labels(struct names *names, uint32_t labels_id)
{
    struct keyed_table *sets = &names->catalog.labels;
    if (labels_id && !keyed_table_find(sets, KEY_OF_ID(labels_id)))
        names->failed |= live_texts_read(&names->target->live, &names->catalog,
                                         &names->resolver.zones, NULL) == DECODER_NO_MEMORY;
    const struct labels_record *record = keyed_table_find(sets, KEY_OF_ID(labels_id));
    return record ? record->pairs : span_of_text("");
}

void names_list_files(struct names *names, const struct profile *profile, struct buffer *paths)
{
    for (size_t i = 0; i < names->modules.count; i++) {
        const struct named_module *named = keyed_table_item(&names->modules, i);
        if (named->descriptor < 0 || !named->module.build_id.bytes)
            continue;
        for (size_t j = 0; j < profile->module_count; j++)
            if (span_equal(profile->modules[j].build_id, named->module.build_id))
                buffer_put(paths, &named->file, sizeof named->file);
    }
}
