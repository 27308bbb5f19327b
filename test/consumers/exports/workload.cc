// A program with all that an export must carry: threads, labels, waits, a fiber, direct and mutual
// recursion, a function that is both a root and a callee, and awkward names.
#include <pthread.h>
#include <trace/trace.h>
#include <ucontext.h>
#include <unistd.h>

#include <initializer_list>

namespace
{

volatile int sink;

void spin(int rounds)
{
    for (int i = 0; i < rounds * 100; i++)
        sink = i;
}

int fibonacci(int n)
{
    spin(1);
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

void pong(int n);

void ping(int n)
{
    spin(2);
    if (n)
        pong(n - 1);
}

void pong(int n)
{
    spin(3);
    ping(n);
}

void doze()
{
    usleep(5000);
}

void handle(const char *kind)
{
    trace_label("kind", kind);
    ping(4);
    doze();
    trace_label("kind", nullptr);
}

void *serve(void *name)
{
    if (name)
        pthread_setname_np(pthread_self(), static_cast<const char *>(name));
    handle("buy");
    handle("sell \"\n\xff");
    return nullptr;
}

ucontext_t caller, fiber;

void on_fiber()
{
    spin(10);
    swapcontext(&fiber, &caller);
    spin(10);
}

void run_fiber()
{
    static char stack[1 << 18];
    getcontext(&fiber);
    fiber.uc_stack = {stack, 0, sizeof stack};
    fiber.uc_link = &caller;
    makecontext(&fiber, on_fiber, 0);
    swapcontext(&caller, &fiber);
    spin(10);
    swapcontext(&caller, &fiber);
}

void awkward_zones()
{
    for (const char *name : {"</script>", "=cmd()", "a;b", "(1) x", "say \"hi\"", "two\nlines",
                             "\033[2J", "bad\xff", "phase 2"}) {
        trace_zone_begin(name);
        for (int i = 0; i < 10000; i++)
            sink = i;
        trace_zone_end();
    }
}

} // namespace

int main()
{
    static char name[] = "work\"\033er";
    pthread_t thread;
    if (pthread_create(&thread, nullptr, serve, name) != 0)
        return 1;
    serve(nullptr);
    fibonacci(10);
    run_fiber();
    awkward_zones();
    return pthread_join(thread, nullptr);
}
