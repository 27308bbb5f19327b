#include "bindings/java/libraries.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

#include <trace/trace.h>

#include "bindings/java/agent.h"
#include "core/base/array.h"
#include "core/names/jni_name.h"

static const struct link_map *library_of(const void *address)
{
    Dl_info info;
    void *library;
    return dladdr1(address, &info, &library, RTLD_DL_LINKMAP) ? library : NULL;
}

/* Returns the library's dynamic string table, which names its imports, its exports and the
 * libraries that it needs. */
static struct span dynamic_strings(const struct link_map *library)
{
    uintptr_t address = 0;
    size_t bytes = 0;
    for (const ElfW(Dyn) *entry = library->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_STRTAB)
            address = entry->d_un.d_ptr;
        if (entry->d_tag == DT_STRSZ)
            bytes = entry->d_un.d_val;
    }
    /* Where the dynamic section is read-only, the loader does not add the load address to this
     * entry. */
    if (address < library->l_addr)
        address += library->l_addr;
    return (struct span){(const void *)address, bytes};
}

bool libraries_is_traced(const void *function)
{
    static const char *const SIGNS[] = {"libtrace.so.1", "__cyg_profile_func_enter", "__fentry__"};
    const struct link_map *library = library_of(function);
    /* The C library defines the hooks, and the agent names the runtime, so both would match the
     * strings below. Neither is traced. */
    if (!library || library == library_of(SIGNS) || library == library_of((void *)dladdr1))
        return false;
    /* The JVM's own methods also run while it switches virtual threads, when it must not be asked
     * for a stack. */
    if (library == library_of((void *)(*agent.jvmti)->GetStackTrace))
        return false;
    if (trace_is_hooked(function))
        return true;
    struct span strings = dynamic_strings(library);
    for (size_t i = 0; strings.data && i < COUNT_OF(SIGNS); i++)
        if (memmem(strings.data, strings.bytes, SIGNS[i], strlen(SIGNS[i]) + 1))
            return true;
    return false;
}

bool libraries_shows_as(const void *function, const char *java_name)
{
    Dl_info info;
    struct buffer name = {0};
    bool shows = dladdr(function, &info) && info.dli_saddr == function &&
                 jni_name_demangle(span_of_text(info.dli_sname), false, &name) &&
                 span_equal(buffer_span(&name), span_of_text(java_name));
    buffer_deinit(&name);
    return shows;
}
