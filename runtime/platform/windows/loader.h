/* Follows the loader for the DLL's entry point. All of it runs under the loader's lock. */
#ifndef RUNTIME_PLATFORM_WINDOWS_LOADER_H
#define RUNTIME_PLATFORM_WINDOWS_LOADER_H

#include "runtime/platform/windows/system.h"

/* Keeps the runtime loaded for good, and lists the modules. */
void loader_begin(HINSTANCE self);

/* Calls the listener for each module that imports the runtime: at once for those that are
 * loaded, and later before one starts and after it has ended. `before_unwinding` is called on
 * any thread that an exception or a longjmp is about to move. */
void loader_watch(void (*listener)(const void *base, bool is_loaded),
                  void (*before_unwinding)(void));

/* Is called on each new thread. Returns true for the hidden thread. */
bool loader_note_thread(void);
void loader_end_thread(void);

#endif
