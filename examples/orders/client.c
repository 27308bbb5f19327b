/* Sends the order server a fixed mix of requests at a steady rate, and prints how long the replies
 * took. The load is open-loop: a request goes out when it is due, whether or not the earlier ones
 * were answered, so a stall counts for every request that it holds up.
 *
 *     orders-client PORT [REQUESTS [PER_SECOND [ROUNDS]]]
 *
 * Given a number of rounds, it waits for a line of input before each. */
#include <arpa/inet.h>
#include <err.h>
#include <inttypes.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "protocol.h"

enum { CONNECTIONS = 4, MAX_OPEN_ORDERS = 1000, SECOND_NS = 1000000000 };

/* Request N goes to connection N % CONNECTIONS, and each connection answers in order. */
struct load {
    struct pollfd connections[CONNECTIONS];
    uint64_t replies[CONNECTIONS];
    uint64_t sent, answered; /* in this round */
    uint64_t last_id;
    int64_t *times_ns; /* when each was sent, and once it is answered, how long that took */
    struct request open[MAX_OPEN_ORDERS];
    size_t open_count;
};

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND_NS + now.tv_nsec;
}

static uint64_t random_below(uint64_t limit)
{
    static unsigned short state[3];
    return (uint64_t)nrand48(state) % limit;
}

static struct request next_request(struct load *load)
{
    load->last_id++;
    uint64_t percent = random_below(100);
    if (load->open_count == MAX_OPEN_ORDERS || (load->open_count && percent < 35)) {
        struct request *chosen = &load->open[random_below(load->open_count)];
        struct request cancel = *chosen;
        *chosen = load->open[--load->open_count];
        cancel.type = REQUEST_CANCEL;
        return cancel;
    }
    struct request request = {.id = load->last_id};
    request.type = percent < 80 ? REQUEST_LIMIT : percent < 85 ? REQUEST_MARKET : REQUEST_QUOTE;
    request.account = random_below(ACCOUNTS);
    request.symbol = random_below(SYMBOLS);
    request.side = random_below(SIDES);
    request.price = (request.side == BUY ? 112 : 124) + random_below(20);
    request.quantity = 1 + random_below(200);
    if (request.type == REQUEST_LIMIT)
        load->open[load->open_count++] = request;
    return request;
}

/* False if the server is so far behind that the socket is full. */
static bool can_send(const struct load *load)
{
    struct pollfd connection = {load->connections[load->sent % CONNECTIONS].fd, POLLOUT, 0};
    return poll(&connection, 1, 0) > 0;
}

static void send_request(struct load *load)
{
    struct request request = next_request(load);
    char line[MAX_LINE_BYTES];
    int bytes = snprintf(line, sizeof line,
                         "type=%s id=%" PRIu64 " account=%" PRIu64 " symbol=%s side=%s"
                         " price=%" PRIu64 " quantity=%" PRIu64 "\n",
                         REQUEST_NAMES[request.type], request.id, request.account,
                         SYMBOL_NAMES[request.symbol], SIDE_NAMES[request.side], request.price,
                         request.quantity);
    int socket = load->connections[load->sent % CONNECTIONS].fd;
    load->times_ns[load->sent++] = now_ns();
    if (send(socket, line, (size_t)bytes, MSG_NOSIGNAL) != bytes)
        err(1, "cannot send");
}

static void receive_replies(struct load *load, size_t connection)
{
    char input[4096];
    ssize_t bytes = read(load->connections[connection].fd, input, sizeof input);
    int64_t arrival_ns = now_ns();
    if (bytes <= 0)
        errx(1, "the server closed a connection");
    for (ssize_t i = 0; i < bytes; i++) {
        if (input[i] != '\n')
            continue;
        uint64_t request = load->replies[connection]++ * CONNECTIONS + connection;
        if (request >= load->sent)
            errx(1, "the server sent more replies than it got requests");
        load->times_ns[request] = arrival_ns - load->times_ns[request];
        load->answered++;
    }
}

static void run_load(struct load *load, uint64_t requests, uint64_t per_second)
{
    load->sent = load->answered = 0;
    memset(load->replies, 0, sizeof load->replies);
    int64_t start_ns = now_ns();
    while (load->answered < requests) {
        int64_t wait_ns = start_ns + (int64_t)(load->sent * SECOND_NS / per_second) - now_ns();
        bool is_due = load->sent < requests && wait_ns <= 0;
        if (is_due && can_send(load)) {
            send_request(load);
            wait_ns = 0;
        } else if (is_due || load->sent == requests) {
            wait_ns = SECOND_NS;
        }
        struct timespec wait = {wait_ns / SECOND_NS, wait_ns % SECOND_NS};
        if (ppoll(load->connections, CONNECTIONS, &wait, NULL) < 0)
            err(1, "cannot wait for replies");
        for (size_t i = 0; i < CONNECTIONS; i++)
            if (load->connections[i].revents)
                receive_replies(load, i);
    }
}

static int connect_to_loopback(uint16_t port)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int connection = socket(AF_INET, SOCK_STREAM, 0);
    if (connection < 0 || connect(connection, (struct sockaddr *)&address, sizeof address))
        err(1, "cannot connect to port %u", port);
    setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return connection;
}

static int compare_times(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static double percentile_us(const struct load *load, uint64_t per_mille)
{
    uint64_t rank = (load->answered * per_mille + 999) / 1000;
    return (double)load->times_ns[rank - 1] / 1000;
}

static void print_times(struct load *load)
{
    qsort(load->times_ns, load->answered, sizeof *load->times_ns, compare_times);
    printf("%" PRIu64 " requests: p50 %.1f us, p99 %.1f us, p99.9 %.1f us, max %.1f us\n",
           load->answered, percentile_us(load, 500), percentile_us(load, 990),
           percentile_us(load, 999), percentile_us(load, 1000));
    fflush(stdout);
}

static uint64_t parse_argument(const char *name, const char *text, uint64_t most)
{
    char *end;
    uint64_t number = strtoull(text, &end, 10);
    if (*end || number < 1 || number > most)
        errx(2, "%s must be from 1 to %" PRIu64 ", not '%s'", name, most, text);
    return number;
}

int main(int argc, char **argv)
{
    if (argc < 2 || argc > 5)
        errx(2, "usage: orders-client PORT [REQUESTS [PER_SECOND [ROUNDS]]]");
    uint64_t port = parse_argument("PORT", argv[1], UINT16_MAX);
    uint64_t requests = parse_argument("REQUESTS", argc > 2 ? argv[2] : "20000", INT32_MAX);
    uint64_t per_second = parse_argument("PER_SECOND", argc > 3 ? argv[3] : "10000", INT32_MAX);
    uint64_t rounds = parse_argument("ROUNDS", argc > 4 ? argv[4] : "1", INT32_MAX);

    static struct load load;
    load.times_ns = calloc(requests, sizeof *load.times_ns);
    if (!load.times_ns)
        errx(1, "out of memory");
    for (size_t i = 0; i < CONNECTIONS; i++)
        load.connections[i] = (struct pollfd){connect_to_loopback((uint16_t)port), POLLIN, 0};
    /* Otherwise a wait may last 50 us longer than asked, and requests would go out in bursts. */
    prctl(PR_SET_TIMERSLACK, 1UL);
    for (char line[80]; rounds-- && (argc <= 4 || fgets(line, sizeof line, stdin));) {
        run_load(&load, requests, per_second);
        print_times(&load);
    }
    return 0;
}
