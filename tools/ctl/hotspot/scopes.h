/* Reads which methods were inlined where in a compiled method. Its table of positions leads from an
 * address to a scope: a method, a place in its bytecode, and the scope that it was inlined into. A
 * scope is known by its offset in the table of scopes. One thread at a time. */
#ifndef TOOLS_CTL_HOTSPOT_SCOPES_H
#define TOOLS_CTL_HOTSPOT_SCOPES_H

#include "tools/ctl/hotspot/code_cache.h"
#include "tools/ctl/hotspot/methods.h"

/* Stands for the compiled method itself, at an unknown place. */
enum { OUTERMOST_SCOPE = 0 };

/* A position stands at the end of the code that it describes. */
size_t position_count(const struct vm *vm, const struct blob *blob);
uint64_t position_pc(const struct vm *vm, const struct blob *blob, size_t index);
/* Outside the table, this gives OUTERMOST_SCOPE. */
uint32_t position_scope(const struct vm *vm, const struct blob *blob, size_t index);
/* Returns the index of the first position at or after an address. */
size_t position_after(const struct vm *vm, const struct blob *blob, uint64_t pc);

/* Returns the innermost inlined call that both scopes lie in, as `a` or a scope around `a`. */
uint32_t scope_common(const struct vm *vm, const struct blob *blob, uint32_t a, uint32_t b);

/* Returns the bytecode at the scope's place, or 0. */
uint8_t scope_bytecode(struct java_methods *methods, const struct blob *blob, uint32_t scope);

/* Returns the scope, or the innermost around it, whose place lies in a loop of its bytecode. */
uint32_t scope_in_loop(struct java_methods *methods, const struct blob *blob, uint32_t scope);

/* Appends the frames of a scope and those around it. Returns false if a method cannot be read. */
bool scope_put_frames(struct java_methods *methods, const struct blob *blob, uint32_t scope,
                      bool has_line, struct buffer *frames);

#endif
