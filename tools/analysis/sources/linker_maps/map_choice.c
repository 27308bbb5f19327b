#include "tools/analysis/sources/linker_maps/map_choice.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/path.h"
#include "core/base/text_encoding.h"
#include "tools/analysis/base/recorded_path.h"
#include "tools/analysis/base/regular_file.h"
#include "tools/analysis/read/folder.h"

struct known_build {
    bool is_read;
    struct map_build build;
};

struct chooser {
    struct profile *profile;
    struct symbol_paths paths;
    struct known_build *builds; /* one for each module */
    struct map_choice *choices;
    bool failed;
};

struct candidate {
    const char *path;
    bool is_in_folder;
    struct map map;
    struct buffer module; /* the name of the module that the map gives, in UTF-8 */
};

static bool has_map_name(const char *path)
{
    struct span name = span_of_text(path);
    return span_equal_in_any_case(span_from(name, name.bytes - 4), span_of_text(".map"));
}

static struct span without_extension(struct span name)
{
    size_t extension_bytes = after_last(name, '.').bytes;
    if (extension_bytes < name.bytes)
        name.bytes -= extension_bytes + 1;
    return name;
}

static enum likeness likeness_of_names(struct span given, struct span module)
{
    if (span_equal_in_any_case(given, module))
        return SAME_NAME;
    if (span_equal_in_any_case(given, without_extension(module)))
        return SAME_STEM;
    given.bytes = position_of(given, ".");
    module.bytes = position_of(module, ".");
    return given.bytes && span_equal_in_any_case(given, module) ? SAME_START : UNLIKE;
}

static enum likeness likeness_of_file(const char *path, const char *module)
{
    return likeness_of_names(without_extension(path_last_part(span_of_text(path))),
                             span_of_text(path_base_name(module)));
}

bool map_is_named_like(const char *path, const char *module)
{
    return likeness_of_file(path, module) != UNLIKE;
}

bool map_path_in(struct span folder, const char *module, char path[PATH_MAX])
{
    struct span stem = without_extension(span_of_text(path_base_name(module)));
    return snprintf(path, PATH_MAX, "%.*s%s%.*s.map", (int)folder.bytes, (const char *)folder.data,
                    span_ends_with(folder, "/") ? "" : "/", (int)stem.bytes,
                    (const char *)stem.data) < PATH_MAX;
}

/* Compares a module's name with the name inside the map and with the map's file name, and returns
 * the better match. */
static enum likeness likeness_of(const struct candidate *candidate, const char *module_path)
{
    struct span module = span_of_text(path_base_name(module_path));
    enum likeness inner = likeness_of_names(buffer_span(&candidate->module), module);
    enum likeness outer = likeness_of_file(candidate->path, module_path);
    return inner > outer ? inner : outer;
}

static struct map_fit judge(struct chooser *chooser, const struct map *map, uint32_t module,
                            bool is_named)
{
    struct known_build *known = &chooser->builds[module];
    if (!known->is_read)
        known->build =
            map_build_read(&(struct binary_query){chooser->profile, module, chooser->paths});
    known->is_read = true;
    return map_fit_judge(map, chooser->profile, module, known->build, is_named);
}

static bool is_better(const struct map_choice *a, const struct map_choice *b)
{
    if (!a->fit.doubt != !b->fit.doubt)
        return !a->fit.doubt;
    if (a->likeness != b->likeness)
        return a->likeness > b->likeness;
    if (a->fit.is_confirmed != b->fit.is_confirmed)
        return a->fit.is_confirmed;
    return a->fit.found > b->fit.found;
}

static void offer(struct chooser *chooser, const struct candidate *candidate, uint32_t module,
                  struct map_choice choice)
{
    struct map_choice *chosen = &chooser->choices[module];
    if (chosen->path && !is_better(&choice, chosen))
        return;
    map_names_deinit(&chosen->names);
    *chosen = choice;
    chosen->path = candidate->path;
    chosen->lists_all = candidate->map.lists_all;
    chooser->failed |=
        !map_names_init(&chosen->names, &candidate->map, &choice.fit, chooser->profile, module);
}

/* Offers a map to the modules that have its name. A trace may have several builds of one module,
 * and the map need fit only one of them. */
static void offer_to_modules_of_its_name(struct chooser *chooser, const struct candidate *candidate,
                                         enum likeness likeness)
{
    struct profile *profile = chooser->profile;
    const char *refusal = NULL, *refuser = NULL;
    bool fits = false;
    for (uint32_t i = 0; i < profile->module_count; i++) {
        if (likeness_of(candidate, profile->modules[i].path) != likeness)
            continue;
        struct map_fit fit = judge(chooser, &candidate->map, i, true);
        if (!fit.refusal) {
            offer(chooser, candidate, i, (struct map_choice){.fit = fit, .likeness = likeness});
            fits = true;
            continue;
        }
        refusal = fit.refusal;
        refuser = profile->modules[i].path;
        if (candidate->is_in_folder) {
            chooser->choices[i].refused_path = candidate->path;
            chooser->choices[i].refusal = refusal;
        }
    }
    if (!fits && !candidate->is_in_folder)
        chooser->failed |= !profile_warn(profile, "%s is not used: it does not fit %s, since %s",
                                         candidate->path, refuser, refusal);
}

/* Offers a map to modules of any name, since a module may have been renamed. A folder also holds
 * the maps of other programs, so a map from a folder must be confirmed by the module's file or
 * build id. */
static void offer_to_other_modules(struct chooser *chooser, const struct candidate *candidate)
{
    struct profile *profile = chooser->profile;
    struct map_choice best = {0};
    uint32_t module = PROFILE_NONE;
    for (uint32_t i = 0; i < profile->module_count; i++) {
        struct map_choice choice = {.fit = judge(chooser, &candidate->map, i, false)};
        if (choice.fit.refusal || !choice.fit.found ||
            (candidate->is_in_folder && !choice.fit.is_confirmed))
            continue;
        if (module == PROFILE_NONE || is_better(&choice, &best)) {
            best = choice;
            module = i;
        }
    }
    if (candidate->is_in_folder || (candidate->module.bytes && !best.fit.is_confirmed))
        best.fit.doubt = "it has the name of another module";
    if (module != PROFILE_NONE)
        offer(chooser, candidate, module, best);
    else if (!candidate->is_in_folder)
        chooser->failed |= !profile_warn(
            profile, "%s is not used: it does not fit any module of the trace", candidate->path);
}

static void offer_to_modules(struct chooser *chooser, struct candidate *candidate)
{
    struct profile *profile = chooser->profile;
    text_encoding_put_utf8(&candidate->module, candidate->map.module);
    enum likeness best = UNLIKE;
    for (size_t i = 0; i < profile->module_count; i++) {
        enum likeness likeness = likeness_of(candidate, profile->modules[i].path);
        best = likeness > best ? likeness : best;
    }
    if (!candidate->map.functions.count && (best != UNLIKE || !candidate->is_in_folder))
        chooser->failed |= !profile_warn(profile,
                                         "%s is not used: it lists no functions; have the linker "
                                         "write a detailed map",
                                         candidate->path);
    else if (best != UNLIKE)
        offer_to_modules_of_its_name(chooser, candidate, best);
    else
        offer_to_other_modules(chooser, candidate);
    chooser->failed |= candidate->module.failed;
    buffer_deinit(&candidate->module);
}

static void try_file(struct chooser *chooser, const char *path, bool is_in_folder)
{
    struct binary file;
    if (!binary_open(&file, path))
        return;
    struct candidate candidate = {.path = path, .is_in_folder = is_in_folder};
    enum map_status status = map_init(&candidate.map, file.image);
    if (status == MAP_OK)
        offer_to_modules(chooser, &candidate);
    chooser->failed |= status == MAP_NO_MEMORY;
    map_deinit(&candidate.map);
    binary_close(&file);
}

static void try_folder(struct chooser *chooser, const char *path)
{
    struct buffer listing = {0};
    chooser->failed |= folder_list(path, "", chooser->profile->arena, &listing) == ENOMEM;
    const char *const *files = (const void *)listing.data;
    for (size_t i = 0; !chooser->failed && i < listing.bytes / sizeof *files; i++)
        if (has_map_name(files[i]))
            try_file(chooser, files[i], true);
    buffer_deinit(&listing);
}

/* The sampler has taken names from such a map, which has the functions' files too. */
static void try_beside_sampled_module(struct chooser *chooser, const char *module)
{
    const char *here = recorded_path_here(module);
    char path[PATH_MAX];
    if (!path_is_of_windows(span_of_text(module)) || !here[0] ||
        !map_path_in((struct span){here, (size_t)(path_base_name(here) - here)}, module, path))
        return;
    const char *kept = profile_keep_text(chooser->profile, span_of_text(path));
    chooser->failed |= !kept;
    if (kept)
        try_file(chooser, kept, true);
}

static bool lacks_symbols(const struct profile *profile, uint32_t module)
{
    for (size_t i = 0; i < profile->function_count; i++) {
        const struct profile_function *function = &profile->functions[i];
        if (function->module != PROFILE_NONE && !function->symbol[0] &&
            (module == PROFILE_NONE || function->module == module))
            return true;
    }
    return false;
}

static bool warn_of_choice(struct profile *profile, const struct map_choice *choice,
                           uint32_t module)
{
    const char *path = profile->modules[module].path;
    if (choice->path && choice->fit.doubt)
        return profile_warn(profile, "%s may not fit %s, since %s; its names may be wrong",
                            choice->path, path, choice->fit.doubt);
    return choice->path || !choice->refusal || !lacks_symbols(profile, module) ||
           profile_warn(profile, "%s is not used: it does not fit %s, since %s",
                        choice->refused_path, path, choice->refusal);
}

struct map_choice *map_choices_create(struct profile *profile, struct symbol_paths paths)
{
    struct chooser chooser = {
        .profile = profile,
        .paths = paths,
        .builds = calloc(profile->module_count + 1, sizeof *chooser.builds),
        .choices = calloc(profile->module_count + 1, sizeof *chooser.choices),
    };
    chooser.failed = !chooser.choices || !chooser.builds;
    bool is_wanted = lacks_symbols(profile, PROFILE_NONE);
    for (size_t i = 0; i < paths.count && !chooser.failed; i++) {
        try_file(&chooser, paths.paths[i], false);
        if (is_wanted)
            try_folder(&chooser, paths.paths[i]);
    }
    for (size_t i = 0; profile->is_sampled && i < profile->module_count && !chooser.failed; i++)
        if (!chooser.choices[i].path)
            try_beside_sampled_module(&chooser, profile->modules[i].path);
    for (uint32_t i = 0; i < profile->module_count && !chooser.failed; i++)
        chooser.failed = !warn_of_choice(profile, &chooser.choices[i], i);
    free(chooser.builds);
    if (!chooser.failed)
        return chooser.choices;
    map_choices_destroy(chooser.choices, profile->module_count);
    return NULL;
}

void map_choices_destroy(struct map_choice *choices, size_t module_count)
{
    for (size_t i = 0; choices && i < module_count; i++)
        map_names_deinit(&choices[i].names);
    free(choices);
}

enum map_status map_file_status(const char *path)
{
    int descriptor = regular_file_open(path);
    if (descriptor < 0)
        return MAP_FOREIGN;
    struct span contents = regular_file_map(descriptor);
    close(descriptor);
    enum map_status status = regular_file_lacked_memory() ? MAP_NO_MEMORY : map_recognize(contents);
    regular_file_unmap(contents);
    return status;
}

bool is_false_map_file(const char *path)
{
    struct stat status;
    return has_map_name(path) && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           map_file_status(path) == MAP_FOREIGN;
}
