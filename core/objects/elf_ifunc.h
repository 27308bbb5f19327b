/* Follows the PLT slot of an IFUNC. GCC gives the hooks that slot as the address of a function with
 * `target_clones`, and most linkers give the slot no symbol. Any thread. */
#ifndef CORE_OBJECTS_ELF_IFUNC_H
#define CORE_OBJECTS_ELF_IFUNC_H

#include "core/base/buffer.h"

/* If such a slot starts at `offset`, this is where the IFUNC's symbol lies, which is at its
 * resolver. Any other offset comes back as it is. It knows the slots of x86-64 and AArch64. */
uint64_t elf_ifunc_follow(struct span image, uint64_t offset);

/* The share of elf_copy_names that elf_ifunc_follow needs. */
void elf_ifunc_copy(struct span image, uint8_t *copy);

#endif
