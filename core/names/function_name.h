/* Turns a function's symbol into the name that reports show and patterns match. The runtime and the
 * analyzer share this code, so a name copied from a report works in TRACE_EXCLUDE. Any thread may
 * call it.
 *
 * The demanglers allocate only through core/base/memory.h. They also use about 20 KiB of stack,
 * plus 100 bytes for each byte of a C++ symbol, so a caller on a small stack must move to a larger
 * one first. */
#ifndef CORE_NAMES_FUNCTION_NAME_H
#define CORE_NAMES_FUNCTION_NAME_H

#include "core/base/buffer.h"

/* A longer symbol stays mangled, because demangling it could overflow a stack of 8 MiB. */
enum { DEMANGLE_MAX_SYMBOL_BYTES = 32 << 10 };

/* Some Fortran symbols do not tell the procedure's name. Such a symbol is followed by this byte and
 * the name from the debug information. */
enum { SOURCE_NAME_MARK = 0x1f };

/* For a function with versions for several processors, the compiler makes a function with this
 * suffix that chooses the version. In a trace it stands for all the versions. */
#define RESOLVER_SUFFIX ".resolver"

/* Tells whether a call of `symbol` is counted when the hooks are passed the address of `given`.
 * That holds if they are the same function, or if `symbol` is a version that `given` chooses. */
bool function_stands_for(struct span given, struct span symbol);

/* Appends the name, without a terminator. The name has no return type, parameter list, ABI tag or
 * compiler suffix (".isra.0"). C++, Rust and Fortran symbols are demangled, and a JNI entry point
 * gets its Java name. A symbol that a linker or a PDB has already demangled gives the same name as
 * its mangled form. A lack of memory shows in out->failed. */
void function_name(struct span symbol, struct buffer *out);

/* Tells whether the function is C++, so that its name may have scopes and template arguments, and
 * its signature may have parameters. */
bool function_is_cxx(struct span symbol);

/* Returns the name that a JNI entry point or a Fortran procedure has in C ("Java_...", "solve_").
 * It is empty for other functions. */
struct span function_link_name(struct span symbol);

/* Returns the symbol as the linker has it, without SOURCE_NAME_MARK and the name after it. */
struct span function_symbol(struct span symbol);

/* Appends everything that the symbol tells, parameters included. For a C function or a Fortran
 * procedure that is the symbol itself. */
void function_signature(struct span symbol, struct buffer *out);

/* Tells whether this is a function of the C or C++ library that is known never to return. */
bool function_never_returns(struct span symbol);

#endif
