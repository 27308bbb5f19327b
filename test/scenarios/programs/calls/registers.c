// __fentry__ and __return__ run while arguments and results are in registers, and must keep them:
// on a thread's first call, and often enough for buffers to fill.
//: calls integers 120000
//: calls doubles 120000
//: calls vectors 120000
//: calls extended 120000
//: calls variadic 120000
#include "../program.h"

#include <complex.h>
#include <immintrin.h>
#include <pthread.h>
#include <stdarg.h>

#ifdef __clang__
#define OPAQUE NOINLINE
#else
#define OPAQUE __attribute__((noipa))
#endif
#define AVX __attribute__((target("avx")))

enum { ROUNDS = 20000 };

struct two_integers {
    long first, second;
};

struct two_doubles {
    double first, second;
};

OPAQUE static struct two_integers integers(long a, long b, long c, long d, long e, long f, long g)
{
    return (struct two_integers){a + 2 * b + 3 * c + 4 * d, 5 * e + 6 * f + 7 * g};
}

OPAQUE static struct two_doubles doubles(double a, double b, double c, double d, double e, double f,
                                         double g, double h)
{
    return (struct two_doubles){a + 2 * b + 3 * c + 4 * d, 5 * e + 6 * f + 7 * g + 8 * h};
}

OPAQUE static __m128d vectors(__m128d a, __m128d b, __m128d c, __m128d d, __m128d e, __m128d f,
                              __m128d g, __m128d h)
{
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h;
}

AVX OPAQUE static __m256d wide_vectors(__m256d a, __m256d b, __m256d c, __m256d d, __m256d e,
                                       __m256d f, __m256d g, __m256d h)
{
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h;
}

OPAQUE static long double complex extended(long double a, long double b)
{
    return (a + b) + (a - b) * I;
}

OPAQUE static double variadic(int count, ...)
{
    va_list arguments;
    va_start(arguments, count);
    double sum = 0;
    while (count--)
        sum = 2 * sum + va_arg(arguments, double);
    va_end(arguments);
    return sum;
}

PLAIN static void check_integers(long n)
{
    struct two_integers result = integers(n, 2, 3, 4, 5, 6, n);
    CHECK(result.first == n + 29 && result.second == 61 + 7 * n);
}

PLAIN static void check_doubles(long n)
{
    double x = (double)n;
    struct two_doubles result = doubles(x, 2, 3, 4, 5, 6, 7, x);
    CHECK(result.first == x + 29 && result.second == 110 + 8 * x);
}

PLAIN static void check_vectors(long n)
{
    __m128d v = {1, (double)n};
    __m128d result = vectors(v, 2 * v, 3 * v, 4 * v, 5 * v, 6 * v, 7 * v, 8 * v);
    CHECK(result[0] == 204 && result[1] == 204 * v[1]);
}

AVX PLAIN static void check_with_avx(long n)
{
    __m256d v = {1, 2, 3, (double)n};
    __m256d result = wide_vectors(v, 2 * v, 3 * v, 4 * v, 5 * v, 6 * v, 7 * v, 8 * v);
    for (int i = 0; i < 4; i++)
        CHECK(result[i] == 204 * v[i]);
}

PLAIN static void check_wide_vectors(long n)
{
    if (__builtin_cpu_supports("avx"))
        check_with_avx(n);
}

PLAIN static void check_extended(long n)
{
    long double complex result = extended(0x1p62L, (long double)n);
    CHECK(creall(result) == 0x1p62L + (long double)n && cimagl(result) == 0x1p62L - (long double)n);
}

PLAIN static void check_variadic(long n)
{
    CHECK(variadic(4, 1.0, 2.0, 3.0, (double)n) == 22 + (double)n);
}

static void (*const checks[])(long) = {check_integers,     check_doubles,  check_vectors,
                                       check_wide_vectors, check_extended, check_variadic};
enum { CHECKS = sizeof checks / sizeof *checks };

PLAIN static void *worker(void *first)
{
    for (long n = 0; n < ROUNDS * CHECKS; n++)
        checks[(*(long *)first + n) % CHECKS](n + 1);
    return NULL;
}

int main(void)
{
    for (long first = 0; first < CHECKS; first++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, worker, &first) == 0);
        pthread_join(thread, NULL);
    }
    return 0;
}
