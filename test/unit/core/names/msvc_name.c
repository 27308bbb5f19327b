/* The names of Windows' compilers, decorated and as their tools write them out. */
#include "core/base/array.h"
#include "core/names/function_name.h"
#include "test/support/cli_harness.h"
#include "tools/analysis/base/append.h"

CLI_SUITE(core_msvc_name);

Test(core_msvc_name, names_and_signatures)
{
    static const char *const cases[][3] = {
        {"?value@Parser@json@@QEBAHH@Z", "json::Parser::value", "(int) const"},
        {"??0?$Box@H@@QEAA@$$QEAV0@@Z", "Box<int>::Box", "(Box<int>&&)"},
        {"??1?$Box@V?$Box@_K@@@@UEAA@XZ", "Box<Box<unsigned long long> >::~Box", "()"},
        {"??$?6D@@YAXAEBQEBD0@Z", "operator<< <char>", "(char const* const&, char const* const&)"},
        {"??BText@@QEBAPEBDXZ", "Text::operator char const*", "() const"},
        {"?f@?A0x1234abcd@@YAXP6AHN@ZZZ", "(anonymous namespace)::f", "(int (*)(double), ...)"},
        {"?f@?A0x1234abcd@@YAXUS@a@@UT@3@@Z", "(anonymous namespace)::f", "(a::S, a::T)"},
        {"?f@?A0x1234ABCD@@YAXUS@a@@UT@2@@Z", "(anonymous namespace)::f", "(a::S, a::T)"},
        {"?f@?A0x1234ABCD@@YAXUS@a@@UT@3@@Z", "(anonymous namespace)::f", "(a::S, a::T)"},
        {"??_GShape@@UEAAPEAXI@Z", "Shape::`scalar deleting destructor'", "(unsigned int)"},
        {"??_9S@n@@$B7AA", "n::S::`vcall'{8}", ""},
        {"??$call@$1??_9S@n@@$B7AA@@YAHAEAUS@n@@@Z", "call<&n::S::`vcall'{8}>", "(n::S&)"},
        {"??__E?all@Shape@@2HA@@YAXXZ", "Shape::`dynamic initializer for 'all''", "()"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cli_expect_text(converted(function_name, cases[i][0]), cases[i][1]);
        cli_expect_text(converted(function_signature, cases[i][0]),
                        cli_text("%s%s", cases[i][1], cases[i][2]));
    }
}

Test(core_msvc_name, what_cannot_be_read_stays_as_it_is)
{
    const char *const symbols[] = {
        "?",
        "?f@@YAH",
        "?f@@YAH9@Z",
        "??@a6a285da2eea70dba6b578022be61d81@",
        "@fast@8",
        "@Classes@%TList$i%@Add$qqri",
        "main.(*Server).Run",
        "-[View drawRect:]",
        "(1) x",
        " two  words, spaced ",
        cli_text("?f@@YAX%0500dH@Z", 0),
    };
    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        cli_expect_text(converted(function_name, symbols[i]), symbols[i]);
        cli_expect_text(converted(function_signature, symbols[i]), symbols[i]);
    }
}

Test(core_msvc_name, a_demangled_name_gives_that_of_its_symbol)
{
    static const char *const cases[][2] = {
        {"Box<char const * __ptr64,class Box<unsigned __int64> >::~Box<char const *,Box<unsigned "
         "__int64> >",
         "??1?$Box@PEBDV?$Box@_K@@@@QEAA@XZ"},
        {"`main'::`2'::<lambda_1>::operator()", "??R<lambda_1>@?1??main@@YAHXZ@QEBA@XZ"},
        {"main::__l2::<lambda_1>::operator()", "??R<lambda_1>@?1??main@@YAHXZ@QEBA@XZ"},
        {"[thunk]: __cdecl n::S::`vcall'{8, {flat}}", "??_9S@n@@$B7AA"},
        {"[thunk]:n::S::`vcall'{8,{flat}}' }'", "??_9S@n@@$B7AA"},
        {"n::S::`vcall'{8}'", "??_9S@n@@$B7AA"},
        {"[thunk]: public: virtual int __cdecl C::f`adjustor{8}'(void)", "?f@C@@W7EAAHXZ"},
        {"`anonymous-namespace'::f", "?f@?A0x1234abcd@@YAXXZ"},
        {"operator<<<char>", "??$?6D@@YAXD@Z"},
        {"operator<<char>", "??$?MD@@YAXD@Z"},
        {"run<void (__cdecl*)(void)>", "??$run@P6AXXZ@@YAXXZ"},
        {"void (*pick<int>(int))(char)", "_Z4pickIiEPFvcET_"},
        {"decltype ({parm#1}+{parm#1}) twice<int>(int)", "_Z5twiceIiEDTplfp_fp_ET_"},
        {"name[abi:cxx11]() [clone .cold]", "_Z4nameB5cxx11v"},
        {"A::f(int) const::{lambda()#1}::operator()() const", "_ZZNK1A1fEiENKUlvE_clEv"},
        {"operator new[](unsigned long)", "_Znam"},
        {"__fastcall Forms::TForm::TForm(Classes::TComponent *)",
         "@Forms@TForm@$bctr$qqrp18Classes@TComponent"},
        {"System::Currency::operator +=(int)", "@System@Currency@$brplu$qqri"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cli_expect_text(converted(function_name, cases[i][0]),
                        converted(function_name, cases[i][1]));
}

Test(core_msvc_name, tables_tell_overloads_and_lambdas_apart)
{
    cli_save_calls((const char *[]){"?get@?$Box@H@@QEAAHH@Z", "?get@?$Box@H@@QEAAHN@Z",
                                    "??R<lambda_1>@?1??main@@YAHXZ@QEBA@XZ", NULL});
    cli_expect_text(cli_labels(""),
                    "Box::get(int)\nBox::get(double)\nmain::<lambda_1>::operator()\n");
    cli_expect_column("--include 'Box::get'", "function", "Box<int>::get Box<int>::get");
}

/* Every pair of types is a class, whose members repeat them often enough to use up the digits. */
static const char TEMPLATES[] =
    "namespace a { struct S { int m; }; union U {}; enum class E {}; }\n"
    "template <class T, int N = -3> struct Box {};\n"
    "template <class T, class V> struct Pair {\n"
    "    Pair() {}\n"
    "    ~Pair() {}\n"
    "    static void all(T *, V *, Box<T>, Box<V, 70>, const Pair &, Box<Box<T>>, T *, Box<T>) {}\n"
    "    template <class... W> void operator()(W &&...) const & {}\n"
    "    template <class W> bool operator<(W) { return false; }\n"
    "};\n"
    "template <class T, class V> void use()\n"
    "{ Pair<T, V> p; p.all(0, 0, {}, {}, p, {}, 0, {}); p(); p(p, 1); (void)(p < 'c'); }\n"
    "template <class T, class... V> void row() { (use<T, V>(), ...); }\n"
    "template <class... T> void table() { (row<T, T...>(), ...); }\n"
    "void start() {\n"
    "    table<bool, unsigned long long, const char *, a::S *const *, a::U, a::E,\n"
    "          Box<Box<double>>, int (*)(a::S &, float), void (a::S::*)(int), int a::S::*>();\n"
    "}\n";

/* Without what only llvm-undname says, and without spaces. */
static const char BARE[] =
    "sed -E 's/\\b(class|struct|union|enum|__cdecl)\\b//g; s/__int64/long long/g; "
    "s/\\(void\\)/()/g; s/ //g'";

static const char *next_line(const char **text)
{
    int bytes = (int)strcspn(*text, "\n");
    const char *line = cli_text("%.*s", bytes, *text);
    *text += bytes + ((*text)[bytes] != 0);
    return line;
}

Test(core_msvc_name, agrees_with_llvm_undname_and_with_the_pdb)
{
    builder_write_file("pairs.cc", span_of_text(TEMPLATES));
    cli_must("clang --target=x86_64-pc-windows-msvc -std=c++17 -g -gcodeview -c pairs.cc -o pairs.o"
             " && llvm-readobj --codeview pairs.o | grep -A1 'DisplayName: ' > listing"
             " && sed -n 's/^ *DisplayName: //p' listing > pdb"
             " && sed -n 's/^ *LinkageName: //p' listing > symbols"
             " && llvm-undname < symbols | sed -n '2~3p' > written");
    const char *symbols = cli_read_file("symbols"), *pdb = cli_read_file("pdb");
    const char *written = cli_read_file("written");
    struct buffer signatures = {0};
    size_t count = 0;
    for (; *symbols; count++) {
        const char *symbol = next_line(&symbols), *name = converted(function_name, symbol);
        cli_expect_text(name, converted(function_name, next_line(&written)));
        cli_expect_text(name, converted(function_name, next_line(&pdb)));
        append_format(&signatures, "%s\n", converted(function_signature, symbol));
    }
    cr_assert_geq(count, 600);

    builder_write_file("signatures", buffer_span(&signatures));
    buffer_deinit(&signatures);
    cli_must(cli_text("%s signatures > ours && %s written > theirs", BARE, BARE));
    const char *ours = cli_read_file("ours"), *theirs = cli_read_file("theirs");
    while (*ours) {
        const char *part = next_line(&ours), *whole = next_line(&theirs);
        if (!strstr(whole, ">::Pair<") && !strstr(whole, ">::~Pair<"))
            cli_expect_part(whole, part);
    }
}
