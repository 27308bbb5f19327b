#include "core/objects/module_file.h"

#include "core/base/path.h"
#include "core/objects/elf.h"
#include "core/objects/pdb.h"

bool module_file_has_build_id(struct span image, struct span build_id)
{
    uint8_t room[PE_BUILD_ID_BYTES];
    struct pe pe = pe_of(image, false);
    struct span id = pe.image.bytes ? pe_build_id(&pe, room) : pdb_build_id(image, room);
    return span_equal(id.bytes ? id : elf_build_id(image), build_id);
}

static bool try_pdb(struct symbol_table *table, const struct pe *pe, struct span folder,
                    struct span name, const struct file_mapper *mapper)
{
    uint8_t room[PE_BUILD_ID_BYTES];
    struct buffer path = {0};
    buffer_put(&path, folder.data, folder.bytes);
    buffer_put(&path, name.data, name.bytes);
    buffer_put(&path, "", 1);
    table->text.failed |= path.failed;
    struct span file = path.failed ? (struct span){0} : mapper->map((const char *)path.data);
    buffer_deinit(&path);
    if (!file.bytes)
        return false;
    bool matches = module_file_has_build_id(file, pe_build_id(pe, room));
    if (matches)
        pdb_add_symbols(file, table);
    mapper->unmap(file);
    return matches;
}

bool module_file_read_symbols(struct symbol_table *table, struct span image, struct span path,
                              const struct file_mapper *mapper)
{
    uint8_t room[PE_BUILD_ID_BYTES];
    struct pe pe = pe_of(image, false);
    if (!pe.image.bytes && !pdb_build_id(image, room).bytes)
        return elf_read_symbols(table, image);
    *table = (struct symbol_table){0};
    pdb_add_symbols(image, table);
    struct span pdb = pe_pdb_path(&pe);
    struct span folder = {path.data, path.bytes - path_last_part(path).bytes};
    if (mapper && pdb.bytes && !try_pdb(table, &pe, folder, path_last_part(pdb), mapper))
        try_pdb(table, &pe, (struct span){0}, pdb, mapper);
    return pe_read_symbols(&pe, table);
}
