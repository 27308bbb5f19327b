#include "core/objects/elf_ifunc.h"

#include "core/code/x86_effect.h"
#include "core/objects/elf_sections.h"

/* musl's header lacks this type of relocation. */
enum { AARCH64_IRELATIVE = 1032 };

static bool is_plt(const struct sections *sections, const Elf64_Shdr *header)
{
    struct span name = section_name(sections, header);
    return span_starts_with(name, ".plt") || span_starts_with(name, ".iplt");
}

static bool is_for_ifunc(const Elf64_Rela *relocation)
{
    uint64_t type = ELF64_R_TYPE(relocation->r_info);
    return type == R_X86_64_IRELATIVE || type == AARCH64_IRELATIVE;
}

static struct span relocations_in(const struct sections *sections, uint64_t index,
                                  const Elf64_Shdr *header)
{
    bool is_for_loader = header->sh_type == SHT_RELA && header->sh_flags & SHF_ALLOC;
    return is_for_loader ? section_bytes(sections, index) : (struct span){0};
}

/* Returns the address of the pointer that a PLT slot jumps through, or 0 if the code is no slot. */
static uint64_t x86_pointer(struct span code, uint64_t address)
{
    struct x86_effect jump;
    return x86_is_stub(code, address, &jump) && jump.reference == X86_POINTER ? jump.address : 0;
}

static uint64_t aarch64_pointer(struct span code, uint64_t address)
{
    uint64_t at = span_fixed(code, 0, 4) == 0xd503245f ? 4 : 0; /* bti c */
    uint64_t adrp = span_fixed(code, at, 4), load = span_fixed(code, at + 4, 4);
    /* adrp x16, page; ldr x17, [x16, offset] */
    if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
        return 0;
    uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3), sign = 1 << 20;
    return ((((address + at) >> 12) + (pages ^ sign) - sign) << 12) + (load >> 10 & 0xfff) * 8;
}

static uint64_t pointer_of_slot(const struct sections *sections, uint64_t offset)
{
    uint64_t machine = span_fixed(sections->image, offsetof(Elf64_Ehdr, e_machine), 2);
    Elf64_Shdr header;
    for (uint64_t i = 0; section_header(sections, i, &header); i++) {
        if (offset - header.sh_addr >= header.sh_size || !is_plt(sections, &header))
            continue;
        struct span code = span_from(section_bytes(sections, i), offset - header.sh_addr);
        return machine == EM_X86_64    ? x86_pointer(code, offset)
               : machine == EM_AARCH64 ? aarch64_pointer(code, offset)
                                       : 0;
    }
    return 0;
}

uint64_t elf_ifunc_follow(struct span image, uint64_t offset)
{
    struct sections sections = sections_of(image);
    uint64_t pointer = pointer_of_slot(&sections, offset);
    Elf64_Shdr header;
    for (uint64_t i = 0; pointer && section_header(&sections, i, &header); i++) {
        struct span table = relocations_in(&sections, i, &header);
        Elf64_Rela entry;
        for (size_t at = 0; span_copy_out(&entry, table, at, sizeof entry); at += sizeof entry)
            if (entry.r_offset == pointer && is_for_ifunc(&entry))
                return (uint64_t)entry.r_addend;
    }
    return offset;
}

void elf_ifunc_copy(struct span image, uint8_t *copy)
{
    struct sections sections = sections_of(image);
    bool has_ifunc = false;
    Elf64_Shdr header;
    for (uint64_t i = 0; section_header(&sections, i, &header); i++) {
        struct span table = relocations_in(&sections, i, &header);
        Elf64_Rela entry;
        for (size_t at = 0; span_copy_out(&entry, table, at, sizeof entry); at += sizeof entry)
            if (is_for_ifunc(&entry)) {
                copy_part(image, span_slice(table, at, sizeof entry), copy);
                has_ifunc = true;
            }
    }
    for (uint64_t i = 0; has_ifunc && section_header(&sections, i, &header); i++)
        if (is_plt(&sections, &header))
            copy_part(image, section_bytes(&sections, i), copy);
}
