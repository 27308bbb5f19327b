/* Tells the loader of the variables of thread_local.h, as a C runtime would. */
#include "runtime/platform/lasting.h"
#include "runtime/platform/windows/system.h"

LASTING ULONG _tls_index;

__attribute__((section(".tls"), aligned(16))) static char start[16] = {0};
__attribute__((section(".tls$ZZZ"))) static char end = 0;

const IMAGE_TLS_DIRECTORY _tls_used = {
    (uintptr_t)start, (uintptr_t)&end, (uintptr_t)&_tls_index, 0, 0, 0};
