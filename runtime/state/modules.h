/* The program and its libraries: which one is at an address, and where its file is. A module stays
 * listed after it is unloaded, until another takes its addresses, since its last events may still
 * be in a ring buffer. */
#ifndef RUNTIME_STATE_MODULES_H
#define RUNTIME_STATE_MODULES_H

#include "core/base/buffer.h"
#include "core/format/live.h"
#include "runtime/platform/cpu.h"
#include "runtime/platform/os.h"

struct module {
    struct module *next; /* never leaves this list */
    uint32_t id;
    uint64_t start, end, bias;
    struct buffer loader_path, path, build_id;
    struct os_file_info file; /* stands in for a missing build id */
    _Atomic bool is_retired;
    _Atomic uint64_t seen_at_unloads;
    struct module_file *_Atomic file_contents;
    struct live_module *live;
    _Atomic bool announces_unloading; /* or never; known only in a dormant process */
    bool was_found_unpatchable;
};

static inline bool module_is_program(const struct module *module)
{
    return module->loader_path.bytes == 0;
}

/* For the program's threads, with signals blocked and no lock held. Catches up with the loader, and
 * opens the file of the module at `instrumented` before the program can delete it. */
void modules_scan(uint64_t instrumented);

/* From the runtime's constructor: the modules that are loaded now stay for good, or bind no hook of
 * ours unless they announce themselves. */
void modules_note_permanent(void);

/* Any thread with signals blocked. Both are empty if the file is gone or is another build. The
 * image maps the file, which may be cut short once the module is unloaded, so it is only for a
 * module that is running. The names are a copy, for the functions of core/objects/elf.h. */
struct span module_image(struct module *module);
struct span module_names(struct module *module);

/* With signals blocked, for a DLL that is being unloaded: a mapped file could not be rebuilt. */
void modules_close(struct module *module);

/* Safe anywhere. */
struct module *modules_first(void);
struct module *modules_find(uint64_t address);
/* The thread-local storage of all modules. */
uint64_t modules_local_bytes(void);
/* Rises whenever addresses change their meaning. */
uint64_t modules_retirements(void);

/* A module linked with -ltrace announces itself as it loads. For the others, the hooks check on
 * every entry that the calling code's page has been seen since the last dlclose. Safe anywhere. */
enum { KNOWN_PAGES = 1 << 12 };
extern _Atomic uint64_t modules_known_pages[KNOWN_PAGES];

ALWAYS_INLINE bool modules_know_page(uint64_t address)
{
    uint64_t page = address / OS_PAGE_BYTES;
    return atomic_load_explicit(&modules_known_pages[page % KNOWN_PAGES], memory_order_relaxed) ==
           page;
}

/* False if that takes a scan first. */
bool modules_learn_page(uint64_t address, bool has_scanned);
void modules_forget_pages(void);

void modules_publish(void);

#endif
