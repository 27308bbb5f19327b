// Boost.Context switches stacks by hand, and runs a fiber's last function on its successor's stack.
//: libraries -lboost_context
//: path main 1
//: path main;drain 5
//: path main;drain;schedule 105
//: path main;drain;consume 100
//: path producer 5
//: path producer;produce 100
//: path producer;produce;yield 100
//: path main;after 1
#include "../program.h"

#include <boost/context/fiber.hpp>

using boost::context::fiber;

NOINLINE static void consume()
{
    WORK();
}
NOINLINE static void after()
{
    WORK();
}
NOINLINE static void yield(fiber &scheduler)
{
    scheduler = std::move(scheduler).resume();
}
NOINLINE static void schedule(fiber &next)
{
    next = std::move(next).resume();
}
NOINLINE static void produce(fiber &scheduler)
{
    yield(scheduler);
}

NOINLINE static fiber producer(fiber &&scheduler)
{
    for (int i = 0; i < 20; i++)
        produce(scheduler);
    return std::move(scheduler);
}

NOINLINE static void drain()
{
    fiber source{&producer};
    for (schedule(source); source; schedule(source))
        consume();
}

int main()
{
    for (int i = 0; i < 5; i++)
        drain();
    after();
}
