// A small program whose types have to be found, and whose calls are many. With an argument, signals
// interrupt it with calls of their own, and it prints how many came.
#include "../program.h"

#include <signal.h>
#include <sys/time.h>

enum side { BUY = 1, SELL = -2 };

struct order {
    long id;
    enum side side;
};

static volatile long handled;

// GCC moves the rare part away, and may change how the arguments are passed.
NOINLINE static void submit(const struct order *order, int unused, int lots)
{
    (void)unused;
    if (lots < 0)
        abort();
    KEEP(order);
}

long negate(long wide, short narrow);
NOINLINE long negate(long wide, short narrow)
{
    WORK();
    return -wide - narrow;
}

static void handle(int signal)
{
    KEEP(negate(7, 0));
    handled += signal == SIGALRM;
}

int main(int count, char **arguments)
{
    struct order order = {7, SELL};
    submit(&order, 0, count + 10);
    struct itimerval often = {{0, 200}, {0, 200}}, never = {{0, 0}, {0, 0}};
    if (arguments[1]) {
        sigaction(SIGALRM, &(struct sigaction){.sa_handler = handle}, NULL);
        setitimer(ITIMER_REAL, &often, NULL);
    }
    long calls = 0;
    for (; calls < 1000 || (arguments[1] && handled < 100); calls += 2) {
        CHECK(negate(-5000000000, -1) == 5000000001);
        CHECK(negate(3, 4) == -7);
    }
    setitimer(ITIMER_REAL, &never, NULL);
    printf("%ld %ld\n", calls / 2, handled);
}
