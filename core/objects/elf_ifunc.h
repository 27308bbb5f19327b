/* Follows the PLT slot of an IFUNC, which is a function whose version is chosen as the program
 * loads. For a function with `target_clones`, GCC passes the hooks the address of that slot, and
 * most linkers give the slot no symbol. Any thread may call it. */
#ifndef CORE_OBJECTS_ELF_IFUNC_H
#define CORE_OBJECTS_ELF_IFUNC_H

#include "core/base/buffer.h"

/* If an IFUNC's slot starts at `offset`, returns the offset of the IFUNC's symbol, which lies at
 * the function that chooses the version. Any other offset is returned unchanged. It knows the slots
 * of x86-64 and AArch64. */
uint64_t elf_ifunc_follow(struct span image, uint64_t offset);

/* Copies the parts of a file that elf_ifunc_follow reads. elf_copy_names calls it. */
void elf_ifunc_copy(struct span image, uint8_t *copy);

#endif
