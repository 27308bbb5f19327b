/* The make targets of the examples, which leave their traces in the build folder. */
#include "test/scenarios/harness/scenario.h"

#include <stdlib.h>

SCENARIO_SUITE(examples);

#define OUT TEST_BUILD_DIR "/examples"
#define ORDERS                                                                                     \
    TEST_SOURCE_DIR "/examples/orders/run.sh " OUT "/orders/orders-server " OUT                    \
                    "/orders/orders-client"

/* The outer make's job server is out of reach. */
static const char *make_example(const char *name)
{
    return run_ok("MAKEFLAGS= make -s -C " TEST_SOURCE_DIR " BUILD=" TEST_BUILD_DIR " example-%s",
                  name)
        .out;
}

static void expect_shown(const char *output, const char *const *parts)
{
    for (; *parts; parts++)
        expect(text_has(output, *parts), "no '%s' in:\n%s", *parts, output);
}

/* On a busy machine an ordinary order may be the first to take 2 ms. */
Test(examples, orders_catches_a_slow_order)
{
    expect_shown(make_example("orders"),
                 (const char *[]){"20000 requests", "handle_order", "session-", "request=", NULL});
    const json_t *snapshot = report(OUT "/orders/out.*.snapshot-1.trc --percentiles");
    expect(report_total(snapshot, "handle_order", "max_ns") > 2000000, "no order was slow");
}

Test(examples, orders_has_every_request_under_its_label)
{
    expect_quiet(run(ORDERS " 12000 100000"));
    verify("out.trc", "calls serve_request 12000\ncalls run_session 4\ncalls review_margin 1\n"
                      "ended exit");
    long long replies = 0;
    for (char **type = text_split("limit market cancel quote", " "); *type; type++)
        replies += report_total(report("out.trc --label request=%s", *type), "send_reply", "calls");
    expect(replies == 12000, "%lld replies have a label", replies);
}

Test(examples, jni)
{
    if (!getenv("TEST_JDK"))
        skip("no JDK or no libffi was found");
    expect_shown(make_example("jni"),
                 (const char *[]){"com.shop.Codec.decode", "com.shop.Shop.upload", NULL});
    verify(OUT "/jni/out.trc", "path com.shop.Shop.upload;com.shop.Codec.decode 200\n"
                               "path com.shop.Shop.showPages;com.shop.Codec.decode 2000");
}

Test(examples, pascal)
{
    if (!getenv("TEST_FPC"))
        skip("Free Pascal was not found");
    expect_shown(make_example("pascal"), (const char *[]){"PriceInvoice", "wholesale", NULL});
    verify(OUT "/pascal/out.trc", "path PriceInvoice 400\npath PriceInvoice;ReadLines 400\n"
                                  "path PriceInvoice;AddUp 360\nended exit");
    const json_t *retail = report(OUT "/pascal/out.trc --thread 'retail clerk'");
    expect(report_total(retail, "AddUp", "calls") == 180, "the threads are mixed up");
}
