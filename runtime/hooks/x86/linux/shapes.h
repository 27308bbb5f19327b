/* Chooses the hook of shaped_hooks.S that fits each call of an untimed function. For the writer. */
#ifndef RUNTIME_HOOKS_X86_LINUX_SHAPES_H
#define RUNTIME_HOOKS_X86_LINUX_SHAPES_H

#include "runtime/patch/patcher.h"

site_redirector shapes_redirect;

#endif
