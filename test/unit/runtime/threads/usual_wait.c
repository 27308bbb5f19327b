/* Which waits are assumed, and how far off they may be. */
#include "runtime/threads/usual_wait.h"

#include <criterion/criterion.h>

enum { RECEIVE = 100, LOCK = 200, GAP_TICKS = 1000000, RAN_TICKS = 16000, BETWEEN_TICKS = 50000 };

struct server {
    struct usual_wait usual;
    uint64_t ticks, readings;
    int64_t unread_wait_ticks; /* what the next reading will find beside its own gap */
};

/* Returns the wait that the trace gets, as record/recording.c works it out. */
static uint64_t pass_gap(struct server *server, uint64_t function, uint64_t gap_ticks,
                         uint64_t ran_ticks)
{
    uint64_t start_ticks = server->ticks + BETWEEN_TICKS;
    server->ticks = start_ticks + gap_ticks;
    uint64_t waited = usual_wait_assume(&server->usual, function, start_ticks, server->ticks);
    server->unread_wait_ticks += (int64_t)(gap_ticks - ran_ticks - waited);
    if (waited)
        return waited;
    waited = server->unread_wait_ticks > 0 ? (uint64_t)server->unread_wait_ticks : 0;
    waited = waited < gap_ticks ? waited : gap_ticks;
    server->unread_wait_ticks = 0;
    server->readings++;
    usual_wait_learn(&server->usual, (struct waiting_gap){function, gap_ticks - waited, waited},
                     waited != 0);
    return waited;
}

static uint64_t readings_in(struct server *server, int gaps)
{
    uint64_t before = server->readings;
    for (int i = 0; i < gaps; i++)
        pass_gap(server, RECEIVE, GAP_TICKS, RAN_TICKS);
    return server->readings - before;
}

Test(usual_wait, one_gap_in_eight_is_read_and_the_sum_is_exact)
{
    struct server server = {0};
    cr_expect_eq(readings_in(&server, 65), 65);
    uint64_t sum = 0;
    for (int i = 0; i < 800; i++) {
        uint64_t waited = pass_gap(&server, RECEIVE, GAP_TICKS, RAN_TICKS);
        cr_assert(waited > GAP_TICKS - 2 * RAN_TICKS && waited < GAP_TICKS);
        sum += waited;
    }
    cr_expect_eq(server.readings, 165);
    cr_expect_eq(sum, 800 * (uint64_t)(GAP_TICKS - RAN_TICKS));
}

Test(usual_wait, other_gaps_are_read)
{
    struct server server = {0};
    readings_in(&server, 65);
    cr_expect_eq(usual_wait_assume(&server.usual, RECEIVE, server.ticks, server.ticks + (1 << 23)),
                 0, "a long one");
    cr_expect_eq(usual_wait_assume(&server.usual, LOCK, server.ticks, server.ticks + GAP_TICKS), 0);
    cr_expect_neq(usual_wait_assume(&server.usual, RECEIVE, server.ticks, server.ticks + GAP_TICKS),
                  0);
    cr_expect_eq(usual_wait_assume(&server.usual, RECEIVE, server.ticks, server.ticks + GAP_TICKS),
                 0, "the same one again");
}

Test(usual_wait, waits_in_two_functions_are_all_read)
{
    struct server server = {0};
    for (int i = 0; i < 1000; i++)
        pass_gap(&server, i % 50 ? RECEIVE : LOCK, GAP_TICKS, RAN_TICKS);
    cr_expect_eq(server.readings, 1000);
}

Test(usual_wait, a_mistake_doubles_the_streak)
{
    struct server server = {0};
    readings_in(&server, 65);
    pass_gap(&server, RECEIVE, GAP_TICKS, GAP_TICKS / 2);
    cr_expect_eq(readings_in(&server, 7), 1);
    cr_expect_eq(readings_in(&server, 128), 128);
    cr_expect_eq(readings_in(&server, 80), 10);
}
