/* Chooses, for each module of a profile, the linker map that fits it best among the files and
 * folders given with --symbols. Problems become warnings of the profile. The symbolizer and the
 * layers above it call this. */
#ifndef TOOLS_ANALYSIS_SOURCES_LINKER_MAPS_MAP_CHOICE_H
#define TOOLS_ANALYSIS_SOURCES_LINKER_MAPS_MAP_CHOICE_H

#include "tools/analysis/sources/linker_maps/map_names.h"

/* How much the name of a map resembles the name of a module. */
enum likeness { UNLIKE, SAME_START, SAME_STEM, SAME_NAME };

/* The map that was chosen for a module. It is all zero if there is none. */
struct map_choice {
    const char *path;
    bool lists_all;
    struct map_fit fit;
    enum likeness likeness;
    struct map_names names;

    /* A map in a folder that has the module's name but does not fit, and the reason. */
    const char *refused_path, *refusal;
};

/* Returns an array with one choice for each module, or NULL without memory. */
struct map_choice *map_choices_create(struct profile *profile, struct symbol_paths paths);
void map_choices_destroy(struct map_choice *choices, size_t module_count);

/* Gives the path that a module's map would have in a folder. Returns false if that is too long. */
bool map_path_in(struct span folder, const char *module, char path[PATH_MAX]);

/* Tells whether the name of a map's file resembles that of a module. */
bool map_is_named_like(const char *path, const char *module);

/* Tells by its contents whether a file is a map. A folder or an unreadable file is MAP_FOREIGN. */
enum map_status map_file_status(const char *path);

/* Tells whether a file's name ends in .map although the file is no linker map. */
bool is_false_map_file(const char *path);

#endif
