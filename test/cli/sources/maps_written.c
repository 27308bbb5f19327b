/* Maps of the linkers that do not run here, written by the layouts of public samples. */
#include "core/base/array.h"
#include "test/support/cli_harness.h"

CLI_SUITE(symbols_maps_written);

#define TIMESTAMP "\x03\x25\xe6\x6a"

static const char MSVC[] =
    " Shop\n"
    "\n"
    " Timestamp is 6ae62503 (Sat Oct 31 18:27:31 2026)\n"
    "\n"
    " Preferred load address is 0000000140000000\n"
    "\n"
    " Start         Length     Name                   Class\n"
    " 0001:00000000 00010000H .textbss                DATA\n"
    " 0002:00000000 00000400H .text$mn                CODE\n"
    " 0002:00000400 00000040H .text$x                 CODE\n"
    " 0003:00000000 00000100H .rdata                  DATA\n"
    "\n"
    "  Address         Publics by Value              Rva+Base               Lib:Object\n"
    "\n"
    " 0000:00000000       __guard_flags              0000000000000000     <absolute>\n"
    " 0002:00000000       ?total@Cart@shop@@QEBANH@Z 0000000140011000 f   cart.obj\n"
    " 0002:00000040       ?size@Cart@shop@@QEBAHXZ   0000000140011040 f i cart.obj\n"
    " 0002:00000040       ?count@Shelf@shop@@QEBAHXZ 0000000140011040 f i shelf.obj\n"
    " 0002:00000080       gr\xc3\xb6\xc3\x9f"
    "e                      0000000140011080 f   main.obj\n"
    " 0003:00000000       ??_7Cart@shop@@6B@         0000000140012000     cart.obj\n"
    "\n"
    " entry point at        0002:00000080\n"
    "\n"
    " Static symbols\n"
    "\n"
    " 0002:000000c0       helper                     00000001400110c0 f   cart.obj\n"
    " 0002:000000c4       $LN3                       00000001400110c4     cart.obj\n"
    " 0002:00000100       helper                     0000000140011100 f   parts:old shelf.obj\n";

static const char DELPHI[] =
    "\n"
    " Start         Length     Name                   Class\n"
    " 0001:00401000 00000200H .text                   CODE\n"
    " 0002:00402000 00000040H .itext                  ICODE\n"
    " 0003:00403000 00000100H .data                   DATA\n"
    " 0004:00000000 00000010H .tls                    TLS\n"
    "\n"
    "\n"
    "Detailed map of segments\n"
    "\n"
    " 0001:00000000 00000100 C=CODE     S=.text    G=(none)   M=System   ACBP=A9\n"
    " 0001:00000100 00000100 C=CODE     S=.text    G=(none)   M=Shop.Cart ACBP=A9\n"
    " 0002:00000000 00000040 C=ICODE    S=.itext   G=(none)   M=Shop     ALIGN=4\n"
    " 0003:00000000 00000100 C=DATA     S=.data    G=DGROUP   M=System   ACBP=A9\n"
    "\n"
    "\n"
    "  Address             Publics by Name\n"
    "\n"
    " 0001:00000100       Shop.Cart..TCart\n"
    " 0001:00000140       Shop.Cart.TCart.clone\n"
    " 0001:00000180       Shop.Cart.{System.Generics.Collections}TList<System.Integer>.Add\n"
    " 0002:00000000       Shop.Shop\n"
    " 0001:00000010       System.@GetMem\n"
    " 0003:00000010       System.IsConsole\n"
    "\n"
    "\n"
    "  Address             Publics by Value\n"
    "\n"
    " 0001:00000010       System.@GetMem\n"
    " 0001:00000100       Shop.Cart..TCart\n"
    " 0001:00000140       Shop.Cart.TCart.clone\n"
    " 0001:00000180       Shop.Cart.{System.Generics.Collections}TList<System.Integer>.Add\n"
    " 0002:00000000       Shop.Shop\n"
    " 0003:00000010       System.IsConsole\n"
    "\n"
    "\n"
    "Line numbers for Shop.Cart(C:\\Code (old)\\Shop.Cart.pas) segment .text\n"
    "\n"
    "    31 0001:00000140    32 0001:00000148    34 0001:00000160    35 0001:00000170\n"
    "    37 0001:00000178\n"
    "\n"
    "Line numbers for Shop.Cart(System.Generics.Collections.pas) segment .text\n"
    "\n"
    " 10412 0001:00000180 10413 0001:00000184\n"
    "\n"
    "Line numbers for Shop(Shop.dpr) segment .itext\n"
    "\n"
    "     9 0002:00000000    12 0002:00000020\n"
    "\n"
    "Bound resource files\n"
    "\n"
    "Shop.res\n"
    "\n"
    "Program entry point at 0002:00000000\n";

static const char BUILDER[] =
    "\n"
    " Start Length Name Class\n"
    " 0001:00401000 000000200H _TEXT                  CODE\n"
    " 0002:00402000 000000100H _DATA                  DATA\n"
    "\n"
    "Detailed map of segments\n"
    " 0001:00000000 00000100 C=CODE    S=_TEXT    G=(none)   M=C:\\PROGRAM FILES "
    "(X86)\\RTL.LIB|System ACBP=A9\n"
    " 0001:00000100 00000100 S=CODE    M=C:\\MY SHOP\\WIN64\\CART.O\n"
    "\n"
    "  Address         Publics by Name\n"
    "\n"
    " 0001:00000010       @System@TObject@$bdtr$qqrv\n"
    " 0001:00000100       __fastcall TForm1::Click(System::TObject *, ...)\n"
    " 0001:00000140 Idle  Cart::total(int) const\n"
    " 0001:00000180       _ZN4Cart4sizeEv\n";

/* Writes out.trc, with a call at each offset. 0 ends the list. */
static void trace_offsets(const char *timestamp, const uint64_t *offsets)
{
    struct trace_builder *b = builder_create();
    char id[12] = {0};
    memcpy(id, timestamp, 4);
    record_write(
        &b->modules, CHUNK_MODULES,
        &(struct module_record){1, .path = span_of_text("C:/My Shop/SHOP.EXE"), {id, sizeof id}});
    for (; *offsets; offsets++) {
        uint32_t function =
            builder_function_record(b, (struct function_record){.module = 1, .offset = *offsets});
        builder_call(b, function, 1000 - 10 * (uint64_t)function);
    }
    cli_save(b, "out.trc");
}

static const uint64_t MSVC_OFFSETS[] = {0x11000, 0x11040, 0x11080, 0x110c9, 0x11100, 0};
static const char MSVC_NAMES[] = "shop::Cart::total shop::Cart::size gr\xc3\xb6\xc3\x9f"
                                 "e helper helper";

Test(symbols_maps_written, msvc_with_static_and_folded_functions)
{
    builder_write_file("link.map", span_of_text(MSVC));
    trace_offsets(TIMESTAMP, MSVC_OFFSETS);
    cli_expect_column("--symbols link.map", "function", MSVC_NAMES);
    cli_expect_text(cli_run("--symbols link.map").err, "");
    const char *labels = cli_labels("--symbols link.map");
    cli_expect_part(labels, "old shelf.obj");
    cli_expect_part(cli_run("--symbols link.map --format json").out, "shop::Shelf::count");
}

Test(symbols_maps_written, any_encoding_and_line_end)
{
    static const char *const conversions[] = {
        "sed 's/$/\\r/'",
        "tr '\\n' '\\r'",
        "sed '1s/^/\\xef\\xbb\\xbf/'",
        "sed 's/$/\\r/' | iconv -f UTF-8 -t UTF-16",
        "iconv -f UTF-8 -t UTF-16LE",
        "iconv -f UTF-8 -t UTF-16BE",
        "iconv -f UTF-8 -t CP1252",
    };
    builder_write_file("plain", span_of_text(MSVC));
    trace_offsets(TIMESTAMP, MSVC_OFFSETS);
    for (size_t i = 0; i < COUNT_OF(conversions); i++) {
        cli_must(cli_text("cat plain | %s > link.map", conversions[i]));
        cli_expect_column("--symbols link.map", "function", MSVC_NAMES);
        cli_expect_document("--symbols link.map", "{'warnings': []}");
    }
}

Test(symbols_maps_written, a_map_that_does_not_fit_gets_a_warning)
{
    builder_write_file("link.map", span_of_text(MSVC));
    trace_offsets("late", MSVC_OFFSETS);
    cli_expect_column("--symbols link.map", "function", MSVC_NAMES);
    cli_expect_part(cli_run("--symbols link.map").err, "timestamp is that of another link");

    trace_offsets(TIMESTAMP, (const uint64_t[]){0x11000, 0x11050, 0x25000, 0});
    cli_expect_column("--symbols link.map", "function",
                      "SHOP.EXE+0x11000 SHOP.EXE+0x11050 SHOP.EXE+0x25000");
    cli_expect_part(cli_run("--symbols link.map").err,
                    "link.map is not used: it does not fit C:/My Shop/SHOP.EXE");

    cli_save_calls((const char *[]){"main", NULL});
    cli_expect_part(cli_run("--symbols link.map").err, "does not fit any module");
}

Test(symbols_maps_written, delphi_with_units_and_lines)
{
    static const char *const layouts[] = {"", "s/:0040\\(.... \\)/:000000014000\\1/"};
    builder_write_file("plain", span_of_text(DELPHI));
    trace_offsets(TIMESTAMP, (const uint64_t[]){0x1140, 0x1185, 0x2000, 0x1010, 0});
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        cli_must(cli_text("sed -e '%s' -e 's/$/\\r/' plain > Shop.map", layouts[i]));
        cli_expect_rows(
            "--symbols Shop.map",
            "[{'function': 'Shop.Cart.TCart.clone', 'file': 'C:/Code (old)/Shop.Cart.pas',"
            "  'line': 31},"
            " {'function': 'Shop.Cart.{System.Generics.Collections}TList<System.Integer>.Add',"
            "  'file': 'System.Generics.Collections.pas', 'line': 10412},"
            " {'function': 'Shop.Shop', 'file': 'Shop.dpr', 'line': 9},"
            " {'function': 'System.@GetMem', 'file': null, 'line': null}]");
        cli_expect_text(cli_run("--symbols Shop.map --by-file").err, "");
    }
    cli_expect_column("--symbols Shop.map --include file:shop.dpr", "function", "Shop.Shop");
}

Test(symbols_maps_written, old_delphi_gets_the_units_that_it_leaves_out)
{
    builder_write_file("plain", span_of_text(DELPHI));
    cli_must("sed 's/       \\(System\\|Shop.Cart\\|Shop\\)[.]/       /' plain > Shop.map");
    trace_offsets(TIMESTAMP, (const uint64_t[]){0x1140, 0x2000, 0x1010, 0});
    cli_expect_column("--symbols Shop.map", "function",
                      "Shop.Cart.TCart.clone Shop.Shop System.@GetMem");
}

Test(symbols_maps_written, cxx_builder_in_each_style_of_name)
{
    builder_write_file("Shop.map", span_of_text(BUILDER));
    trace_offsets(TIMESTAMP, (const uint64_t[]){0x1010, 0x1100, 0x1140, 0x1180, 0x1190, 0});
    cli_expect_column("--symbols Shop.map", "function",
                      "System::TObject::~TObject TForm1::Click Cart::total Cart::size "
                      "SHOP.EXE+0x1190");
}

Test(symbols_maps_written, a_file_that_is_no_map_is_an_error)
{
    trace_offsets(TIMESTAMP, MSVC_OFFSETS);
    cli_must("echo '{\"version\": 3}' > page.js.map && : > empty.map && cp out.trc trace.MAP");
    cli_expect_error("--symbols page.js.map", "page.js.map is not a linker map");
    cli_expect_error("--symbols empty.map", "empty.map is not a linker map");
    cli_expect_error("--symbols trace.MAP", "trace.MAP is not a linker map");
    cli_expect_no_part(cli_run("--symbols .").err, "page.js");

    builder_write_file("plain", span_of_text(DELPHI));
    cli_must("head -n 8 plain > Shop.map");
    cli_expect_part(cli_run("--symbols Shop.map").err, "it lists no functions");
}
