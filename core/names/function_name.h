/* The name of a function as reports show it and patterns match it, from its symbol alone. The
 * runtime and the analyzer share it, so that a name in a report works in TRACE_EXCLUDE. Any thread.
 *
 * The demanglers take memory only through core/base/memory.h, and from the stack: about 20 KiB,
 * plus 100 bytes for each byte of a C++ symbol. A caller on a small stack must move to a larger one
 * first.
 */
#ifndef CORE_NAMES_FUNCTION_NAME_H
#define CORE_NAMES_FUNCTION_NAME_H

#include "core/base/buffer.h"

/* A longer symbol stays mangled, since it could overflow a stack of 8 MiB. */
enum { DEMANGLE_MAX_SYMBOL_BYTES = 32 << 10 };

/* A symbol that does not tell the function's name may be followed by this byte and the name. */
enum { SOURCE_NAME_MARK = 0x1f };

/* The resolver that a compiler makes for a function with several versions stands for them all. */
#define RESOLVER_SUFFIX ".resolver"

/* Whether hooks that are given the address of `given` count the calls of `symbol`. */
bool function_stands_for(struct span given, struct span symbol);

/* Appends the name, unterminated: no return type, parameter list, ABI tag or compiler suffix
 * (".isra.0"). It reads the symbols of C++, Rust and Fortran, and a JNI entry point gets its Java
 * name. A symbol that a linker or a PDB has already written out gives the same name as the mangled
 * one. Failure shows in out->failed. */
void function_name(struct span symbol, struct buffer *out);

/* Whether the name may have scopes and template arguments, and the signature parameters. */
bool function_is_cxx(struct span symbol);

/* The name that a JNI entry point or a Fortran procedure has in C ("Java_...", "solve_"). Empty for
 * other functions. */
struct span function_link_name(struct span symbol);

/* The symbol as the linker has it, without a name after SOURCE_NAME_MARK. */
struct span function_symbol(struct span symbol);

/* Appends all that the symbol says. For a C function or a Fortran procedure that is the symbol
 * itself. */
void function_signature(struct span symbol, struct buffer *out);

#endif
