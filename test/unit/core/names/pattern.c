#include <criterion/criterion.h>
#include <string.h>

#include "core/base/array.h"
#include "core/names/pattern.h"

#define BYTES(text) ((struct span){text, sizeof(text) - 1})

static bool subject_matches(const char *patterns, struct pattern_subject subject)
{
    struct pattern_list list = {0};
    cr_assert(pattern_list_add(&list, span_of_text(patterns)));
    bool matches = pattern_list_match(&list, &subject);
    pattern_list_deinit(&list);
    return matches;
}

static bool name_matches(const char *patterns, const char *name)
{
    return subject_matches(patterns, (struct pattern_subject){.name = span_of_text(name)});
}

Test(pattern, globs)
{
    const char *matching[][2] = {
        {"main", "main"},
        {"std::*", "std::vector<int>::size"},
        {"*_init", "a_in_init"},
        {"a*b*c", "abbcbc"},
        {"a**", "a"},
        {"f?", "f1"},
        {"gr??e", "größe"},
        {"a\\*", "a*"},
        {"a\\;b", "a;b"},
        {"a\\", "a\\"},
        {" x ; main ;;", "main"},
        {"file::open", "file::open"},
        {"a #1", "a #1"},
    };
    const char *differing[][2] = {
        {"main", "main2"}, {"main", "Main"}, {"ain", "main"}, {"f?", "f"},  {"a\\*", "ab"},
        {"[ab]", "a"},     {"*", ""},        {"", "main"},    {"*??", "ö"},
    };
    for (size_t i = 0; i < COUNT_OF(matching); i++)
        cr_expect(name_matches(matching[i][0], matching[i][1]), "%s", matching[i][0]);
    for (size_t i = 0; i < COUNT_OF(differing); i++)
        cr_expect(!name_matches(differing[i][0], differing[i][1]), "%s", differing[i][0]);
}

Test(pattern, operators_and_templates)
{
    const char *matching[][2] = {
        {"Vec::operator[]", "Vec::operator[]"},
        {"Vec::operator*", "Vec::operator*"},
        {"Vec::operator*", "Vec::operator+="},
        {"Stack<int>::push", "Stack<int>::push"},
        {"Stack::push", "Stack<std::pair<int, char [3]> >::push"},
        {"Stack<*>::push", "Stack<int>::push"},
        {"max", "max<double>"},
        {"Ptr::operator->", "Ptr<int>::operator->"},
        {"Ptr::operator[]", "Ptr<int>::operator[]"},
        {"operator<<", "operator<< <char>"},
        {"name", "name[abi:cxx11]"},
    };
    const char *differing[][2] = {
        {"Vec::operator\\*", "Vec::operator*="},
        {"Stack<int>::push", "Stack<long>::push"},
        {"Set::operator", "Set::operator<=>"},
    };
    for (size_t i = 0; i < COUNT_OF(matching); i++)
        cr_expect(name_matches(matching[i][0], matching[i][1]), "%s", matching[i][0]);
    for (size_t i = 0; i < COUNT_OF(differing); i++)
        cr_expect(!name_matches(differing[i][0], differing[i][1]), "%s", differing[i][0]);
}

Test(pattern, many_stars_do_not_take_exponential_time)
{
    char name[2001] = {0};
    memset(name, 'a', 2000);
    cr_expect(!name_matches("*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*b", name));
}

Test(pattern, case_counts_in_paths_unless_they_are_of_windows)
{
    static const char *const paths[] = {"C:/Src/Main.c", "//server/Src/Main.c", "/Src/Main.c"};
    for (size_t i = 0; i < 3; i++) {
        struct pattern_subject subject = {.name = span_of_text("f"),
                                          .module = span_of_text(paths[i]),
                                          .file = span_of_text(paths[i])};
        cr_expect(subject_matches("module:MAIN.*", subject) == (i < 2), "%s", paths[i]);
        cr_expect(subject_matches("file:src/main.C", subject) == (i < 2), "%s", paths[i]);
        cr_expect(!subject_matches("F", subject));
    }
}

Test(pattern, modules_and_files)
{
    struct pattern_subject subject = {.name = span_of_text("f"),
                                      .module = span_of_text("/usr/lib/libz.so.1"),
                                      .file = span_of_text("/home/me/src/parser.c")};
    const char *matching[] = {"module:libz.so.1", "module: libz*", "module:/usr/lib/*",
                              "file:parser.c",    "file:src/*.c",  "file:*/src/*"};
    const char *differing[] = {"module:z.so.1", "module:parser.c", "file:libz*",
                               "file:",         "module:/lib/*",   "parser.c"};
    for (size_t i = 0; i < 6; i++) {
        cr_expect(subject_matches(matching[i], subject), "%s", matching[i]);
        cr_expect(!subject_matches(differing[i], subject), "%s", differing[i]);
    }
    cr_expect(!name_matches("file:*;module:*", "f"));
}

Test(pattern, all_that_match_are_marked)
{
    struct pattern_list list = {0};
    cr_assert(pattern_list_add(&list, span_of_text("m*;file:x.c;main")));
    cr_expect(pattern_list_match(&list, &(struct pattern_subject){.name = span_of_text("main")}));
    cr_assert_eq(list.count, 3);
    struct pattern unmatched = pattern_list_at(&list, 1);
    cr_expect(pattern_list_at(&list, 0).matched && pattern_list_at(&list, 2).matched);
    cr_expect(!unmatched.matched && span_equal(unmatched.text, BYTES("file:x.c")));
    cr_expect(pattern_list_has_kind(&list, PATTERN_FILE));
    cr_expect(!pattern_list_has_kind(&list, PATTERN_MODULE));
    pattern_list_deinit(&list);
}

/* `expected` has a bar after each pattern. */
static void expect_file(struct span contents, const char *expected)
{
    struct pattern_list list = {0};
    cr_assert(pattern_list_add_file(&list, contents));
    struct buffer found = {0};
    for (size_t i = 0; i < list.count; i++) {
        buffer_put(&found, pattern_list_at(&list, i).text.data,
                   pattern_list_at(&list, i).text.bytes);
        buffer_put(&found, "|", 1);
    }
    buffer_put(&found, "", 1);
    cr_expect_str_eq((const char *)found.data, expected);
    buffer_deinit(&found);
    pattern_list_deinit(&list);
}

Test(pattern, files_as_people_save_them)
{
    expect_file((struct span){0}, "");
    expect_file(BYTES("a\nb"), "a|b|");
    expect_file(BYTES("\xef\xbb\xbf# note; more\r\n\r\n  a \t\r\nb # saves 3%; really\rc\n"),
                "a|b|c|");
    expect_file(BYTES("f::{lambda()#1}::operator()\noperator new\n"),
                "f::{lambda()#1}::operator()|operator new|");
    expect_file(BYTES("\xff\xfex\0\r\0\n\0\xf6\0"), "x|ö|");
    expect_file(BYTES("\xfe\xff\0x\0\n\x20\xac\xd8\x3d\xde\0"), "x|€😀|");
    expect_file(BYTES("x\0\n\0y\0"), "x|y|");
    expect_file(BYTES("\0x\0\n\0y\0"), "x|y|");
}

Test(pattern, an_escaped_name_matches_itself_in_lists_and_files)
{
    const char *names[] = {"operator*", "a;b",    "what?", "back\\slash", "#x",   "a #b",
                           " padded ",  "file:x", "@file", "two\nlines",  "f<g*>"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct pattern_subject subject = {.name = span_of_text(names[i])};
        struct buffer escaped = {0};
        pattern_escape(&escaped, subject.name);
        struct pattern_list list = {0};
        cr_assert(pattern_list_add(&list, buffer_span(&escaped)) &&
                  pattern_list_add_file(&list, buffer_span(&escaped)));
        cr_assert(list.count == 2 && escaped.data[0] != '@', "%s", names[i]);
        cr_expect(
            !pattern_list_match(&list, &(struct pattern_subject){.name = BYTES("operator*=")}));
        pattern_list_match(&list, &subject);
        cr_expect(pattern_list_at(&list, 0).matched && pattern_list_at(&list, 1).matched, "%s",
                  names[i]);
        pattern_list_deinit(&list);
        buffer_deinit(&escaped);
    }
}
