/* Follows the loader for the DLL's entry point. All of it runs under the loader's lock. */
#ifndef RUNTIME_PLATFORM_WINDOWS_LOADER_H
#define RUNTIME_PLATFORM_WINDOWS_LOADER_H

#include "runtime/platform/windows/system.h"

/* Keeps the runtime loaded for good, and lists the modules. */
void loader_begin(HINSTANCE self);

/* Calls the listener at once for each loaded module that imports the runtime. Later it calls it
 * before any module starts, and after one has ended. `before_unwinding` is called on any thread
 * that an exception or a longjmp is about to move. */
typedef void loader_listener(const void *base, bool is_loaded, bool imports_runtime);
void loader_watch(loader_listener *listener, void (*before_unwinding)(void));

/* A function that a loaded module exports, or NULL. */
void (*loader_export(const wchar_t *module, const char *name))(void);

/* Points a loaded module's imports of one function at another. Returns false if it has none. */
bool loader_divert(const wchar_t *module, void (*from)(void), void (*to)(void));

/* Is called on each new thread. Returns true for one that only runs the runtime. */
bool loader_note_thread(void);
void loader_end_thread(void);

#endif
