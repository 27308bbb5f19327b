/* Records any hook call, however it came about. The fast paths do the same for the common ones. For
 * the hooks. */
#ifndef RUNTIME_HOOKS_GENERAL_H
#define RUNTIME_HOOKS_GENERAL_H

#include "runtime/hooks/local.h"

void general_record(const struct hook_call *call);

#endif
