// C++ names, and the guards of <trace/trace.hpp>, none of which may show.
#include "captures.h"

#include <iostream>
#include <trace/trace.hpp>

namespace
{
NOINLINE void hidden()
{
    WORK();
}
} // namespace

namespace geometry
{
struct Vector {
    NOINLINE Vector()
    {
        WORK();
    }
    NOINLINE void operator/(int) const
    {
        hidden();
        WORK();
    }
    void unused() const;
    void operator[](int) const;
    __attribute__((no_instrument_function)) void operator[](double) const;
};

void Vector::unused() const
{
    WORK();
}

void Vector::operator[](int) const
{
    WORK();
}

void Vector::operator[](double) const
{
    WORK();
}

template <class Number> NOINLINE void scale(Number)
{
    WORK();
}

NOINLINE void draw(int)
{
    WORK();
}

NOINLINE void draw(const char *)
{
    WORK();
}

NOINLINE void fill(int)
{
    WORK();
}

__attribute__((no_instrument_function)) NOINLINE void fill(double)
{
    WORK();
}
} // namespace geometry

static void names()
{
    trace::capture capture;
    geometry::Vector vector;
    vector / 2;
    geometry::scale(1);
    geometry::scale(1.0);
    geometry::draw(1);
    geometry::draw("");
    geometry::fill(1.0);
    capture.end();
    CALLS(capture.get(), "geometry::Vector::Vector", 1);
    CALLS(capture.get(), "geometry::Vector::operator/", 1);
    CALLS(capture.get(), "*::operator//hidden", 1);
    CALLS(capture.get(), "(anonymous namespace)::hidden", 1);
    CALLS(capture.get(), "geometry::scale", 2);
    CALLS(capture.get(), "geometry::scale<double>", 1);
    CALLS(capture.get(), "geometry::draw", 2);
    CALLS(capture.get(), "geometry::draw(int)", 1);
    CALLS(capture.get(), "geometry::Vector::unused", 0);
    REFUSED(capture.get(), calls, "geometry::draw(long)", "no function");
    CALLS(capture.get(), "geometry::fill(int)", 0);
    CALLS(capture.get(), "geometry::fil*", 0);
    REFUSED(capture.get(), calls, "geometry::fill", "also names a function that is not");
    REFUSED(capture.get(), calls, "geometry::Vector::operator[]", "also names a function");
    REFUSED(capture.get(), calls, "draw", "no function");
}

static void unseen()
{
    trace::capture outer(trace::all_threads);
    {
        trace::capture first;
        hidden();
        trace::capture second(static_cast<trace::capture &&>(first));
        first = static_cast<trace::capture &&>(second);
        first.end();
        CHECK(first.calls("hidden") == 1 && first.calls("hiden") == -1 && *first.error());
        CHECK(first.min_ns("hidden") == first.max_ns("hidden"));
        CHECK(first.median_ns("hidden") == first.max_ns("hidden"));
        CHECK(first.inclusive_ns("hidden") == first.exclusive_ns("hidden"));
        trace::label label("key", "value");
    }
    CALLS(outer.get(), "*", 1);
    outer.end();
    CHECK(outer.calls("trace::*") == -1);
    std::cout << outer;
}

static void zones_and_labels()
{
    trace::capture capture;
    trace::label request("request", "outer");
    {
        trace::zone zone("GET /orders");
        hidden();
        trace::label inner("request", "inner");
        hidden();
        geometry::draw(1);
    }
    geometry::scale(1);
    capture.end();
    CALLS(capture.get(), "GET /orders", 1);
    CALLS(capture.get(), "GET \\/orders/hidden", 2);
    CALLS(capture.get(), "/geometry::scale", 1);
    CALLS(capture.get(), "*", 5);
    capture.print();
}

MAIN(CASE(names), CASE(unseen), CASE(zones_and_labels))
