/* Stands for the reader's program in the manual's commands, and has the names that they use.
 *
 *     app [ORDERS]    each of which takes over 3 ms */
#include <stdlib.h>
#include <unistd.h>

#include <trace/trace.h>

static int parse_field(int order)
{
    return order % 2;
}

static void handle_order(int order)
{
    usleep(3000 + (unsigned)parse_field(order));
}

int main(int argc, char **argv)
{
    long orders = argc > 1 ? strtol(argv[1], NULL, 10) : 2;
    for (int order = 0; order < orders; order++) {
        trace_label("type", order % 2 ? "buy" : "sell");
        trace_label("kind", order % 2 ? "buy" : "sell");
        handle_order(order);
    }
    return 0;
}
