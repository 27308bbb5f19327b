/* Gives each module of a profile the linker map that fits it best, among the files and folders that
 * the user named. Problems become warnings of the profile. For symbols/ and above. */
#ifndef TOOLS_ANALYSIS_SOURCES_LINKER_MAPS_MAP_CHOICE_H
#define TOOLS_ANALYSIS_SOURCES_LINKER_MAPS_MAP_CHOICE_H

#include "tools/analysis/sources/linker_maps/map_names.h"

/* Of the names of a map and a module. */
enum likeness { UNLIKE, SAME_START, SAME_STEM, SAME_NAME };

/* All zero for a module without a map. */
struct map_choice {
    const char *path;
    bool lists_all;
    struct map_fit fit;
    enum likeness likeness;
    struct map_names names;

    const char *refused_path, *refusal; /* of a map in a folder that has the module's name */
};

/* One for each module, or NULL without memory. */
struct map_choice *map_choices_create(struct profile *profile, struct symbol_paths paths);
void map_choices_destroy(struct map_choice *choices, size_t module_count);

/* By its contents. A folder, and whatever else cannot be read, is foreign. */
enum map_status map_file_status(const char *path);

/* Whether its name ends in .map, though it has other contents. */
bool is_false_map_file(const char *path);

#endif
