/* Names, files and lines of Windows modules that the tests link. Offsets come from other tools. */
#include <stdlib.h>
#include <string.h>

#include "core/base/array.h"
#include "core/objects/module_file.h"
#include "core/objects/pe/pdb.h"
#include "test/support/cli_harness.h"
#include "tools/analysis/sources/debug_info/binary.h"

#define MINGW "x86_64-w64-mingw32-gcc -O1 -nostdlib -Wl,-e,start part.c -o app.exe "

static void set_up(void)
{
    cli_enter_folder();
    builder_write_file("shape.h", span_of_text("#define KEEP __attribute__((noinline))\n"
                                               "extern \"C\" volatile int sink;\n"
                                               "KEEP static int first(void) { return sink; }\n"));
    builder_write_file("shape.cpp",
                       span_of_text("#include \"shape.h\"\n"
                                    "KEEP int area(int x) { return x * 3; }\n"
                                    "KEEP int area(double x) { return (int)x; }\n"
                                    "KEEP int twin(int x) { return x * 3; }\n"
                                    "namespace { KEEP int hidden() { return sink * 9; } }\n"
                                    "extern \"C\" int all(void) { return first() + hidden() +\n"
                                    "    area(sink) + area(1.0 * sink) + twin(sink + 1); }\n"));
    builder_write_file("part.c", span_of_text("volatile int sink, _fltused;\n"
                                              "__attribute__((noinline)) static int helper(void) "
                                              "{ return sink * 7; }\n"
                                              "int all(void);\n"
                                              "int start(void) { return helper() + ALL; }\n"));
}

TestSuite(symbols_windows, .init = set_up, .fini = cli_leave_folder);

/* Writes out.trc with one unnamed call of each address that the command prints for a symbol. */
static void trace_app(const char *path, const char *command, const char *const *symbols)
{
    struct binary app;
    uint8_t room[PE_BUILD_ID_BYTES];
    cr_assert(binary_open(&app, "app.exe"));
    struct pe pe = pe_of(app.image, false);
    struct trace_builder *b = builder_create();
    struct module_record module = {1, .path = span_of_text(path), pe_build_id(&pe, room)};
    record_write(&b->modules, CHUNK_MODULES, &module);
    for (; *symbols; symbols++) {
        const char *found = cli_shell(cli_text("symbol='%s'; %s", *symbols, command)).out;
        cr_assert(found[0], "no address for %s", *symbols);
        uint32_t function = builder_function_record(
            b, (struct function_record){.module = 1,
                                        .offset = strtoull(found, NULL, 16) - 0x140000000});
        builder_call(b, function, 1000 - 100 * (uint64_t)function);
    }
    cli_save(b, "out.trc");
    binary_close(&app);
}

#define FROM_LLD "grep -F \" $symbol\" list | awk '{ print $3 }'"
#define FROM_NM "x86_64-w64-mingw32-nm app.exe | grep \" $symbol$\""

static void link_with_pdb(const char *flags)
{
    cli_must(cli_text("clang --target=x86_64-windows-msvc -O1 -g -ffunction-sections %s part.c "
                      "shape.cpp '-DALL=all()' -nostdlib -fuse-ld=lld -o app.exe "
                      "-Wl,/entry:start,/subsystem:console,/opt:ref,/opt:icf,/map:list",
                      flags));
}

static void trace_with_pdb(const char *path)
{
    link_with_pdb("");
    trace_app(path, FROM_LLD, (const char *[]){"start ", "helper ", NULL});
}

static void expect_part_c(const char *arguments)
{
    cli_expect_rows(arguments, cli_text("[{'function': 'start', 'file': '%s', 'line': 4},"
                                        " {'function': 'helper', 'file': '%s', 'line': 2}]",
                                        cli_here("part.c"), cli_here("part.c")));
    cli_expect_document(arguments, "{'warnings': []}");
}

Test(symbols_windows, a_pdb_names_static_overloaded_and_folded_functions)
{
    link_with_pdb("");
    trace_app(cli_text("Z:%s", cli_here("app.exe")), FROM_LLD,
              (const char *[]){"?area@@YAHN@Z", "?twin@", "?hidden@", "?first@", NULL});
    cli_expect_rows("", cli_text("[{'function': 'area', 'line': 3, 'module': 'app.exe'},"
                                 " {'function': 'area', 'folded': ['twin']},"
                                 " {'function': '(anonymous namespace)::hidden', 'line': 5},"
                                 " {'function': 'first', 'file': '%s', 'line': 3}]",
                                 cli_here("shape.h")));
    cli_expect_part(cli_labels(""), "area(double)\n");
}

Test(symbols_windows, a_static_function_has_its_source_as_its_unit_and_not_its_object)
{
    link_with_pdb("");
    struct binary pdb;
    struct symbol_table table;
    cr_assert(binary_open(&pdb, "app.pdb") &&
              module_file_read_symbols(&table, pdb.image, (struct span){0}, NULL));
    const char *units = "";
    for (size_t i = 0; i < table.count; i++) {
        struct symbol item = symbol_table_item(&table, i);
        if (item.unit.bytes)
            units = cli_text("%s%.*s ", units, (int)item.unit.bytes, (const char *)item.unit.data);
    }
    cli_expect_text(units, "part.c shape.cpp shape.cpp ");
    symbol_table_deinit(&table);
    binary_close(&pdb);
}

Test(symbols_windows, a_module_or_just_its_pdb_is_found_beside_the_trace)
{
    trace_with_pdb("C:/Program Files/app.exe");
    expect_part_c("");
    cli_must("rm app.exe");
    expect_part_c("");
    cli_must("mkdir away && mv app.pdb away/any.name");
    cli_expect_part(cli_run("").err, "give the traced build's PDB, linker map or unstripped file");
    expect_part_c("--symbols away");
    expect_part_c("--symbols away/any.name");
}

Test(symbols_windows, a_symbol_store_is_searched)
{
    trace_with_pdb("C:/app.exe");
    cli_must("id=$(llvm-pdbutil dump --summary app.pdb | sed -n 's/.*GUID: //p' | tr -d '{}-')1; "
             "mkdir -p store/app.pdb/$id && mv app.pdb store/app.pdb/$id");
    cli_expect_part(cli_run("").err, "C:/app.exe has lost its PDB");
    expect_part_c("--symbols store");
}

Test(symbols_windows, a_pdb_of_another_build_is_not_used)
{
    trace_with_pdb("C:/app.exe");
    cli_must("mkdir kept && cp app.exe app.pdb kept");
    link_with_pdb("-O0");
    cli_must("cp kept/app.exe .");
    struct cli_result result = cli_run("");
    cli_expect_part(result.out, "app.exe+0x");
    cli_expect_part(result.err, "has a PDB of another build, which is not used");
    cli_expect_column("", "file", "null null");
    cli_expect_part(cli_run("--symbols app.pdb").err, "app.pdb is not used: no module");
    expect_part_c("--symbols kept/app.pdb");
}

/* For what only MSVC's linker writes. */
static void replace_in_pdb(uint32_t old, uint32_t new)
{
    struct binary pdb;
    cr_assert(binary_open(&pdb, "app.pdb"));
    struct buffer copy = {0};
    buffer_put(&copy, pdb.image.data, pdb.image.bytes);
    binary_close(&pdb);
    void *place = memmem(copy.data, copy.bytes, &old, sizeof old);
    cr_assert(place);
    memcpy(place, &new, sizeof new);
    builder_write_file("app.pdb", buffer_span(&copy));
    buffer_deinit(&copy);
}

/* lld gives a PDB the first of these features if some object has debug information. */
enum { FEATURE_MSVC_14 = 20140508, FEATURE_FASTLINK = 0x494e494d };

Test(symbols_windows, a_partial_pdb_is_named_as_the_cause_of_what_is_missing)
{
    cli_must("echo 'int other(void) { return 0; }' >other.c && "
             "clang --target=x86_64-windows-msvc -g -c other.c -o other.obj");
    link_with_pdb("-g0 -Wl,/debug other.obj");
    trace_app("C:/app.exe", FROM_LLD, (const char *[]){"start ", "helper ", NULL});
    cli_expect_no_part(cli_run("--by-file").err, "FASTLINK");
    replace_in_pdb(FEATURE_MSVC_14, FEATURE_FASTLINK);
    struct cli_result result = cli_run("");
    cli_expect_part(result.out, "start");
    cli_expect_part(result.out, "app.exe+0x");
    cli_expect_part(result.err, "from /DEBUG:FASTLINK, so its static functions show as offsets");
    cli_expect_part(cli_run("--by-file").err,
                    "no files and lines for C:/app.exe: it has a partial");
}

Test(symbols_windows, a_partial_pdb_is_known_among_other_features)
{
    static const char *const features[] = {"VC140, NoTypeMerge", "MinimalDebugInfo",
                                           "VC140, MinimalDebugInfo, NoTypeMerge"};
    for (size_t i = 0; i < COUNT_OF(features); i++) {
        cli_must(cli_text("echo 'PdbStream: {Features: [%s]}' >app.yaml && "
                          "llvm-pdbutil yaml2pdb app.yaml --pdb=app.pdb",
                          features[i]));
        struct binary pdb;
        cr_assert(binary_open(&pdb, "app.pdb"));
        cr_expect(pdb_is_partial(pdb.image) == (i > 0), "%s", features[i]);
        binary_close(&pdb);
    }
}

static void link_assembly(const char *source)
{
    builder_write_file("app.s", span_of_text(source));
    cli_must("clang --target=x86_64-windows-msvc -c app.s -o app.obj && "
             "lld-link app.obj /entry:start /subsystem:console /debug /map:list");
}

#define START ".def start; .scl 2; .type 32; .endef; .globl start\nstart:\n"

Test(symbols_windows, a_pdb_alone_leads_from_a_thunk_to_its_function)
{
    link_assembly("thunk: jmp start\n.p2align 4\n" START "ret\n"
                  ".section .debug$S, \"dr\"\n.long 4, 0xf1, 20\n.short 18, 0x1105, 0, 5\n"
                  ".secrel32 thunk\n.secrel32 start\n.secidx thunk\n.secidx start\n");
    /* lld drops the record of a thunk, so it went through the link as that of a label. */
    replace_in_pdb(0x1105 << 16 | 18, 0x112c << 16 | 18);
    trace_app("C:/app.exe", FROM_LLD, (const char *[]){"thunk ", NULL});
    cli_must("rm app.exe");
    cli_expect_column("", "function", "start");
}

Test(symbols_windows, a_public_symbol_names_its_own_code_and_no_more)
{
    link_assembly(START "nop\ninside: ret\nafter: ret\n");
    trace_app("C:/app.exe", FROM_LLD, (const char *[]){"inside ", "after ", NULL});
    cli_expect_column("", "function", "start app.exe+0x1002");
    cli_must("rm app.exe");
    cli_expect_column("", "function", "app.exe+0x1001 app.exe+0x1002");
}

/* The unwind data of `part` continues that of `other`, though its code follows that of `start`. */
Test(symbols_windows, a_part_of_another_function_does_not_lengthen_the_one_before_it)
{
    link_assembly("other: ret\n" START "nop\nown: ret\npart: ret\nend:\n"
                  ".section .xdata, \"dr\"\nplain: .long 1\n"
                  "of_start: .long 0x21\n.rva start, own, plain\n"
                  "of_other: .long 0x21\n.rva other, start, plain\n"
                  ".section .pdata, \"dr\"\n.rva other, start, plain, start, own, plain\n"
                  ".rva own, part, of_start, part, end, of_other\n");
    trace_app("C:/app.exe", FROM_LLD, (const char *[]){"own ", "part ", NULL});
    cli_expect_column("", "function", "start app.exe+0x1003");
}

Test(symbols_windows, lines_of_a_pdb_are_those_that_llvm_symbolizer_gives)
{
    link_with_pdb("-O0");
    static const char *const symbols[] = {"start ", "helper ", "all ", "?hidden@", NULL};
    const char *inside = "printf %x $((0x$(" FROM_LLD ") + 5))";
    trace_app("C:/app.exe", inside, symbols);
    const json_t *rows = json_object_get(cli_json(""), "rows");
    for (size_t i = 0; symbols[i]; i++) {
        const json_t *row = json_array_get(rows, i);
        cli_expect_part(cli_shell(cli_text("symbol='%s'; llvm-symbolizer -e app.exe 0x$(%s)",
                                           symbols[i], inside))
                            .out,
                        cli_text("\n%s:%lld:", json_string_value(json_object_get(row, "file")),
                                 json_integer_value(json_object_get(row, "line"))));
    }
}

Test(symbols_windows, mingw_gives_coff_symbols_and_dwarf)
{
    cli_must("mkdir bin && " MINGW "-g -DALL=1");
    trace_app("C:/app.exe", FROM_NM, (const char *[]){"start", "helper", NULL});
    expect_part_c("");
    const char *alone = "PATH=bin \"$ANALYZE\" --by-file";
    cli_expect_part(cli_shell(alone).err, "takes llvm-symbolizer or addr2line, and neither");
    cli_must("ln -s /bin/true bin/addr2line");
    cli_expect_part(cli_shell(alone).err, "its debug information cannot be read");
    cli_must("ln -sf $(command -v x86_64-w64-mingw32-addr2line) bin/addr2line");
    cli_expect_part(cli_shell(alone).out, " part.c\n");
    cli_expect_part(cli_shell(cli_text("TMPDIR=gone %s", alone)).err,
                    "set TMPDIR to another folder");
}

Test(symbols_windows, debug_information_of_other_code_only_is_reported)
{
    cli_must("echo 'int other;' | x86_64-w64-mingw32-gcc -g -x c - -c -o other.o && " MINGW
             "-DALL=1 other.o");
    trace_app("C:/app.exe", FROM_NM, (const char *[]){"start", NULL});
    cli_expect_part(cli_run("--by-file").err,
                    "none were found for its functions; compile with /Zi");
    cli_expect_document("", "{'warnings': []}");
}

Test(symbols_windows, an_unstripped_mingw_build_names_the_stripped_one)
{
    cli_must(MINGW "-g -DALL=1 -Wl,--build-id && cp app.exe full.exe");
    trace_app("C:/app.exe", FROM_NM, (const char *[]){"start", "helper", NULL});
    cli_must("x86_64-w64-mingw32-strip app.exe");
    cli_expect_part(cli_run("").err, "compile with /Zi and link with /DEBUG");
    cli_expect_no_part(cli_run("--by-file").err, "build-id");
    expect_part_c("--symbols full.exe");
}

static void trace_with_sources_on_a_drive(void)
{
    link_with_pdb("'-fdebug-compilation-dir=D:\\Work\\old\\..\\Src'");
    trace_app("C:/Apps/App.exe", FROM_LLD, (const char *[]){"start ", "?hidden@", NULL});
}

Test(symbols_windows, sources_get_forward_slashes_and_can_be_mapped)
{
    trace_with_sources_on_a_drive();
    cli_expect_column("--symbols .", "file", "D:/Work/Src/part.c D:/Work/Src/shape.cpp");
    static const char *const maps[][2] = {
        {"d:\\work\\src\\=/new", "/new/part.c"},
        {"D:=E:\\x\\", "E:/x/Work/Src/part.c"},
        {"D:/Wor=/new", "D:/Work/Src/part.c"},
    };
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        cli_expect_part(
            cli_run(cli_text("--symbols . --format callgrind --source-map '%s'", maps[i][0])).out,
            cli_text("%s\n", maps[i][1]));
}

Test(symbols_windows, patterns_ignore_case_in_windows_paths)
{
    trace_with_sources_on_a_drive();
    cli_expect_column("--symbols . --include file:src/PART.C", "function", "start");
    cli_expect_column("--symbols . --include module:app.EXE", "module", "App.exe App.exe");
    cli_expect_column("--symbols . --include 'module:c:/apps/*'", "module", "App.exe App.exe");
}
