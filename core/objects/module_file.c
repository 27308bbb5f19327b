#include "core/objects/module_file.h"

#include "core/base/path.h"
#include "core/objects/elf.h"
#include "core/objects/pe/pdb.h"

bool module_file_has_build_id(struct span image, struct span build_id)
{
    uint8_t room[PE_BUILD_ID_BYTES];
    struct pe pe = pe_of(image, false);
    struct span id = pe.image.bytes ? pe_build_id(&pe, room) : pdb_build_id(image, room);
    return span_equal(id.bytes ? id : elf_build_id(image), build_id);
}

static struct span try_pdb(const struct pe *pe, struct span folder, struct span name,
                           const struct file_mapper *mapper, bool *lacks_memory)
{
    uint8_t room[PE_BUILD_ID_BYTES];
    struct buffer path = {0};
    buffer_put(&path, folder.data, folder.bytes);
    buffer_put(&path, name.data, name.bytes);
    buffer_put(&path, "", 1);
    *lacks_memory |= path.failed;
    struct span file = path.failed ? (struct span){0} : mapper->map((const char *)path.data);
    buffer_deinit(&path);
    if (!file.bytes || module_file_has_build_id(file, pe_build_id(pe, room)))
        return file;
    mapper->unmap(file);
    return (struct span){0};
}

struct span module_file_map_pdb(struct span image, struct span path,
                                const struct file_mapper *mapper, bool *lacks_memory)
{
    struct pe pe = pe_of(image, false);
    struct span pdb = pe_pdb_path(&pe);
    if (!mapper || !pdb.bytes)
        return (struct span){0};
    struct span folder = {path.data, path.bytes - path_last_part(path).bytes};
    struct span file = try_pdb(&pe, folder, path_last_part(pdb), mapper, lacks_memory);
    return file.bytes ? file : try_pdb(&pe, (struct span){0}, pdb, mapper, lacks_memory);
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
    struct span pdb = module_file_map_pdb(image, path, mapper, &table->text.failed);
    if (pdb.bytes) {
        pdb_add_symbols(pdb, table);
        mapper->unmap(pdb);
    }
    return pe_read_symbols(&pe, table);
}
