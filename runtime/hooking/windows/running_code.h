/* Changes code that other threads may be running, while they are suspended. For the writer. */
#ifndef RUNTIME_HOOKING_WINDOWS_RUNNING_CODE_H
#define RUNTIME_HOOKING_WINDOWS_RUNNING_CODE_H

#include <stdbool.h>
#include <stdint.h>

/* Writes the patches of all modules, or undoes them. It raises `longest_stop_ns` to the time for
 * which threads stood still. On failure it posts a message. */
bool running_code_change(bool is_hooked, uint64_t *longest_stop_ns);

/* Where in its module a thread can go on that stands in a trampoline, once the patches are undone.
 * It is `pc` itself if there is no such place. */
uint64_t running_code_original(uint64_t pc);

#endif
