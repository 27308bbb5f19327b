#include "core/objects/variables.h"

#include "core/objects/dwarf_files.h"
#include "core/objects/elf_sections.h"
#include "core/objects/pe/pdb.h"

struct search {
    uint64_t offset, lowest;
    struct buffer *symbol;
    uint64_t *distance;
};

static void consider(void *context, uint64_t start, struct span name)
{
    struct search *search = context;
    if (start > search->offset || start < search->lowest || !name.bytes ||
        span_starts_with(name, ".") ||
        (span_starts_with(name, "__") && search->symbol->bytes && start == search->lowest))
        return;
    search->lowest = start;
    *search->distance = search->offset - start;
    search->symbol->bytes = 0;
    buffer_put(search->symbol, name.data, name.bytes);
}

static void consider_of_pdb(void *search, const struct pdb_symbol *symbol)
{
    if (symbol->is_variable)
        consider(search, symbol->offset, symbol->name);
}

static void search_elf(struct span image, struct search *search)
{
    struct sections sections = sections_of(image);
    Elf64_Shdr header;
    Elf64_Sym symbol;
    for (uint64_t i = 0; section_header(&sections, i, &header); i++) {
        bool has_symbols = header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM;
        struct span table = has_symbols ? section_bytes(&sections, i) : (struct span){0};
        for (size_t at = 0; span_copy_out(&symbol, table, at, sizeof symbol); at += sizeof symbol)
            if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT &&
                search->offset - symbol.st_value < symbol.st_size)
                consider(search, symbol.st_value,
                         span_text_at(section_bytes(&sections, header.sh_link), symbol.st_name));
    }
}

void variables_find(struct span image, struct span path, const struct file_mapper *mapper,
                    uint64_t offset, struct buffer *symbol, uint64_t *distance)
{
    struct pe pe = pe_of(image, false);
    struct search search = {offset, pe_section_holding(&pe, offset).offset, symbol, NULL};
    search.distance = distance;
    search_elf(image, &search);
    struct span separate =
        symbol->bytes ? (struct span){0} : dwarf_files_map_separate(image, path, mapper, NULL);
    if (separate.bytes) {
        search_elf(separate, &search);
        mapper->unmap(separate);
    }
    pe_each_coff_symbol(&pe, consider, &search);
    struct span pdb = module_file_map_pdb(image, path, mapper, &symbol->failed);
    if (pdb.bytes) {
        pdb_visit_symbols(pdb, consider_of_pdb, &search);
        mapper->unmap(pdb);
    }
}
