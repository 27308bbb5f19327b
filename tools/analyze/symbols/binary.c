#include "tools/analyze/symbols/binary.h"

#include <dirent.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/elf.h"
#include "tools/analyze/reader/regular_file.h"

#define SYSTEM_DEBUG_DIRECTORY "/usr/lib/debug"

struct search {
    const struct profile_module *module;
    const char *section;
    struct binary *found;
    bool saw_build;
    char link[NAME_MAX + 1]; /* from the .gnu_debuglink of any file of the right build */
};

const char *path_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool binary_open(struct binary *binary, const char *path)
{
    int descriptor = regular_file_open(path);
    if (descriptor < 0)
        return false;
    *binary = (struct binary){descriptor, regular_file_map(descriptor)};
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

__attribute__((format(printf, 2, 3))) static bool try_file(struct search *search,
                                                           const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    if (length < 0 || (size_t)length >= sizeof path || !binary_open(search->found, path))
        return false;

    struct span image = search->found->image;
    if (span_equal(elf_build_id(image), search->module->build_id)) {
        if (section_contents(image, search->section).bytes)
            return true;
        search->saw_build = true;
        remember_link(search, image);
    }
    binary_close(search->found);
    return false;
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
           try_file(search, "%s/%s", path, path_base_name(module)) ||
           try_file(search, "%s/%s", path, module) ||
           try_file(search, "%s/%s.debug", path, module) || try_each_file_in(search, path);
}

/* The places where GDB looks. The build id stands in for the link's checksum. */
static bool try_link(struct search *search)
{
    const char *module = search->module->path;
    int folder = (int)(path_base_name(module) - module);
    return search->link[0] &&
           (try_file(search, "%.*s%s", folder, module, search->link) ||
            try_file(search, "%.*s.debug/%s", folder, module, search->link) ||
            try_file(search, SYSTEM_DEBUG_DIRECTORY "/%.*s%s", folder, module, search->link));
}

enum binary_status binary_find(struct binary *binary, const struct profile_module *module,
                               const char *section, struct symbol_paths paths)
{
    if (module->build_id.bytes == 0)
        return BINARY_NO_BUILD_ID;
    struct search search = {.module = module, .section = section, .found = binary};
    for (size_t i = 0; i < paths.count; i++)
        if (try_user_path(&search, paths.paths[i]))
            return BINARY_FOUND;
    if (try_file(&search, "%s", module->path) ||
        try_build_id_tree(&search, SYSTEM_DEBUG_DIRECTORY) || try_link(&search))
        return BINARY_FOUND;
    if (search.saw_build)
        return BINARY_STRIPPED;
    return access(module->path, R_OK) == 0 ? BINARY_REBUILT : BINARY_MISSING;
}
