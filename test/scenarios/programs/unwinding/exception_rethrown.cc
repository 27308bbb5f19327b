// An exception is rethrown in its handler, kept, and thrown again from another function.
//: path main 1
//: path main;outer 50
//: path main;outer;inner 50
//: path main;outer;inner;fail 50
//: path main;outer;inner;note 50
//: path main;outer;note 50
//: path main;replay 50
//: path main;note 50
#include "../program.h"

#include <exception>

NOINLINE static void note()
{
    WORK();
}
NOINLINE static void fail()
{
    throw 1;
}

NOINLINE static void inner()
{
    try {
        fail();
    } catch (...) {
        note();
        throw;
    }
}

NOINLINE static void outer(std::exception_ptr &kept)
{
    try {
        inner();
    } catch (...) {
        note();
        kept = std::current_exception();
    }
}

NOINLINE static void replay(const std::exception_ptr &kept)
{
    std::rethrow_exception(kept);
}

int main()
{
    for (int i = 0; i < 50; i++) {
        std::exception_ptr kept;
        outer(kept);
        try {
            replay(kept);
        } catch (int) {
            note();
        }
    }
}
