#include "tools/ctl/sampling/linux/walk/mapped_files.h"

#include <elf.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

#include "core/base/arithmetic.h"
#include "core/base/cursor.h"
#include "tools/analysis/base/append.h"
#include "tools/analysis/base/regular_file.h"
#include "tools/ctl/process/linux/procfs.h"
#include "tools/platform/system.h"

bool mapped_files_next(char **rest, struct reported_mapping *mapping, const char **permissions)
{
    char *line = *rest, *end = strchr(line, '\n');
    if (!end)
        return false;
    *end = '\0';
    *rest = end + 1;
    mapping->start = strtoull(line, &line, 16);
    mapping->end = strtoull(line + 1, &line, 16);
    *permissions = line + 1;
    mapping->file_offset = strtoull(line + 5, &line, 16);
    mapping->inode = strtoull(strchrnul(line + 1, ' '), &line, 10);
    mapping->path = line + strspn(line, " ");
    return true;
}

/* Returns where the file's start is mapped. Where two segments share a page of the file, the later
 * one may have changed its copy. */
static uint64_t read_image(pid_t task, const struct reported_mapping *code, struct buffer *image)
{
    struct buffer maps = {0};
    struct reported_mapping part;
    const char *permissions;
    uint64_t base = 0;
    proc_read(task, "maps", &maps);
    for (char *rest = (char *)terminated(&maps); mapped_files_next(&rest, &part, &permissions);) {
        uint64_t end = part.file_offset + part.end - part.start, known = image->bytes;
        if (part.inode != code->inode || strncmp(part.path, code->path, strlen(code->path)) != 0 ||
            permissions[0] != 'r' || end <= known || !buffer_item(image, end - 1, 1))
            continue;
        uint64_t shared = less(known, part.file_offset),
                 bytes = less(part.end - part.start, shared);
        base = base ? base : part.start;
        process_vm_readv(task, &(struct iovec){image->data + end - bytes, bytes}, 1,
                         &(struct iovec){(void *)(uintptr_t)(part.end - bytes), bytes}, 1, 0);
    }
    buffer_deinit(&maps);
    return base;
}

static bool segment_at(struct span image, size_t index, Elf64_Phdr *segment)
{
    Elf64_Ehdr header;
    return span_copy_out(&header, image, 0, sizeof header) && index < header.e_phnum &&
           span_copy_out(segment, image, header.e_phoff + index * sizeof *segment, sizeof *segment);
}

/* It reaches to the end of its segment. */
static Elf64_Shdr section_at(struct span image, uint64_t address, uint32_t type)
{
    Elf64_Phdr segment;
    for (size_t i = 0; segment_at(image, i, &segment); i++) {
        uint64_t at = address - segment.p_vaddr;
        if (segment.p_type == PT_LOAD && at < segment.p_filesz)
            return (Elf64_Shdr){.sh_type = type,
                                .sh_addr = address,
                                .sh_offset = segment.p_offset + at,
                                .sh_size = segment.p_filesz - at};
    }
    return (Elf64_Shdr){0};
}

enum { NAMES = 1, SYMBOLS, SYMBOL_NAMES, UNWIND_TABLES, FIRST_NOTES, MOST_SECTIONS = 12 };

/* The loader may have added the base to the addresses. The symbols end where the next table begins.
 */
static void find_symbols(struct span image, struct span dynamic, uint64_t base,
                         Elf64_Shdr *sections)
{
    Elf64_Shdr *symbols = &sections[SYMBOLS];
    Elf64_Dyn entry;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t at = 0; span_copy_out(&entry, dynamic, at, sizeof entry) && entry.d_tag;
             at += sizeof entry) {
            uint64_t address = entry.d_un.d_ptr - (entry.d_un.d_ptr >= base ? base : 0);
            if (entry.d_tag == DT_SYMTAB && !pass)
                *symbols = section_at(image, address, SHT_DYNSYM);
            if (entry.d_tag == DT_STRTAB)
                sections[SYMBOL_NAMES] = section_at(image, address, SHT_STRTAB);
            bool is_table = entry.d_tag == DT_STRTAB || entry.d_tag == DT_VERSYM ||
                            entry.d_tag == DT_HASH || entry.d_tag == DT_GNU_HASH;
            if (is_table && address - symbols->sh_addr < symbols->sh_size)
                symbols->sh_size = address - symbols->sh_addr;
        }
    }
    symbols->sh_link = SYMBOL_NAMES;
    symbols->sh_entsize = sizeof(Elf64_Sym);
}

/* Section headers are not loaded, but the segments tell where the sections that matter are. */
static void add_sections(struct buffer *file, uint64_t base)
{
    static const char TEXT[16] = "\0.eh_frame";
    struct span image = buffer_span(file);
    Elf64_Shdr sections[MOST_SECTIONS] = {
        [NAMES] = {.sh_type = SHT_STRTAB, .sh_offset = image.bytes, .sh_size = sizeof TEXT}};
    uint16_t count = FIRST_NOTES;
    Elf64_Phdr segment;
    for (size_t i = 0; segment_at(image, i, &segment); i++) {
        struct span contents = span_slice(image, segment.p_offset, segment.p_filesz);
        if (segment.p_type == PT_DYNAMIC)
            find_symbols(image, contents, base, sections);
        if (segment.p_type == PT_GNU_EH_FRAME)
            sections[UNWIND_TABLES] = section_at(
                image, segment.p_vaddr + 4 + (uint64_t)(int32_t)span_fixed(contents, 4, 4),
                SHT_PROGBITS);
        if (segment.p_type == PT_NOTE && count < MOST_SECTIONS)
            sections[count++] = (Elf64_Shdr){.sh_type = SHT_NOTE,
                                             .sh_offset = segment.p_offset,
                                             .sh_size = segment.p_filesz,
                                             .sh_addralign = segment.p_align};
    }
    sections[UNWIND_TABLES].sh_name = 1;
    Elf64_Ehdr *header = (void *)file->data;
    header->e_shoff = image.bytes + sizeof TEXT;
    header->e_shnum = count;
    header->e_shstrndx = NAMES;
    buffer_put(file, TEXT, sizeof TEXT);
    buffer_put(file, sections, count * sizeof *sections);
}

int mapped_files_copy(pid_t task, const struct reported_mapping *code)
{
    struct buffer file = {0};
    uint64_t base = read_image(task, code, &file);
    bool is_elf = file.bytes >= sizeof(Elf64_Ehdr) && memcmp(file.data, ELFMAG, SELFMAG) == 0;
    Elf32_Ehdr *narrow = (void *)file.data;
    if (is_elf && code->inode && narrow->e_ident[EI_CLASS] == ELFCLASS32)
        narrow->e_shoff = narrow->e_shnum = narrow->e_shstrndx = 0;
    else if (is_elf && code->inode)
        add_sections(&file, base);
    int descriptor = is_elf && !file.failed ? system_create_scratch() : -1;
    if (descriptor >= 0)
        regular_file_write(descriptor, 0, buffer_span(&file));
    buffer_deinit(&file);
    return descriptor;
}
