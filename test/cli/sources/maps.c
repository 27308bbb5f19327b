/* Names from the maps that the linkers here write, for traces of stripped programs. */
#include <stdlib.h>

#include "core/base/array.h"
#include "core/objects/elf.h"
#include "core/objects/module_file.h"
#include "test/support/cli_harness.h"
#include "tools/analysis/sources/debug_info/binary.h"

#define MINGW "x86_64-w64-mingw32-gcc"
#define FOR_MSVC "clang --target=x86_64-pc-windows-msvc"
#define LLD_LINK "lld-link /entry:main /nodefaultlib /debug:symtab"

static const char *const C_FUNCTIONS[] = {"first", "hidden", "a_function_with_a_long_name", "main",
                                          NULL};
static const char C_NAMES[] = "first hidden a_function_with_a_long_name main";

static void set_up(void)
{
    cli_enter_folder();
    builder_write_file("app.c",
                       span_of_text("#ifdef MORE\nint more(int x) { return x * x * x; }\n#endif\n"
                                    "int first(int x) { return x + 1; }\n"
                                    "static int hidden(int x) { return first(x) * 3; }\n"
                                    "int a_function_with_a_long_name(int x) { return hidden(x); }\n"
                                    "int main(void) { return a_function_with_a_long_name(1); }\n"));
    builder_write_file("app.cc", span_of_text("namespace json {\n"
                                              "template <class T> struct Box {\n"
                                              "    T get(const char *) const { return 1; }\n"
                                              "    bool operator<(int) { return true; }\n"
                                              "};\n"
                                              "}\n"
                                              "template <class T> T *twice(T *x) { return x; }\n"
                                              "int main() {\n"
                                              "    json::Box<int> box; int n = box.get(0);\n"
                                              "    return *twice(&n) + (box < 1);\n"
                                              "}\n"));
}

TestSuite(symbols_maps, .init = set_up, .fini = cli_leave_folder);

/* Adds a module, and one call of each of these functions, `lead` bytes after its start and without
 * its symbol. Each call is shorter than the last. */
static void add_stripped(struct trace_builder *b, const char *file, const char *const *symbols,
                         uint64_t lead)
{
    struct binary binary;
    struct symbol_table table;
    cr_assert(binary_open(&binary, file));
    cr_assert(module_file_read_symbols(&table, binary.image, span_of_text(file), NULL));
    uint8_t room[PE_BUILD_ID_BYTES];
    struct pe pe = pe_of(binary.image, false);
    struct module_record module = {
        b->functions.bytes ? ++b->module_count : 1,
        .path = span_of_text(
            cli_text("%s/%s", pe.image.bytes ? "C:/Program Files" : getenv("PWD"), file)),
        pe.image.bytes ? pe_build_id(&pe, room) : elf_build_id(binary.image)};
    record_write(&b->modules, CHUNK_MODULES, &module);
    for (; *symbols; symbols++) {
        size_t i = 0;
        while (i < table.count &&
               !span_equal(symbol_table_item(&table, i).symbol, span_of_text(*symbols)))
            i++;
        cr_assert(i < table.count, "%s has no %s", file, *symbols);
        uint32_t function = builder_function_record(
            b, (struct function_record){.module = module.id,
                                        .offset = symbol_table_item(&table, i).offset + lead});
        builder_call(b, function, 1000 - 10 * (uint64_t)function);
    }
    symbol_table_deinit(&table);
    binary_close(&binary);
}

static void trace_stripped(const char *file, const char *const *symbols, uint64_t lead)
{
    struct trace_builder *b = builder_create();
    add_stripped(b, file, symbols, lead);
    cli_save(b, "out.trc");
    cli_must(cli_text("strip %s", file));
}

static void expect_names(const char *arguments, const char *names)
{
    cli_expect_column(arguments, "function", names);
    cli_expect_text(cli_run(arguments).err, "");
}

Test(symbols_maps, every_linker_names_c_functions)
{
    static const char *const builds[][2] = {
        {"app", "gcc -ffunction-sections app.c -Wl,-Map=app.map -o app"},
        {"app", "gcc -ffunction-sections -no-pie -fuse-ld=gold app.c -Wl,-Map=app.map -o app"},
        {"app", "gcc -fuse-ld=lld app.c -Wl,-Map=app.map -o app"},
        {"app", "gcc -fuse-ld=mold app.c -Wl,-Map=app.map -o app"},
        {"app", "gcc -fuse-ld=mold -ffunction-sections -no-pie app.c -Wl,-Map=app.map -o app"},
        {"app.exe", MINGW " -ffunction-sections app.c -Wl,-Map=app.map -o app.exe"},
        {"app.exe", FOR_MSVC " -c app.c -o app.obj && " LLD_LINK " app.obj /map:app.map"},
        {"app.exe", LLD_LINK " app.obj /lldmap:app.map"},
    };
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        cli_must(builds[i][1]);
        cli_must(cli_text("cp %s unstripped", builds[i][0]));
        for (uint64_t lead = 0; lead <= 5; lead += 5) {
            cli_must(cli_text("cp unstripped %s", builds[i][0]));
            trace_stripped(builds[i][0], C_FUNCTIONS, lead);
            cli_must("mkdir -p maps && cp app.map maps/OTHER.MAP && cp app.map maps/App.Map");
            expect_names("--symbols app.map", C_NAMES);
            cli_must(cli_text("rm %s", builds[i][0]));
            expect_names("--symbols maps", C_NAMES);
        }
    }
}

Test(symbols_maps, cxx_names_are_the_same_demangled_or_not)
{
    static const char *const itanium[] = {"_ZNK4json3BoxIiE3getEPKc", "_ZN4json3BoxIiEltEi",
                                          "_Z5twiceIiEPT_S1_", NULL};
    static const char *const microsoft[] = {"?get@?$Box@H@json@@QEBAHPEBD@Z",
                                            "??M?$Box@H@json@@QEAA_NH@Z",
                                            "??$twice@H@@YAPEAHPEAH@Z", NULL};
    static const char names[] = "json::Box<int>::get json::Box<int>::operator< twice<int>";
    static const char *const links[] = {"", "-Wl,--no-demangle", "-fuse-ld=lld", "-fuse-ld=mold"};
    /* Without their own sections, the map has only the demangled names. */
    cli_must("g++ -c -fno-weak app.cc -o local.o && objcopy -w --globalize-symbol '_Z*' local.o && "
             "g++ -c app.cc");
    for (size_t i = 0; i < 2 * COUNT_OF(links); i++) {
        cli_must(cli_text("gcc %s %s -Wl,-Map=app.map -o app", i % 2 ? "local.o" : "app.o",
                          links[i / 2]));
        trace_stripped("app", itanium, 0);
        expect_names("--symbols app.map", names);
        cli_expect_rows("--symbols app.map --include 'json::Box::get'",
                        "[{'signature': 'json::Box<int>::get(char const*) const'}]");
    }
    cli_must(FOR_MSVC " -c app.cc -o app.obj");
    for (int i = 0; i < 2; i++) {
        cli_must(cli_text(LLD_LINK " app.obj /%s:app.map", i ? "lldmap" : "map"));
        trace_stripped("app.exe", microsoft, 0);
        expect_names("--symbols app.map", names);
        cli_expect_text(cli_labels("--symbols app.map"),
                        "json::Box::get\njson::Box::operator<\ntwice\n");
    }
}

Test(symbols_maps, a_static_function_does_not_get_the_name_before_it)
{
    for (uint64_t lead = 0; lead <= 5; lead += 5) {
        cli_must("gcc app.c -Wl,-Map=app.map -o app");
        trace_stripped("app", C_FUNCTIONS, lead);
        const json_t *rows = json_object_get(cli_json("--symbols app.map"), "rows");
        for (size_t i = 0; C_FUNCTIONS[i]; i++)
            cli_expect_part(json_string_value(json_object_get(json_array_get(rows, i), "function")),
                            i == 1 ? "app+0x" : C_FUNCTIONS[i]);
        cli_expect_part(cli_run("--symbols app.map").err, "app.map lacks 1 of the functions of");
        cli_expect_part(cli_run("--symbols app.map").err, "-ffunction-sections");
    }
}

/* Two static functions start 6 bytes after a listed one, which is where a call of a hook may end.
 */
Test(symbols_maps, static_functions_close_behind_others_do_not_get_their_names)
{
    builder_write_file("app.s", span_of_text(".globl main, one, two\n"
                                             ".irp name, one, after_one, two, after_two, main\n"
                                             ".type \\name, @function\n\\name: mov $1, %eax\nret\n"
                                             ".endr\n"));
    cli_must("gcc app.s -Wl,-Map=app.map,-z,noexecstack -o app");
    trace_stripped("app", (const char *[]){"main", "after_one", "after_two", NULL}, 0);
    cli_expect_part(cli_run("--symbols app.map").out, "main");
    cli_expect_part(cli_run("--symbols app.map").err, "app.map lacks 2 of the functions of");
}

Test(symbols_maps, the_map_of_another_build_is_not_used)
{
    static const char *const flags[] = {"", "-ffunction-sections", "-fuse-ld=lld", "-fuse-ld=mold"};
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        cli_must(cli_text("gcc %s -DMORE app.c -Wl,-Map=app.map -o app && gcc %s app.c -o app",
                          flags[i], flags[i]));
        trace_stripped("app", C_FUNCTIONS, 0);
        /* Without its file, a plain map of GNU ld may just lack static functions. */
        for (int is_gone = 0; is_gone < (i ? 2 : 1); is_gone++) {
            if (is_gone)
                cli_must("rm app");
            for (int in_folder = 0; in_folder < 2; in_folder++) {
                struct cli_result result = cli_run(in_folder ? "--symbols ." : "--symbols app.map");
                cr_assert_eq(result.status, 0);
                cli_expect_part(result.err, "app.map is not used: it does not fit");
                cli_expect_no_part(result.out, "more");
            }
        }
    }
}

Test(symbols_maps, each_module_finds_its_own_map)
{
    /* The three have the same layout. */
    cli_must("mkdir maps && for n in one two six; do gcc -shared -fPIC app.c -Dfirst=$n "
             "-Wl,-Map=maps/$n.map -o lib$n.so.1 || exit; done");
    struct trace_builder *b = builder_create();
    add_stripped(b, "libone.so.1", (const char *[]){"one", NULL}, 0);
    add_stripped(b, "libtwo.so.1", (const char *[]){"two", NULL}, 0);
    cli_save(b, "out.trc");
    cli_must("strip lib*");
    expect_names("--symbols maps", "one two");
    expect_names("--symbols maps/two.map --symbols maps/one.map", "one two");
    cli_expect_part(cli_run("--symbols maps/one.map").out, "libtwo.so.1+0x");
    cli_must("rm maps/one.map maps/two.map");
    cli_expect_part(cli_run("--symbols maps").err, "six.map may not fit");
}

Test(symbols_maps, a_renamed_program_keeps_its_map)
{
    cli_must("gcc -ffunction-sections app.c -Wl,-Map=link.txt -o built && mv built shipped");
    trace_stripped("shipped", C_FUNCTIONS, 0);
    expect_names("--symbols link.txt", C_NAMES);
    cli_must("rm shipped");
    cli_expect_column("--symbols link.txt", "function", C_NAMES);
    cli_expect_part(cli_run("--symbols link.txt").err, "it has the name of another module");
}
