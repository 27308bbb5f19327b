// Calls functions with values of every kind, in registers and on the stack.
#include "../program.h"

#include <cstdint>
#include <cstring>
#include <fcntl.h>
#include <string>
#include <unistd.h>

enum side { BUY = 1, SELL = -2 };
enum class level : unsigned char { low, high };

struct request {
    long id;
    const char *symbol;
    request *next;
};

struct pair {
    double x;
    long y;
};

struct large {
    long words[5];
};

#define USE(value) __asm__ volatile("" : : "g"(value) : "memory")

extern "C" {
NOINLINE long integers(signed char a, unsigned short b, int c, uint64_t d, bool e)
{
    USE(b);
    USE(d);
    USE(e);
    return a + c;
}

NOINLINE side enums(side one, level other)
{
    USE(other);
    return one == BUY ? SELL : BUY;
}

NOINLINE double reals(float f, int i, double d)
{
    WORK();
    return f + static_cast<float>(i) + d;
}

NOINLINE const char *texts(const char *good, const char *null, const char *bad)
{
    USE(null);
    USE(bad);
    return good + 1;
}

NOINLINE int many(int a, int b, int c, int d, int e, int f, int g, long h)
{
    WORK();
    return a + b + c + d + e + f + g + (int)h;
}

NOINLINE int after_structs(pair two, large five, int last)
{
    USE(two.y);
    USE(five.words[4]);
    return last + 1;
}

NOINLINE void follow(const request *request)
{
    USE(request);
}

NOINLINE void sized(size_t size)
{
    USE(size);
}

NOINLINE int fails(int code)
{
    if (code)
        throw code;
    return 0;
}
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): a string passed by value is the case.
NOINLINE size_t strings(const std::string &small, std::string copied)
{
    WORK();
    return small.size() + copied.size();
}

int main(int count, char **)
{
    int one = count > 0;
    USE(integers(-one, 65535, -70000 * one, UINT64_MAX, one));
    USE(enums(one ? BUY : SELL, level::high));
    USE((long)reals(0.5f * one, 2, -1e100));
    USE(texts("a\"<b>\n", nullptr, (const char *)8 + count));
    USE(many(one, 2, 3, 4, 5, 6, 7, -8));
    USE(after_structs({1.5, one}, {{1, 2, 3, 4, one}}, 41));
    USE(strings("ab", std::string(200 * one, 'x')));
    request second = {8, "B", nullptr}, first = {7, "A", &second};
    follow(&first);
    follow(&second);
    for (int i = 0; i < 30000 * one; i++)
        sized(i % 3 ? 10 : 5000);
    try {
        USE(fails(one));
    } catch (int) {
    }
    USE(open("no-such-file", O_RDONLY));
    if (count > 1)
        abort();
    return 0;
}
