/* The Java names of JNI entry points, in reports and in patterns. */
#include "core/base/array.h"
#include "core/names/function_name.h"
#include "test/support/cli_harness.h"

CLI_SUITE(jni_name);

static void expect_converted(void (*convert)(struct span, struct buffer *), const char *symbol,
                             const char *expected)
{
    cli_expect_text(converted(convert, symbol), expected);
}

Test(jni_name, escapes_and_overloads)
{
    static const char *const cases[][3] = {
        {"Java_com_shop_Codec_decode", "com.shop.Codec.decode", ""},
        {"Java_Main_run", "Main.run", ""},
        {"Java_my_1app_A_get_1x_1", "my_app.A.get_x_", ""},
        {"Java_A__1hidden", "A._hidden", ""},
        {"Java_A_00024Inner_000241_f", "A$Inner$1.f", ""},
        {"Java_A__000e9t_000e9", "A.\u00e9t\u00e9", ""},
        {"Java_A_f_04e2d", "A.f\u4e2d", ""},
        {"Java_A_f_0d835_0dcb3", "A.f\U0001d4b3", ""},
        {"Java_A_f__", "A.f", "()"},
        {"Java_A_f_1__I", "A.f_", "(int)"},
        {"Java_A_f__ZBCSIJFD", "A.f", "(boolean, byte, char, short, int, long, float, double)"},
        {"Java_A_f___3B_3_3Ljava_lang_String_2I", "A.f", "(byte[], java.lang.String[][], int)"},
        {"Java_A_f__La__1b_C_00024D_2LE_2", "A.f", "(a._b.C$D, E)"},
        {"Java_A_f.cold", "A.f", ".cold"},
        {"Java_A_f__I.part.0", "A.f", "(int).part.0"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_converted(function_name, cases[i][0], cases[i][1]);
        expect_converted(function_signature, cases[i][0],
                         cli_text("%s%s", cases[i][1], cases[i][2]));
    }
}

Test(jni_name, what_no_jvm_would_look_up_stays_as_it_is)
{
    static const char *const symbols[] = {
        "Java",           "Java_",          "Java_init",        "Java_A_",
        "Java__A_f",      "Java_A__I",      "JavaCritical_A_f", "Java_A_f_2",
        "Java_A_f_3",     "Java_A_f_0",     "Java_A_f_000e",    "Java_A_f_000E9",
        "Java_A_f_00000", "Java_A_f_0d835", "Java_A_f_0dcb3",   "Java_A_f_0d835_00041",
        "Java_A_f__V",    "Java_A_f___3",   "Java_A_f__LB",     "Java_A_f__L_2",
        "Java_A_f__I__I", "Java_A_f$g",     "Java_A_f__helper", "Java_A_f___",
    };
    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        expect_converted(function_name, symbols[i], symbols[i]);
        expect_converted(function_signature, symbols[i], symbols[i]);
    }
}

Test(jni_name, tables_tell_overloads_apart)
{
    cli_save_calls((const char *[]){"Java_a_B_f__I", "Java_a_B_f___3B", "Java_a_B_g__J", NULL});
    cli_expect_text(cli_labels(""), "a.B.f(int)\na.B.f(byte[])\na.B.g\n");
}

Test(jni_name, patterns_match_either_form)
{
    cli_save_calls((const char *[]){"Java_a_B_f__I", "Java_a_B_g.cold", "_Z1hv", NULL});
    cli_expect_column("--include 'Java_*'", "function", "a.B.f a.B.g");
    cli_expect_column("--include 'a.B.*'", "function", "a.B.f a.B.g");
    cli_expect_column("--include Java_a_B_f__I", "function", "a.B.f");
    cli_expect_column("--exclude 'Java_a_B_g;_Z*'", "function", "a.B.f h");
}
