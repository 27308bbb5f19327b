/* Files, lines and the names of stripped functions, from programs that the tests compile. */
#include <stdlib.h>

#include "core/base/array.h"
#include "core/objects/elf.h"
#include "test/support/cli_harness.h"
#include "tools/analysis/merge/load.h"
#include "tools/analysis/sources/symbolizer.h"

#define SOURCES "main.c one/part.c two/part.c"

static void set_up(void)
{
    cli_enter_folder();
    cli_must("mkdir one two");
    builder_write_file("main.c", span_of_text("int one(int), two(int);\n"
                                              "int main(int argc, char **argv)\n"
                                              "{ return one(argc) + two(argc); }\n"));
    builder_write_file("one/part.c",
                       span_of_text("__attribute__((noinline)) static int helper(int x)\n"
                                    "{ return x * 3; }\n"
                                    "int one(int x) { return helper(x) + 1; }\n"));
    builder_write_file("two/part.c",
                       span_of_text("\n\n\n"
                                    "__attribute__((noinline)) static int helper(int x)\n"
                                    "{ return x * 7; }\n"
                                    "int two(int x) { return helper(x) + 2; }\n"));
}

TestSuite(symbols_sources, .init = set_up, .fini = cli_leave_folder);

/* Writes out.trc with one call of each of the binary's functions, in the order of `names`, as the
 * runtime records them with or without a symbol table. */
static void trace_binary(const char *file, const char *const *names, bool stripped)
{
    struct binary binary;
    struct symbol_table symbols;
    cr_assert(binary_open(&binary, file) && elf_read_symbols(&symbols, binary.image));
    struct trace_builder *b = builder_create();
    struct module_record module = {1, .path = span_of_text(cli_here(file)),
                                   elf_build_id(binary.image)};
    record_write(&b->modules, CHUNK_MODULES, &module);
    for (; *names; names++) {
        for (size_t i = 0; i < symbols.count; i++) {
            struct symbol found = symbol_table_item(&symbols, i);
            if (!span_equal(found.symbol, span_of_text(*names)))
                continue;
            struct function_record record = {.module = 1, .offset = found.offset};
            if (!stripped) {
                record.symbol = found.symbol;
                record.unit = found.unit;
            }
            uint32_t function = builder_function_record(b, record);
            builder_call(b, function, 1000 - 100 * (uint64_t)function);
        }
    }
    cli_save(b, "out.trc");
    symbol_table_deinit(&symbols);
    binary_close(&binary);
}

static void build_and_trace(const char *compiler_and_flags, bool stripped)
{
    cli_must(cli_text("%s -Wl,--build-id " SOURCES " -o app", compiler_and_flags));
    trace_binary("app", (const char *[]){"main", "helper", NULL}, stripped);
}

static void expect_sources(const char *arguments)
{
    cli_expect_rows(arguments,
                    cli_text("[{'function': 'main', 'file': '%s', 'line': 2},"
                             " {'function': 'helper', 'file': '%s', 'line': 1},"
                             " {'function': 'helper', 'file': '%s', 'line': 4}]",
                             cli_here("main.c"), cli_here("one/part.c"), cli_here("two/part.c")));
    cli_expect_document(arguments, "{'warnings': []}");
}

Test(symbols_sources, files_and_lines_in_each_kind_of_build)
{
    static const char *const builds[] = {
        "gcc -g -O0 -fPIE -pie",
        "gcc -g -O2 -no-pie",
        "gcc -gdwarf-4 -gz -shared -fPIC",
        "clang -g -O0 -fPIE -pie",
        "clang -g -O2 -no-pie",
        "clang -g -O2 -shared -fPIC",
        "clang -gdwarf-4 -ffunction-sections -Wl,--gc-sections",
    };
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        build_and_trace(builds[i], false);
        expect_sources("");
    }
}

Test(symbols_sources, members_templates_and_headers_in_cxx)
{
    builder_write_file("box.h", span_of_text("namespace ns { template <class T> struct Box {\n"
                                             "    T get() { return T(); }\n"
                                             "}; }\n"));
    builder_write_file("one/use.cc", span_of_text("#include \"../box.h\"\n"
                                                  "struct A { int f(); };\n"
                                                  "int A::f() { return ns::Box<int>().get(); }\n"));
    for (int i = 0; i < 2; i++) {
        cli_must(cli_text("%s -g -shared -fPIC -Wl,--build-id one/use.cc -o lib.so",
                          i ? "clang++" : "g++"));
        trace_binary("lib.so", (const char *[]){"_ZN1A1fEv", "_ZN2ns3BoxIiE3getEv", NULL}, false);
        cli_expect_rows("", cli_text("[{'module': 'lib.so', 'file': '%s', 'line': 3},"
                                     " {'file': '%s', 'line': 2}]",
                                     cli_here("one/use.cc"), cli_here("box.h")));
    }
}

Test(symbols_sources, compressed_and_split_dwarf_also_in_a_separate_file)
{
    static const char *const builds[] = {
        "gcc -gdwarf-5 -Wl,--compress-debug-sections=zstd",
        "gcc -gdwarf-4 -gz=zlib-gnu",
        "gcc -gdwarf-4 -gsplit-dwarf",
        "gcc -gdwarf-5 -gsplit-dwarf -O2 -Wl,--compress-debug-sections=zstd",
        "clang -gdwarf-4 -gsplit-dwarf -Wl,--compress-debug-sections=zstd",
        "clang -gdwarf-5 -gsplit-dwarf -O2 -Wl,--compress-debug-sections=zlib-gnu",
    };
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        /* Clang names a .dwo file after its object, so the objects need names of their own. */
        cli_must(cli_text("for f in main one/part two/part; do %s -c $f.c -o $f.o; done && "
                          "%s -Wl,--build-id main.o */part.o -o app",
                          builds[i], builds[i]));
        trace_binary("app", (const char *[]){"main", "helper", NULL}, false);
        expect_sources("");
        cli_must("objcopy --only-keep-debug app app.debug && "
                 "objcopy -g --add-gnu-debuglink=app.debug app");
        expect_sources("");
    }
}

Test(symbols_sources, damaged_zstd_is_reported)
{
    build_and_trace("gcc -g -Wl,--compress-debug-sections=zstd", false);
    cli_must("LC_ALL=C sed -i 's/\\x28\\xb5\\x2f\\xfd/XXXX/g' app");
    cli_expect_part(cli_run("--by-file").err, "its debug information cannot be read");
}

Test(symbols_sources, without_its_dwo_file_a_unit_has_the_line_table_and_a_warning)
{
    build_and_trace("gcc -g -gsplit-dwarf", false);
    cli_must("rm *.dwo");
    cli_expect_part(cli_run("--by-file").err, "a .dwo file of ");
    cli_expect_column(
        "--by-file", "file",
        cli_text("%s %s %s", cli_here("main.c"), cli_here("one/part.c"), cli_here("two/part.c")));
}

Test(symbols_sources, files_group_select_and_tell_names_apart)
{
    build_and_trace("gcc -g", false);
    cli_expect_text(cli_labels(""), "main\nhelper [one/part.c]\nhelper [two/part.c]\n");
    cli_expect_text(cli_labels("--by-file"), "main.c\none/part.c\ntwo/part.c\n");
    cli_expect_rows(
        "--by-file --top 1",
        cli_text("[{'file': '%s', 'calls': 1, 'exclusive_ns': 900}]", cli_here("main.c")));
    cli_expect_rows("--include 'file:two/*'", "[{'function': 'helper', 'line': 4}]");
    cli_expect_column("--exclude file:part.c", "function", "main");
}

Test(symbols_sources, a_rebuilt_binary_gives_no_lines_and_says_so)
{
    build_and_trace("gcc -g", false);
    cli_must("mv app traced && gcc -g -O1 -Wl,--build-id " SOURCES " -o app");
    cli_expect_column("", "file", "null null null");
    cli_expect_column("", "function", "main helper helper");
    cli_expect_part(cli_run("--format json").out, "its build id differs from the trace's");
    cli_expect_part(cli_run("--symbols app").err, "app is not used: no module of the trace");
    expect_sources("--symbols traced");
}

Test(symbols_sources, a_table_that_needs_no_lines_does_not_look_for_them)
{
    build_and_trace("gcc -g", false);
    cli_must("echo replaced > app");
    cli_expect_text(cli_run("--top 1").err, "");
}

Test(symbols_sources, by_file_says_why_files_are_unknown)
{
    build_and_trace("gcc", false);
    cli_expect_rows("--by-file", "[{'file': null, 'calls': 3}]");
    cli_expect_text(cli_labels("--by-file"), "(unknown)\n");
    cli_expect_part(cli_run("--by-file").err, "it has no debug information; compile with -g");
    cli_expect_part(cli_run("--exclude file:main.c").err, "it has no debug information");
    cli_expect_document("", "{'warnings': []}");
    cli_must("rm app && mkfifo pipe");
    cli_expect_part(cli_run("--by-file --symbols .").err, "it cannot be read; give a copy");

    cli_must("gcc -g -Wl,--build-id=none " SOURCES " -o app");
    trace_binary("app", (const char *[]){"main", NULL}, false);
    cli_expect_part(cli_run("--by-file").err, "it has no build id");
}

Test(symbols_sources, damaged_debug_information_is_reported)
{
    build_and_trace("gcc -g", false);
    cli_must("echo 'this is not the header of any unit' > junk && "
             "objcopy --update-section .debug_info=junk app");
    cli_expect_part(cli_run("--by-file").err, "its debug information cannot be read");
}

static void split_debug_file(void)
{
    build_and_trace("gcc -g", true);
    cli_must("mkdir store && objcopy --only-keep-debug app store/any.name && strip app");
}

Test(symbols_sources, a_stripped_program_shows_offsets_and_a_hint)
{
    split_debug_file();
    struct cli_result result = cli_run("");
    cli_expect_part(result.out, "  app+0x");
    cli_expect_part(result.err, "app is stripped, so its functions show as offsets; give");
    cli_expect_column("", "signature", "null null null");
}

Test(symbols_sources, a_program_that_has_changed_is_not_called_stripped)
{
    build_and_trace("gcc -g", true);
    for (int i = 0; i < 2; i++) {
        cli_must(i ? "rm app" : "gcc -g -O1 -Wl,--build-id " SOURCES " -o app");
        cli_expect_part(cli_run("").err, "app was rebuilt or removed, so functions that the trace");
    }
}

Test(symbols_sources, output_never_replaces_the_traced_program)
{
    build_and_trace("gcc -g", false);
    cli_expect_error("-o app", "app is traced code, and the report would replace it");
    expect_sources("");
}

Test(symbols_sources, symbols_takes_a_file_or_a_directory)
{
    split_debug_file();
    expect_sources("--symbols store/any.name");
    expect_sources("--symbols one --symbols store");
    cli_expect_column("--symbols store --exclude helper", "function", "main");
    cli_must("id=$(readelf -n app | sed -n 's/.*Build ID: //p'); rest=${id#??}; "
             "mkdir -p store/.build-id/${id%$rest} && "
             "mv store/any.name store/.build-id/${id%$rest}/$rest.debug");
    expect_sources("--symbols store");
}

Test(symbols_sources, a_debug_link_is_followed)
{
    split_debug_file();
    cli_must("mv store/any.name . && objcopy --add-gnu-debuglink=any.name app");
    expect_sources("");
    cli_must("mkdir .debug && mv any.name .debug");
    expect_sources("");
}

static const char *mapped(const char *const *maps, size_t count)
{
    struct profile_error error;
    struct profile *profile = profile_load(&(const char *){"out.trc"}, 1, NULL, &error);
    struct symbolizer symbolizer;
    cr_assert(profile && symbolizer_init(&symbolizer, profile, (struct symbol_paths){0}));
    symbolizer.source_maps = maps;
    symbolizer.source_map_count = count;
    const char *path = cli_text("%s", symbolizer_source_path(&symbolizer, 0));
    symbolizer_deinit(&symbolizer);
    profile_destroy(profile);
    return path;
}

Test(symbols_sources, the_longest_source_map_of_whole_components_applies)
{
    cli_must("gcc -g -Wl,--build-id " SOURCES " -o app");
    trace_binary("app", (const char *[]){"one", NULL}, false);
    const char *maps[] = {cli_here("on=/part"), cli_here("one/=near"), "/=/root/", cli_here("=")};
    cli_expect_text(mapped(maps, 1), cli_here("one/part.c"));
    cli_expect_text(mapped(maps, 4), "near/part.c");
    cli_expect_text(mapped(maps + 2, 1), cli_text("/root%s", cli_here("one/part.c")));
    cli_expect_text(mapped(maps + 2, 2), "one/part.c");
}
