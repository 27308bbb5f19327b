#include "core/objects/pe/pdb.h"

#include "core/base/cursor.h"
#include "core/base/path.h"
#include "core/objects/pe/pdb_streams.h"

enum { STREAM_INFO = 1, STREAM_MODULES = 3 };

enum {
    MODULES_HEADER_BYTES = 64,
    MODULE_FIELDS_BYTES = 64,
    SECTION_BYTES = 40,
    SECTIONS_STREAM_AT = 10,
    PUBLIC_IS_CODE = 3,
    MACHINE_AT = 58,
    MACHINE_X86 = 0x14c,
};

enum {
    RECORD_LOCAL_VARIABLE = 0x110c,
    RECORD_GLOBAL_VARIABLE = 0x110d,
    RECORD_PUBLIC = 0x110e,
    RECORD_LOCAL_PROCEDURE = 0x110f,
    RECORD_GLOBAL_PROCEDURE = 0x1110,
    RECORD_TRAMPOLINE = 0x112c,
    RECORD_LOCAL_PROCEDURE_ID = 0x1146,
    RECORD_GLOBAL_PROCEDURE_ID = 0x1147,
};

enum { TABLE_OF_LINES = 0xf2, TABLE_OF_FILES = 0xf4 };

/* The build id is a GUID and an age. Tools that add to a PDB raise the age in its info stream, so
 * the age is taken from the modules' stream, where it still matches the module's. */
struct span pdb_build_id(struct span file, uint8_t room[PE_BUILD_ID_BYTES])
{
    bool is_pdb = pdb_stream_copy(room, pdb_stream_find(file, STREAM_INFO), 12, 16) &&
                  pdb_stream_copy(room + 16, pdb_stream_find(file, STREAM_MODULES), 8, 4);
    return (struct span){room, is_pdb ? PE_BUILD_ID_BYTES : 0};
}

/* The info stream ends with a list of features, of four bytes each. There are only four kinds, and
 * the small numbers before the list cannot be mistaken for one. */
bool pdb_is_partial(struct span file)
{
    struct pdb_stream info = pdb_stream_find(file, STREAM_INFO);
    uint8_t feature[4];
    for (uint64_t i = 1; i <= 4 && pdb_stream_copy(feature, info, info.bytes - 4 * i, 4); i++)
        if (span_equal((struct span){feature, 4}, span_of_text("MINI")))
            return true;
    return false;
}

/* The parts of the modules' stream, which Microsoft calls DBI. In a PDB, "module" means an object
 * file. */
struct index {
    struct buffer stream, sections;
    struct span modules, files;
    uint64_t publics_stream;
};

static struct index open_index(struct pdb_streams *pdb)
{
    struct index index = {0};
    struct span header = pdb_streams_read(pdb, STREAM_MODULES, UINT32_MAX, &index.stream);
    struct cursor parts = cursor_over(span_from(header, MODULES_HEADER_BYTES));
    index.publics_stream = span_fixed(header, 20, 2);
    index.modules = cursor_take(&parts, span_fixed(header, 24, 4));
    cursor_take(&parts, span_fixed(header, 28, 4) + span_fixed(header, 32, 4));
    index.files = cursor_take(&parts, span_fixed(header, 36, 4));
    cursor_take(&parts, span_fixed(header, 40, 4) + span_fixed(header, 52, 4));
    struct span further_streams = cursor_take(&parts, span_fixed(header, 48, 4));
    pdb_streams_read(pdb, span_fixed(further_streams, SECTIONS_STREAM_AT, 2), UINT32_MAX,
                     &index.sections);
    return index;
}

static void close_index(struct index *index)
{
    buffer_deinit(&index->stream);
    buffer_deinit(&index->sections);
}

/* Takes the next module's record: fixed fields, its name, and its library's name. The result is
 * empty after the last module. */
static struct span take_module(struct span *modules)
{
    struct span module = modules->bytes < MODULE_FIELDS_BYTES ? (struct span){0} : *modules;
    uint64_t bytes = MODULE_FIELDS_BYTES + span_text_at(module, MODULE_FIELDS_BYTES).bytes + 1;
    bytes += span_text_at(module, bytes).bytes + 1;
    *modules = span_from(module, (bytes + 3) & ~(uint64_t)3);
    return module;
}

/* Turns a section number and an offset into an offset in the module. Returns 0 for code that the
 * linker discarded. */
static uint64_t offset_in(struct span sections, uint64_t section, uint64_t offset)
{
    uint64_t start = section ? span_fixed(sections, (section - 1) * SECTION_BYTES + 12, 4) : 0;
    return start ? start + offset : 0;
}

/* `place` starts with an offset and the number of its section. */
static uint64_t offset_of(struct span sections, struct span place)
{
    return offset_in(sections, span_fixed(place, 4, 2), span_fixed(place, 0, 4));
}

struct reading {
    struct symbol_table *table;
    struct span sections;
    struct span object;  /* the object file whose records are being read */
    struct span sources; /* for each of its source files, an offset in source_names */
    struct span source_names;
    uint32_t unit; /* the unit's name in the table, or 0 until it is first needed */
    bool is_32;
};

static void add(struct reading *reading, struct span place, struct span name,
                struct symbol_entry entry)
{
    entry.offset = offset_of(reading->sections, place);
    if (!entry.offset)
        return;
    entry.name = symbol_table_keep(reading->table, name);
    symbol_table_add(reading->table, entry);
}

/* The record has the offsets of the thunk and of its target, and then their sections. */
static void add_thunk(struct reading *reading, struct span record)
{
    uint64_t thunk =
        offset_in(reading->sections, span_fixed(record, 14, 2), span_fixed(record, 6, 4));
    uint64_t target =
        offset_in(reading->sections, span_fixed(record, 16, 2), span_fixed(record, 10, 4));
    if (thunk && target)
        symbol_table_add(reading->table,
                         (struct symbol_entry){thunk, (uint32_t)target, 0, 0, SYMBOL_THUNK});
}

/* Guesses which file an object was compiled from, since a PDB lists sources and headers in no set
 * order. It prefers a C or C++ file whose name starts like the object's. The object's own name is
 * the last resort, because a compiler that also links gives the object a new name in each build. */
static struct span main_source(const struct reading *reading)
{
    struct span object = path_last_part(reading->object), best = object;
    size_t best_score = 0;
    for (struct cursor list = cursor_over(reading->sources); list.left;) {
        struct span path = span_text_at(reading->source_names, cursor_fixed(&list, 4));
        struct span name = path_last_part(path);
        size_t stem = name.bytes;
        while (stem && span_fixed(name, --stem, 1) != '.')
            continue;
        bool is_alike =
            span_equal_in_any_case(span_slice(name, 0, stem), span_slice(object, 0, stem));
        size_t score = 1 + (is_alike ? stem : 0);
        if (stem && lower_case((uint8_t)span_fixed(name, stem + 1, 1)) == 'c' &&
            score > best_score) {
            best = name;
            best_score = score;
        }
    }
    return best;
}

static uint32_t unit_of(struct reading *reading)
{
    if (!reading->unit)
        reading->unit = symbol_table_keep(reading->table, main_source(reading));
    return reading->unit;
}

static struct span public_name(const struct reading *reading, struct span record)
{
    struct span name = span_text_at(record, 12);
    return reading->is_32 ? pe_undecorated(name) : name;
}

/* Both kinds of record are needed: only a public symbol has the parameters in its name, and only a
 * procedure record has the size. */
static void read_records(struct reading *reading, struct span records)
{
    for (struct cursor cursor = cursor_over(records); cursor.left;) {
        struct span record = cursor_take(&cursor, cursor_fixed(&cursor, 2));
        uint64_t kind = span_fixed(record, 0, 2);
        bool is_local = kind == RECORD_LOCAL_PROCEDURE || kind == RECORD_LOCAL_PROCEDURE_ID;
        if (kind == RECORD_PUBLIC && span_fixed(record, 2, 4) & PUBLIC_IS_CODE)
            add(reading, span_from(record, 6), public_name(reading, record),
                (struct symbol_entry){0});
        else if (kind == RECORD_TRAMPOLINE)
            add_thunk(reading, record);
        else if (is_local || kind == RECORD_GLOBAL_PROCEDURE || kind == RECORD_GLOBAL_PROCEDURE_ID)
            add(reading, span_from(record, 30), span_text_at(record, 37),
                (struct symbol_entry){.bytes = (uint32_t)span_fixed(record, 14, 4),
                                      .unit = is_local ? unit_of(reading) : 0,
                                      .flags = is_local ? 0 : SYMBOL_SPARE});
    }
}

/* `files` holds, in order: the number of modules; two arrays with an entry for each module, the
 * second of which counts its source files; the offset of each source file's name; and the names. */
static void read_modules(struct pdb_streams *pdb, struct reading *reading, struct span modules,
                         struct span files, struct buffer *records)
{
    uint64_t array_bytes = 2 * span_fixed(files, 0, 2), names_at = 4 + 2 * array_bytes;
    struct cursor counts = cursor_over(span_slice(files, 4 + array_bytes, array_bytes));
    struct cursor sources = cursor_over(span_from(files, names_at));
    for (struct cursor all = counts; all.left;)
        names_at += 4 * cursor_fixed(&all, 2);
    reading->source_names = span_from(files, names_at);
    for (struct span fields; (fields = take_module(&modules)).bytes;) {
        reading->object = span_text_at(fields, MODULE_FIELDS_BYTES);
        reading->sources = cursor_take(&sources, 4 * cursor_fixed(&counts, 2));
        reading->unit = 0;
        struct span stream =
            pdb_streams_read(pdb, span_fixed(fields, 34, 2), span_fixed(fields, 36, 4), records);
        read_records(reading, span_from(stream, 4));
    }
}

void pdb_add_symbols(struct span file, struct symbol_table *table)
{
    struct pdb_streams pdb;
    pdb_streams_init(&pdb, file);
    struct index index = open_index(&pdb);
    struct buffer records = {0};
    struct reading reading = {.table = table,
                              .sections = buffer_span(&index.sections),
                              .is_32 = span_fixed(buffer_span(&index.stream), MACHINE_AT, 2) ==
                                       MACHINE_X86};
    read_records(&reading, pdb_streams_read(&pdb, index.publics_stream, UINT32_MAX, &records));
    read_modules(&pdb, &reading, index.modules, index.files, &records);
    table->text.failed |= pdb.failed;
    buffer_deinit(&records);
    close_index(&index);
    pdb_streams_deinit(&pdb);
}

static void visit_records(struct span records, struct span sections, pdb_symbol_visitor *visit,
                          void *context)
{
    for (struct cursor cursor = cursor_over(records); cursor.left;) {
        struct span record = cursor_take(&cursor, cursor_fixed(&cursor, 2));
        uint64_t kind = span_fixed(record, 0, 2);
        bool is_variable = kind == RECORD_LOCAL_VARIABLE || kind == RECORD_GLOBAL_VARIABLE;
        if (is_variable || kind == RECORD_LOCAL_PROCEDURE || kind == RECORD_GLOBAL_PROCEDURE)
            visit(context,
                  &(struct pdb_symbol){
                      .offset = offset_of(sections, span_from(record, is_variable ? 6 : 30)),
                      .name = span_text_at(record, is_variable ? 12 : 37),
                      .type = (uint32_t)span_fixed(record, is_variable ? 2 : 26, 4),
                      .is_variable = is_variable,
                      .is_static = kind == RECORD_LOCAL_PROCEDURE,
                      .rest = {cursor.at, cursor.left}});
    }
}

bool pdb_visit_symbols(struct span file, pdb_symbol_visitor *visit, void *context)
{
    struct pdb_streams pdb;
    pdb_streams_init(&pdb, file);
    struct index index = open_index(&pdb);
    struct span sections = buffer_span(&index.sections);
    struct buffer records = {0};
    visit_records(pdb_streams_read(&pdb, index.publics_stream, UINT32_MAX, &records), sections,
                  visit, context);
    for (struct span fields; (fields = take_module(&index.modules)).bytes;) {
        struct span stream =
            pdb_streams_read(&pdb, span_fixed(fields, 34, 2), span_fixed(fields, 36, 4), &records);
        visit_records(span_from(stream, 4), sections, visit, context);
    }
    buffer_deinit(&records);
    close_index(&index);
    pdb_streams_deinit(&pdb);
    return !pdb.failed;
}

/* Reads the stream called "/names", which holds the names of source files. A hash table in the info
 * stream gives its number. That table consists of the streams' names, the number of entries, the
 * capacity, two sets of bits, and the entries. */
static struct span read_file_names(struct pdb_streams *pdb, struct buffer *out)
{
    struct cursor info =
        cursor_over(span_from(pdb_streams_read(pdb, STREAM_INFO, UINT32_MAX, out), 28));
    struct span names = cursor_take(&info, cursor_fixed(&info, 4));
    uint64_t count = cursor_fixed(&info, 4);
    cursor_take(&info, 4);
    for (int i = 0; i < 2; i++)
        cursor_take(&info, 4 * cursor_fixed(&info, 4));
    while (count-- && info.left) {
        struct span name = span_slice(names, cursor_fixed(&info, 4), sizeof "/names");
        uint64_t stream = cursor_fixed(&info, 4);
        if (span_equal(name, (struct span){"/names", sizeof "/names"}))
            return span_from(pdb_streams_read(pdb, stream, UINT32_MAX, out), 12);
    }
    return (struct span){0};
}

/* Skips to the next table of a kind and returns it, or an empty span if there is none. */
static struct span take_table(struct cursor *tables, uint64_t kind)
{
    while (tables->left) {
        uint64_t found = cursor_fixed(tables, 4);
        struct span table = cursor_take(tables, cursor_fixed(tables, 4));
        cursor_take(tables, -table.bytes % 4);
        if (found == kind)
            return table;
    }
    return (struct span){0};
}

struct line_reading {
    struct span sections, names;
    struct span files; /* the object's source files, each starting with an offset in `names` */
    pdb_line_visitor *visit;
    void *context;
};

/* A table of lines starts with a function's place and size. Blocks of lines follow, each from one
 * file. */
static void read_lines(const struct line_reading *reading, struct span table)
{
    uint64_t start = offset_of(reading->sections, table), bytes = span_fixed(table, 8, 4);
    for (struct cursor blocks = cursor_over(span_from(table, 12)); start && blocks.left;) {
        struct span header = cursor_take(&blocks, 12);
        struct span rows = span_slice(cursor_take(&blocks, span_fixed(header, 8, 4) - 12), 0,
                                      8 * span_fixed(header, 4, 4));
        struct span file =
            span_text_at(reading->names, span_fixed(reading->files, span_fixed(header, 0, 4), 4));
        for (uint64_t at = 0; file.bytes && at < rows.bytes; at += 8) {
            uint64_t from = span_fixed(rows, at, 4);
            uint64_t to = at + 8 < rows.bytes ? span_fixed(rows, at + 8, 4) : bytes;
            /* A function's first line may have no code of its own. */
            struct pdb_line line = {start + from, start + (to ? to : 1), file,
                                    (uint32_t)span_fixed(rows, at + 4, 3), start};
            reading->visit(reading->context, &line);
        }
    }
}

bool pdb_visit_lines(struct span file, pdb_line_visitor *visit, void *context)
{
    struct pdb_streams pdb;
    pdb_streams_init(&pdb, file);
    struct index index = open_index(&pdb);
    struct buffer names = {0}, stream = {0};
    struct line_reading reading = {
        buffer_span(&index.sections), read_file_names(&pdb, &names), {0}, visit, context};
    for (struct span fields; (fields = take_module(&index.modules)).bytes;) {
        /* The tables come after the symbol records and after the lines in an obsolete format. */
        uint64_t at = span_fixed(fields, 36, 4) + span_fixed(fields, 40, 4);
        struct span whole = pdb_streams_read(&pdb, span_fixed(fields, 34, 2),
                                             at + span_fixed(fields, 44, 4), &stream);
        struct cursor tables = cursor_over(span_from(whole, at)), search = tables;
        reading.files = take_table(&search, TABLE_OF_FILES);
        while (tables.left)
            read_lines(&reading, take_table(&tables, TABLE_OF_LINES));
    }
    buffer_deinit(&names);
    buffer_deinit(&stream);
    close_index(&index);
    pdb_streams_deinit(&pdb);
    return !pdb.failed;
}
