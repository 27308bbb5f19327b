/* Gives hooks to modules that were built without them, and to the library calls of any module, as
 * the settings ask. For the writer. `only` is one module, or NULL for all that are loaded. */
#ifndef RUNTIME_HOOKING_HOOKED_MODULES_H
#define RUNTIME_HOOKING_HOOKED_MODULES_H

#include "core/format/attach_block.h"
#include "runtime/patch/patcher.h"
#include "runtime/platform/trampolines.h"

/* What has been decided about a module. It lasts, and serves again if the module is loaded anew at
 * the same place. A forked child inherits it with the code. */
struct hooked_module {
    unsigned wants;
    bool is_planned;
    struct trampolines trampolines; /* its `bytes` is 0 if the module is left alone */
    struct plan plan;
    struct buffer parts; /* of struct plan_part, as the plan has left them */
    struct attach_module listing;
};

/* The modules that have trampolines, for trace-ctl to read. */
extern const struct attach_module *_Atomic hooked_modules_listed;

/* Whether the settings ask for hooks in the module. It reads only the module's file. */
bool hooked_modules_choose(struct naming *naming, struct module *module);

/* Chooses the modules, and makes their plans and trampolines. The program is not changed yet. */
void hooked_modules_prepare(struct patcher *patcher, struct module *only);

/* These write the patches, unless they are in place. No thread may be running the modules' code,
 * except that on Windows the first suspends all threads for NULL. */
void hooked_modules_write(struct module *only);
void hooked_modules_write_idle(struct module *only);

/* Writes or undoes one module's patches, without the heap. Returns an error. The second is for code
 * that may have only some of them. */
int hooked_modules_change(const struct hooked_module *hooked, bool is_hooked);
int hooked_modules_rewrite(const struct hooked_module *hooked, bool is_hooked);
bool hooked_modules_are_written(const struct hooked_module *hooked);

/* Whether hooked_modules_prepare has ever run. Safe anywhere. */
bool hooked_modules_were_chosen(void);

/* Tells a new trace how the modules that the process has inherited were hooked. */
void hooked_modules_announce(struct naming *naming);

/* Tells which modules have lost hooks to a debugger, or came too late to get any. */
void hooked_modules_report_missing(void);

/* The address of the function with hooks that holds an address, or 0. */
uint64_t hooked_modules_function_at(uint64_t address);

/* The import through which the library call with this return address goes, or 0. */
uint64_t hooked_modules_import_before(uint64_t return_address);

/* Whether the calls of a function that a library exports under this symbol get rows. */
bool hooked_modules_see_calls_of(const struct module *library, struct span symbol);

#endif
