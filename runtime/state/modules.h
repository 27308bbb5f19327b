/* The list of modules, which are the program and its libraries: which one is at an address, and
 * where its file is. An unloaded module's last events may still be in a ring buffer, so it is
 * retired only when another module takes its addresses. Each function says who may call it. */
#ifndef RUNTIME_STATE_MODULES_H
#define RUNTIME_STATE_MODULES_H

#include "core/base/buffer.h"
#include "core/format/live.h"
#include "runtime/platform/cpu.h"
#include "runtime/platform/os.h"

struct module {
    struct module *next; /* a module never leaves this list */
    uint32_t id;
    uint64_t start, end, bias;
    struct buffer loader_path, path, build_id;
    struct os_file_info file; /* identifies a file that has no build id */
    _Atomic bool is_retired;
    _Atomic uint64_t seen_at_unloads; /* 1 more than the count of unloads at its last scan */
    struct module_file *_Atomic file_contents;
    struct live_module *live;
    _Atomic bool announces_unloading; /* or is never unloaded; set only in a dormant process */
    bool was_found_unpatchable;
    struct hooked_module *hooking; /* for hooking/hooked_modules.c, which also sets the next two */
    uint32_t wanted_functions, hooked_functions;
};

static inline bool module_is_program(const struct module *module)
{
    return module->loader_path.bytes == 0;
}

/* Adds the modules that the loader has and the list lacks. It also opens the file of the module at
 * the address `instrumented`, before the program can delete that file. For the program's threads,
 * with signals blocked and no lock held. */
void modules_scan(uint64_t instrumented);

/* For the runtime's constructor. It notes the modules that are loaded now, whose code is safe to
 * patch: each either stays for good, or reaches our hooks only through an anchor, which announces
 * its unloading. */
void modules_note_permanent(void);

/* The contents of a module's file, or nothing if the file is gone or is another build. The image
 * maps the file itself, which may be cut short once the module is unloaded, so it is only for a
 * module that is running. The names are a lasting copy of the parts that core/objects/ needs to
 * name functions. Any thread with signals blocked. */
struct span module_image(struct module *module);
struct span module_names(struct module *module);

/* Retires a DLL that is being unloaded, and unmaps its file, since Windows lets nobody replace a
 * mapped file. With signals blocked. */
void modules_close(struct module *module);

/* These four are safe anywhere. The newest module comes first, and modules_find skips retired
 * ones. */
struct module *modules_first(void);
struct module *modules_find(uint64_t address);
/* The size of the thread-local storage of all modules together. */
uint64_t modules_local_bytes(void);
/* How often a module was retired. When this rises, an address may have come to mean another
 * function. */
uint64_t modules_retirements(void);

/* A module that was linked with -ltrace announces itself as it loads. For any other, each entry
 * hook checks in this cache that the calling code's page has been seen since the last dlclose. Safe
 * anywhere. */
enum { KNOWN_PAGES = 1 << 12 };
extern _Atomic uint64_t modules_known_pages[KNOWN_PAGES];

ALWAYS_INLINE bool modules_know_page(uint64_t address)
{
    uint64_t page = address / OS_PAGE_BYTES;
    return atomic_load_explicit(&modules_known_pages[page % KNOWN_PAGES], memory_order_relaxed) ==
           page;
}

/* Puts the address's page into the cache. It returns false instead if the address's module is not
 * known to be current, unless the caller has just scanned. */
bool modules_learn_page(uint64_t address, bool has_scanned);
/* Empties the cache, since a library may have been unloaded. */
void modules_forget_pages(void);

/* Puts the modules that a forked child has inherited into its new live file. With signals blocked,
 * before the process's first scan. */
void modules_publish(void);

#endif
