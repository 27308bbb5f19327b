#include "tools/analysis/sources/debug_info/binary.h"

#include <dirent.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/base/path.h"
#include "core/objects/elf.h"
#include "core/objects/module_file.h"
#include "core/objects/pe/pdb.h"
#include "tools/analysis/base/recorded_path.h"
#include "tools/analysis/base/regular_file.h"

#define SYSTEM_DEBUG_DIRECTORY "/usr/lib/debug"

struct search {
    const struct profile_module *module;
    enum binary_need need;
    struct binary *found;
    bool saw_build, saw_other_pdb;
    bool names_pdb;
    char link[NAME_MAX + 1]; /* from the .gnu_debuglink of any file of the right build */
};

bool binary_open(struct binary *binary, const char *path)
{
    int descriptor = regular_file_open(path);
    if (descriptor < 0)
        return false;
    binary->descriptor = descriptor;
    binary->image = regular_file_map(descriptor);
    snprintf(binary->path, sizeof binary->path, "%s", path);
    if (!binary->image.data)
        close(descriptor);
    return binary->image.data != NULL;
}

void binary_close(struct binary *binary)
{
    regular_file_unmap(binary->image);
    close(binary->descriptor);
}

static struct span section_contents(struct span image, const char *name)
{
    struct pe pe = pe_of(image, false);
    struct pe_section part;
    for (size_t i = 0; pe_section(&pe, i, &part); i++)
        if (span_equal(part.name, span_of_text(name)))
            return part.contents;
    struct elf_section section;
    return elf_find_section(image, name, &section) ? section.bytes : (struct span){0};
}

static void remember_link(struct search *search, struct span image)
{
    struct span link = section_contents(image, ".gnu_debuglink");
    size_t bytes = link.bytes ? strnlen(link.data, link.bytes) : 0;
    if (bytes && bytes < sizeof search->link) {
        memcpy(search->link, link.data, bytes);
        search->link[bytes] = '\0';
    }
}

static bool is_pdb(struct span image)
{
    uint8_t room[PE_BUILD_ID_BYTES];
    return pdb_build_id(image, room).bytes != 0;
}

static bool has_what_is_needed(struct span image, enum binary_need need)
{
    if (is_pdb(image))
        return need != NEED_CODE;
    struct pe pe = pe_of(image, false);
    if (need == NEED_NAMES)
        return pe_has_coff_symbols(&pe) || section_contents(image, ".symtab").bytes;
    if (need == NEED_CODE)
        return section_contents(image, ".text").bytes != 0;
    return section_contents(image, ".debug_info").bytes ||
           section_contents(image, ".zdebug_info").bytes;
}

static bool open_of_build(struct search *search, const char *path, struct binary *binary)
{
    if (!binary_open(binary, path))
        return false;
    if (module_file_has_build_id(binary->image, search->module->build_id))
        return true;
    binary_close(binary);
    return false;
}

/* Tries a place where the module's PDB is expected. A PDB of another build there is noted, so that
 * the warning can mention it. */
static bool try_pdb(struct search *search, struct span folder, struct span name)
{
    char path[PATH_MAX];
    if (search->need == NEED_CODE || !name.bytes ||
        (size_t)snprintf(path, sizeof path, "%.*s%.*s", (int)folder.bytes,
                         (const char *)folder.data, (int)name.bytes,
                         (const char *)name.data) >= sizeof path ||
        !binary_open(search->found, path))
        return false;
    struct span image = search->found->image;
    if (is_pdb(image) && module_file_has_build_id(image, search->module->build_id))
        return true;
    search->saw_other_pdb |= is_pdb(image);
    binary_close(search->found);
    return false;
}

static struct span folder_of(const char *path)
{
    struct span whole = span_of_text(path);
    return (struct span){path, whole.bytes - path_last_part(whole).bytes};
}

/* Looks for the PDB that a module names, first beside the module and then where the linker wrote
 * it. */
static bool try_pdb_of(struct search *search, const struct binary *module)
{
    struct pe pe = pe_of(module->image, false);
    struct span named = pe_pdb_path(&pe);
    char path[PATH_MAX];
    if (!named.bytes || named.bytes >= sizeof path)
        return false;
    search->names_pdb = true;
    memcpy(path, named.data, named.bytes);
    path[named.bytes] = '\0';
    path_turn_slashes(path, named.bytes);
    return try_pdb(search, folder_of(module->path), path_last_part(named)) ||
           try_pdb(search, span_of_text(""), span_of_text(recorded_path_here(path)));
}

__attribute__((format(printf, 2, 3))) static bool try_file(struct search *search,
                                                           const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    struct binary file;
    if (length < 0 || (size_t)length >= sizeof path || !open_of_build(search, path, &file))
        return false;

    bool has_pdb = try_pdb_of(search, &file);
    if (!has_pdb && has_what_is_needed(file.image, search->need)) {
        *search->found = file;
        return true;
    }
    search->saw_build = true;
    remember_link(search, file.image);
    binary_close(&file);
    return has_pdb;
}

/* Looks for a PDB in a folder without the module's help, by assuming that it is named like the
 * module. A symbol store keeps each PDB at NAME/ID/NAME. */
static bool try_pdb_in(struct search *search, const char *directory)
{
    struct span id = search->module->build_id;
    const char *module = path_base_name(search->module->path), *dot = strrchr(module, '.');
    char name[PATH_MAX], folder[PATH_MAX], last[17];
    if (!path_is_of_windows(span_of_text(search->module->path)) || id.bytes != PE_BUILD_ID_BYTES ||
        !dot || (size_t)snprintf(folder, sizeof folder, "%s/", directory) >= sizeof folder)
        return false;
    snprintf(name, sizeof name, "%.*s.pdb", (int)(dot - module), module);
    for (size_t i = 0; i < 8; i++)
        snprintf(last + 2 * i, 3, "%02X", (unsigned)span_fixed(id, 8 + i, 1));
    return try_pdb(search, span_of_text(folder), span_of_text(name)) ||
           try_file(search, "%s%s/%08X%04X%04X%s%X/%s", folder, name,
                    (unsigned)span_fixed(id, 0, 4), (unsigned)span_fixed(id, 4, 2),
                    (unsigned)span_fixed(id, 6, 2), last, (unsigned)span_fixed(id, 16, 4), name);
}

static bool try_build_id_tree(struct search *search, const char *directory)
{
    struct span id = search->module->build_id;
    char hex[NAME_MAX + 1] = "";
    if (2 * id.bytes >= sizeof hex)
        return false;
    for (size_t i = 0; i < id.bytes; i++)
        snprintf(hex + 2 * i, 3, "%02x", ((const uint8_t *)id.data)[i]);
    return try_file(search, "%s/.build-id/%.2s/%s.debug", directory, hex, hex + 2);
}

static bool try_each_file_in(struct search *search, const char *directory)
{
    DIR *listing = opendir(directory);
    if (!listing)
        return false;
    bool found = false;
    for (struct dirent *entry; !found && (entry = readdir(listing));)
        found = try_file(search, "%s/%s", directory, entry->d_name);
    closedir(listing);
    return found;
}

static bool try_user_path(struct search *search, const char *path)
{
    const char *module = search->module->path;
    return try_file(search, "%s", path) || try_build_id_tree(search, path) ||
           try_file(search, "%s/%s", path, path_base_name(module)) || try_pdb_in(search, path) ||
           try_file(search, "%s/%s", path, module) ||
           try_file(search, "%s/%s.debug", path, module) || try_each_file_in(search, path);
}

/* Looks for the file that .gnu_debuglink names, in the places where GDB looks. The build id is
 * checked instead of the link's checksum. */
static bool try_link(struct search *search)
{
    const char *module = recorded_path_here(search->module->path);
    int folder = (int)(path_base_name(module) - module);
    return search->link[0] &&
           (try_file(search, "%.*s%s", folder, module, search->link) ||
            try_file(search, "%.*s.debug/%s", folder, module, search->link) ||
            try_file(search, SYSTEM_DEBUG_DIRECTORY "/%.*s%s", folder, module, search->link));
}

/* Looks in the folder of `file`, which need not exist itself. */
static bool try_beside(struct search *search, const char *file)
{
    struct span folder = folder_of(file);
    char directory[PATH_MAX];
    snprintf(directory, sizeof directory, "%.*s.", (int)folder.bytes, file);
    return try_file(search, "%s/%s", directory, path_base_name(search->module->path)) ||
           try_pdb_in(search, directory);
}

static bool try_beside_traces(struct search *search, const struct profile *profile)
{
    for (size_t i = 0; i < profile->process_count; i++) {
        const char *file = profile->processes[i].file;
        bool is_new = !i || !span_equal(folder_of(file), folder_of(profile->processes[i - 1].file));
        if (is_new && try_beside(search, file))
            return true;
    }
    return false;
}

enum binary_status binary_find(struct binary *binary, const struct binary_query *query,
                               enum binary_need need)
{
    const struct profile_module *module = &query->profile->modules[query->module];
    if (module->build_id.bytes == 0)
        return BINARY_NO_BUILD_ID;
    struct search search = {.module = module, .need = need, .found = binary};
    for (size_t i = 0; i < query->paths.count; i++)
        if (try_user_path(&search, query->paths.paths[i]))
            return BINARY_FOUND;
    const char *path = recorded_path_here(module->path);
    if (try_file(&search, "%s", path) || try_build_id_tree(&search, SYSTEM_DEBUG_DIRECTORY) ||
        try_link(&search) || (!search.saw_build && path[0] && try_beside(&search, path)) ||
        try_beside_traces(&search, query->profile))
        return BINARY_FOUND;
    if (!search.saw_build && access(path, R_OK) == 0)
        return BINARY_REBUILT;
    if (search.saw_other_pdb)
        return BINARY_PDB_REBUILT;
    if (!search.saw_build)
        return BINARY_MISSING;
    return search.names_pdb ? BINARY_PDB_MISSING : BINARY_STRIPPED;
}

/* For a function that has only a public symbol, a PDB gives no size. So the module's own file is
 * read too, if it can be found. */
bool binary_read_symbols(struct symbol_table *table, const struct binary *binary,
                         const struct binary_query *query)
{
    struct binary module;
    if (!is_pdb(binary->image) || binary_find(&module, query, NEED_CODE) != BINARY_FOUND)
        return module_file_read_symbols(table, binary->image, (struct span){0}, NULL);
    *table = (struct symbol_table){0};
    pdb_add_symbols(binary->image, table);
    struct pe pe = pe_of(module.image, false);
    bool is_whole = pe_read_symbols(&pe, table);
    binary_close(&module);
    return is_whole;
}
