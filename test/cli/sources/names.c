/* Names from symbols, and the short but distinct labels of tables. */
#include "core/base/array.h"
#include "core/names/function_name.h"
#include "test/support/cli_harness.h"

CLI_SUITE(symbols_names);

Test(symbols_names, a_name_has_no_parameters_return_type_or_suffix)
{
    static const char *const cases[][2] = {
        {"", ""},
        {"f", "f"},
        {"f.isra.0", "f"},
        {"f.part.0.cold", "f"},
        {"f.lto_priv.0", "f"},
        {"f.constprop.0.isra.0", "f"},
        {"f.llvm.1234567", "f"},
        {"nested.1", "nested"},
        {"_GLOBAL__sub_I_main.cc", "_GLOBAL__sub_I_main.cc"},
        {"_Zbroken", "_Zbroken"},
        {"_ZNK4json6Parser5valueEi", "json::Parser::value"},
        {"_ZNK4json6Parser5valueEi.cold", "json::Parser::value"},
        {"_Z3maxIiET_S0_S0_.llvm.99", "max<int>"},
        {"_Z4nameB5cxx11v", "name"},
        {"_ZN1AixEi", "A::operator[]"},
        {"_ZZ4mainENKUlvE_clEv", "main::{lambda()#1}::operator()"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cli_expect_text(converted(function_name, cases[i][0]), cases[i][1]);
}

Test(symbols_names, a_signature_has_all)
{
    cli_save_calls((const char *[]){"_ZNK4json6Parser5valueEi", "_Z3maxIiET_S0_S0_.isra.0", NULL});
    cli_expect_rows("", "[{'function': 'json::Parser::value',"
                        "  'signature': 'json::Parser::value(int) const'},"
                        " {'signature': 'int max<int>(int, int) [clone .isra.0]'}]");
    cli_expect_text(cli_labels("--full-names"),
                    "json::Parser::value(int) const\nint max<int>(int, int) [clone .isra.0]\n");
}

Test(symbols_names, very_long_symbols_demangle_up_to_the_stated_limit)
{
    const char *word = cli_text("n%030000d", 0);
    cli_expect_text(converted(function_name, cli_text("_Z30001%sv", word)), word);
    const char *too_long = cli_text("_Z40001n%040000dv", 0);
    cli_expect_text(converted(function_name, too_long), too_long);
}

static void expect_labels(const char *const *symbols, const char *labels)
{
    cli_save_calls(symbols);
    cli_expect_text(cli_labels(""), labels);
}

Test(symbols_names, labels_drop_what_tells_nothing_apart)
{
    expect_labels((const char *[]){"_ZNSt6vectorIiSaIiEE9push_backERKi", "_ZN12_GLOBAL__N_14stepEv",
                                   "_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE4sizeEv",
                                   "_ZN8nlohmann16json_abi_v3_11_26detail5lexerIiE11scan_stringEv",
                                   "_ZZ3runiENKUldE_clEd", "_ZlsIiEvT_", "_ZN1AIiEgtEi",
                                   "_ZN1AIiEptEv", "_Znwm", NULL},
                  "std::vector::push_back\nstep\nstd::basic_string::size\n"
                  "lexer::scan_string\nrun::{lambda#1}::operator()\noperator<<\n"
                  "A::operator>\nA::operator->\noperator new\n");
}

Test(symbols_names, overloads_show_their_parameters)
{
    expect_labels((const char *[]){"_Z1fv", "_Z1fiRKSt6vectorIiSaIiEE", "_Z1fid", "_ZN1A2atEm",
                                   "_ZNK1A2atEm", "c", "c.part.0", NULL},
                  "f()\nf(int, vector const&)\nf(int, double)\nA::at(unsigned long)\n"
                  "A::at(unsigned long) const\nc\nc.part.0\n");
}

Test(symbols_names, instances_show_the_template_arguments_that_differ)
{
    expect_labels((const char *[]){"_ZNSt6vectorIiSaIiEE4sizeEv", "_ZNSt6vectorIdSaIdEE4sizeEv",
                                   "_ZN1MIiN2ns1PIcEElE1gEv", "_ZN1MIiN2ns1PIsEElE1gEv",
                                   "_Z1hIN1a1TEEvv", "_Z1hIN1b1TEEvv", NULL},
                  "std::vector<int, ..>::size\nstd::vector<double, ..>::size\n"
                  "M<.., P<char>, ..>::g\nM<.., P<short>, ..>::g\nh<a::T>\nh<b::T>\n");
}

Test(symbols_names, an_outer_scope_returns_when_it_tells_names_apart)
{
    expect_labels((const char *[]){"_ZN20the_first_long_space6detail9Formatter5writeEv",
                                   "_ZN20the_other_long_space6detail9Formatter5writeEv", NULL},
                  "the_first_long_space::detail::Formatter::write\n"
                  "the_other_long_space::detail::Formatter::write\n");
}

static void call_record(struct trace_builder *b, uint64_t module, const char *symbol,
                        const char *unit, struct span aliases)
{
    struct function_record record = {.module = module,
                                     .offset = 0x1000 + b->function_count,
                                     .symbol = span_of_text(symbol),
                                     .unit = span_of_text(unit),
                                     .aliases = aliases};
    uint32_t function = builder_function_record(b, record);
    builder_call(b, function, 900 - function);
}

Test(symbols_names, equal_signatures_show_their_origin)
{
    struct trace_builder *b = builder_create();
    const struct span none = {0};
    call_record(b, 1, "helper", "a.c", none);
    call_record(b, 1, "helper", "b.c", none);
    call_record(b, 1, "init", "", none);
    call_record(b, builder_module(b, "/x/libp.so", "x"), "init", "", none);
    call_record(b, builder_module(b, "/y/libp.so", "y"), "init", "", none);
    call_record(b, 1, "twin", "t.c", none);
    call_record(b, 1, "twin", "t.c", none);
    cli_save(b, "out.trc");
    cli_expect_text(cli_labels(""), "helper [a.c]\nhelper [b.c]\ninit [app]\ninit [/x/libp.so]\n"
                                    "init [/y/libp.so]\ntwin [app+0x1005]\ntwin [app+0x1006]\n");
    cli_expect_column("", "function", "helper helper init init init twin twin");
}

Test(symbols_names, folded_code_is_said_but_constructor_pairs_are_not_folding)
{
    struct trace_builder *b = builder_create();
    call_record(b, 1, "size", "", (struct span){"length\0count\0count.localalias", 29});
    call_record(b, 1, "_ZN1AC1Ev", "", span_of_text("_ZN1AC2Ev"));
    cli_save(b, "out.trc");
    cli_expect_rows("", "[{'function': 'size', 'folded': ['count', 'length']},"
                        " {'function': 'A::A', 'folded': []}]");
    cli_expect_text(cli_labels(""), "size (folded with count and 1 more)\nA::A\n");
    cli_expect_text(cli_labels("--full-names"), "size (folded with count, length)\nA::A()\n");
}
