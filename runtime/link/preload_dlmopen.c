/* Interposes dlmopen. A plugin in a new namespace sees nothing of the runtime unless it was linked
 * with -ltrace, so its hooks are rebound once it is loaded. glibc searches for a file by the run
 * path and the folder of the calling module. The caller is now the runtime, so that part of the
 * search is done here for the real caller. */
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "core/base/array.h"
#include "runtime/hooks/hooks.h"
#include "runtime/link/rebinding.h"

#if HAS_NAMESPACES
/* Appends a text to a path that has `*bytes` bytes so far. False if it does not fit. */
static bool append(char path[PATH_MAX], size_t *bytes, const char *text)
{
    size_t added = strlen(text);
    if (*bytes + added >= PATH_MAX)
        return false;
    memcpy(path + *bytes, text, added + 1);
    *bytes += added;
    return true;
}

static size_t search_bytes(struct link_map *module, Dl_serinfo *sizes)
{
    *sizes = (Dl_serinfo){.dls_size = sizeof *sizes};
    dlinfo(module, RTLD_DI_SERINFOSIZE, sizes);
    return sizes->dls_size > sizeof *sizes ? sizes->dls_size : sizeof *sizes;
}

/* Looks for the file in the caller's search path. The last folders, which the runtime's path has
 * too, are left to glibc, which has a cache for them. */
static bool search_run_path(struct link_map *caller, const char *file, char path[PATH_MAX])
{
    struct link_map *modules[] = {caller, rebinding_module_at(_DYNAMIC)};
    Dl_serinfo *lists[2];
    for (size_t i = 0; i < 2; i++) {
        Dl_serinfo sizes;
        size_t bytes = search_bytes(modules[i], &sizes);
        lists[i] = __builtin_alloca(bytes);
        *lists[i] = sizes;
        if (dlinfo(modules[i], RTLD_DI_SERINFO, lists[i]) != 0)
            return false;
    }
    const Dl_serpath *theirs = lists[0]->dls_serpath, *ours = lists[1]->dls_serpath;
    size_t count = lists[0]->dls_cnt;
    for (size_t own = lists[1]->dls_cnt;
         count && own && strcmp(theirs[count - 1].dls_name, ours[own - 1].dls_name) == 0; own--)
        count--;
    for (size_t i = 0; i < count; i++) {
        size_t bytes = 0;
        if (append(path, &bytes, theirs[i].dls_name) && append(path, &bytes, "/") &&
            append(path, &bytes, file) && access(path, R_OK) == 0)
            return true;
    }
    return false;
}

/* Replaces $ORIGIN by the caller's folder. dlinfo could tell that folder, but crashes for a program
 * whose folder the loader has not needed yet. */
static bool expand_origin(const struct link_map *caller, const char *file, char path[PATH_MAX])
{
    static const char *const forms[] = {"$ORIGIN/", "${ORIGIN}/"};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (strncmp(file, forms[i], strlen(forms[i])) != 0)
            continue;
        size_t bytes = *caller->l_name ? 0 : (size_t)readlink("/proc/self/exe", path, PATH_MAX);
        if (bytes >= PATH_MAX || !append(path, &bytes, caller->l_name))
            return false;
        while (bytes && path[bytes - 1] != '/')
            bytes--;
        return (bytes || append(path, &bytes, "./")) &&
               append(path, &bytes, file + strlen(forms[i]));
    }
    return false;
}

EXPORTED void *dlmopen(Lmid_t nsid, const char *file, int mode)
{
    int saved = errno;
    char path[PATH_MAX];
    struct link_map *caller = rebinding_module_at(__builtin_return_address(0));
    if (caller && file &&
        (strchr(file, '/') ? expand_origin(caller, file, path)
                           : search_run_path(caller, file, path)))
        file = path;
    errno = saved;
    /* In glibc a handle is the module's record. */
    struct link_map *plugin = rebinding_dlmopen(nsid, file, mode);
    if (!plugin || nsid == LM_ID_BASE)
        return plugin;
    saved = errno;
    /* The libraries that the plugin has brought in follow it in the list. */
    for (const struct link_map *library = plugin; library; library = library->l_next)
        rebinding_apply_late(library);
    errno = saved;
    return plugin;
}
#endif
