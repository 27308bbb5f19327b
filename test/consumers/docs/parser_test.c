/* Stands for the reader's Criterion suite in docs/reference/captures.md. */
#include <trace/criterion.h>

static int parse(const char *text)
{
    return *text - '0';
}

TestSuite(parser, .init = trace_profile_test);

Test(parser, reads_each_token_once)
{
    cr_assert_eq(parse("1"), 1);
}
