/* trace-of-module FILE writes out.trc, with one call of each function of that Windows module or
 * PDB, and no names. So the sweeps need no Wine. */
#include <stdlib.h>

#include "core/objects/module_file.h"
#include "core/objects/pe/pdb.h"
#include "test/support/trace_builder.h"
#include "tools/analysis/sources/debug_info/binary.h"

int main(int argc, char **argv)
{
    struct binary file;
    struct symbol_table table;
    if (argc != 2 || !binary_open(&file, argv[1]) ||
        !module_file_read_symbols(&table, file.image, span_of_text(argv[1]), NULL))
        return EXIT_FAILURE;
    uint8_t room[PE_BUILD_ID_BYTES];
    struct pe pe = pe_of(file.image, false);
    struct span id = pe.image.bytes ? pe_build_id(&pe, room) : pdb_build_id(file.image, room);
    struct trace_builder *b = builder_create();
    struct module_record module = {1, .path = span_of_text("C:/app.exe"), id};
    record_write(&b->modules, CHUNK_MODULES, &module);
    for (size_t i = 0; i < table.count; i++) {
        struct symbol symbol = symbol_table_item(&table, i);
        struct function_record record = {.module = 1, .offset = symbol.offset};
        if (symbol.symbol.bytes)
            builder_call(b, builder_function_record(b, record), 100 + i);
    }
    builder_end(b);
    builder_write_file("out.trc", buffer_span(&b->writer.out));
    builder_destroy(b);
    symbol_table_deinit(&table);
    binary_close(&file);
    return EXIT_SUCCESS;
}
