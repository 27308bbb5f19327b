/* What the assertions of <trace/criterion.h> expand to. Include that header, not this one. */
#ifndef TRACE_CRITERION_CHECKS_H
#define TRACE_CRITERION_CHECKS_H

#include <criterion/criterion.h>
#include <stdarg.h>
#include <string.h>

#include "capture.h"

#define TRACE_CR_FUNCTION __attribute__((unused, no_instrument_function)) static

enum trace_order { TRACE_O_1, TRACE_O_LOG_N, TRACE_O_N, TRACE_O_N_LOG_N, TRACE_O_N2, TRACE_O_N3 };
enum trace_cr_bound { TRACE_CR_EXACTLY, TRACE_CR_AT_MOST };
enum trace_cr_time { TRACE_CR_INCLUSIVE, TRACE_CR_EXCLUSIVE };
enum { TRACE_CR_TREE_LINES = 7 };

/* The message of the check that failed last. It is not allocated, because a failed cr_assert does
 * not return, and so nothing could free it. */
static __thread char trace_cr_text[16 << 10] __attribute__((unused));

#define TRACE_CR_LIST(...) __VA_ARGS__
#define TRACE_CR_UNWRAP(list) TRACE_CR_LIST list
#define TRACE_CR_COUNT(array) (sizeof(array) / sizeof *(array))

#ifdef TRACE_DISABLE
#define TRACE_CR_START() cr_skip_test("%s", trace_capture_error(NULL))
#else
#define TRACE_CR_START() ((void)0)
#endif

/* Gives a verdict to cr_assert or cr_expect. C11 allows no empty `...`, so the assertion's last
 * required argument comes first in it, and the user's optional message follows. */
#define TRACE_CR_JUDGE(check, verdict, ...)                                                        \
    do {                                                                                           \
        bool trace_holds_ = (verdict);                                                             \
        if (!trace_holds_)                                                                         \
            trace_cr_put_first(" " CR_VA_TAIL(__VA_ARGS__));                                       \
        check(trace_holds_, "%s", trace_holds_ ? "" : trace_cr_text);                              \
    } while (0)

#define TRACE_CR_COUNTS(check, what, bound, capture, name, ...)                                    \
    do {                                                                                           \
        TRACE_CR_START();                                                                          \
        TRACE_CR_JUDGE(check,                                                                      \
                       trace_cr_check_count(trace_capture_##what, #what, capture, name, bound,     \
                                            (int64_t)(CR_VA_HEAD(__VA_ARGS__))),                   \
                       __VA_ARGS__);                                                               \
    } while (0)

#define TRACE_CR_NEVER(check, capture, ...)                                                        \
    do {                                                                                           \
        TRACE_CR_START();                                                                          \
        TRACE_CR_JUDGE(check,                                                                      \
                       trace_cr_check_count(trace_capture_calls, "calls", capture,                 \
                                            CR_VA_HEAD(__VA_ARGS__), TRACE_CR_EXACTLY, 0),         \
                       __VA_ARGS__);                                                               \
    } while (0)

#define TRACE_CR_RUNS(statement, count)                                                            \
    TRACE_CR_START();                                                                              \
    trace_capture *trace_runs_[count];                                                             \
    for (size_t trace_run_ = 0; trace_run_ < (count); trace_run_++) {                              \
        trace_runs_[trace_run_] = TRACE_BEGIN_RUN();                                               \
        statement;                                                                                 \
        trace_capture_end(trace_runs_[trace_run_]);                                                \
    }

#define TRACE_CR_TIME(check, time, statement, name, ...)                                           \
    do {                                                                                           \
        TRACE_CR_RUNS(statement, TRACE_REPEATS)                                                    \
        int64_t trace_times_[TRACE_REPEATS];                                                       \
        TRACE_CR_JUDGE(check,                                                                      \
                       trace_cr_check_time(trace_runs_, trace_times_, TRACE_REPEATS, name, time,   \
                                           (int64_t)(CR_VA_HEAD(__VA_ARGS__))),                    \
                       __VA_ARGS__);                                                               \
    } while (0)

#define TRACE_CR_GROWTH(check, workload, name, order, ...)                                         \
    do {                                                                                           \
        const size_t trace_sizes_[] = {TRACE_CR_UNWRAP(CR_VA_HEAD(__VA_ARGS__))};                  \
        TRACE_CR_RUNS((workload)(trace_sizes_[trace_run_]), TRACE_CR_COUNT(trace_sizes_))          \
        int64_t trace_calls_[TRACE_CR_COUNT(trace_sizes_)];                                        \
        TRACE_CR_JUDGE(check,                                                                      \
                       trace_cr_check_growth(trace_runs_, trace_calls_, trace_sizes_,              \
                                             TRACE_CR_COUNT(trace_sizes_), name, order,            \
                                             TRACE_GROWTH_SLACK),                                  \
                       __VA_ARGS__);                                                               \
    } while (0)

/* NOLINTBEGIN(cert-dcl50-cpp): the header is also compiled as C, which has no variadic templates.
 */
__attribute__((format(printf, 1, 2))) TRACE_CR_FUNCTION void trace_cr_put(const char *format, ...)
{
    size_t used = strlen(trace_cr_text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(trace_cr_text + used, sizeof trace_cr_text - used, format, arguments);
    va_end(arguments);
}

/* Puts the user's message before the text. The caller adds a space in front of the format, because
 * compilers warn of an empty one. */
__attribute__((format(printf, 1, 2))) TRACE_CR_FUNCTION void trace_cr_put_first(const char *format,
                                                                                ...)
{
    char message[sizeof trace_cr_text / 8];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    size_t bytes = strlen(message);
    if (bytes <= 1)
        return;
    memmove(trace_cr_text + bytes, trace_cr_text, sizeof trace_cr_text - bytes - 1);
    memcpy(trace_cr_text, message + 1, bytes - 1);
    trace_cr_text[bytes - 1] = '\n';
}
/* NOLINTEND(cert-dcl50-cpp) */

/* Appends the callers of `name` and then the top of the tree, so that a failure fits on a screen.
 * The last quarter of the text stays free for the user's message. */
TRACE_CR_FUNCTION void trace_cr_put_capture(const trace_capture *capture, const char *name)
{
    const char *limit = trace_cr_text + sizeof trace_cr_text / 4 * 3;
    char *end = trace_cr_text + strlen(trace_cr_text);
    if (!capture || end >= limit)
        return;
    if (trace_capture_calls(capture, name) > 0)
        trace_capture_format_callers(capture, name, end, (size_t)(limit - end));
    char *tree = end + strlen(end);
    size_t tree_bytes = trace_capture_format(capture, tree, (size_t)(limit - tree));
    end = tree;
    for (int line = 0; line < TRACE_CR_TREE_LINES && strchr(end, '\n'); line++)
        end = strchr(end, '\n') + 1;
    end[-1] = '\0';
    if ((size_t)(end - tree) < tree_bytes)
        trace_cr_put("\n(cut here: trace_capture_print gives the whole tree)");
}

TRACE_CR_FUNCTION void trace_cr_put_time(const char *before, int64_t ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    double value = (double)ns;
    size_t unit = 0;
    for (; value >= 1000 && unit + 1 < TRACE_CR_COUNT(units); unit++)
        value /= 1000;
    trace_cr_put("%s%.4g %s", before, value, units[unit]);
}

TRACE_CR_FUNCTION void trace_cr_put_subject(const char *measure, const char *name)
{
    trace_cr_text[0] = '\0';
    trace_cr_put("%s of \"%s\": expected ", measure, name ? name : "(null)");
}

TRACE_CR_FUNCTION bool trace_cr_check_count(int64_t (*count)(const trace_capture *, const char *),
                                            const char *what, const trace_capture *capture,
                                            const char *name, enum trace_cr_bound bound,
                                            int64_t expected)
{
    int64_t actual = count(capture, name);
    if (actual >= 0 && (bound == TRACE_CR_EXACTLY ? actual == expected : actual <= expected))
        return true;
    trace_cr_put_subject(what, name || count == trace_capture_calls ? name : "the capture");
    trace_cr_put("%s%lld, ", bound == TRACE_CR_AT_MOST ? "at most " : "", (long long)expected);
    if (actual < 0)
        trace_cr_put("but %s\n", trace_capture_error(capture));
    else
        trace_cr_put("actual %lld\n", (long long)actual);
    trace_cr_put_capture(capture, name);
    return false;
}

/* Stores the query's answer for each run. If a query is refused, or no run called the function, it
 * appends the reason to the text and returns false. */
TRACE_CR_FUNCTION bool trace_cr_ask_runs(trace_capture *const *runs, int64_t *answers, size_t count,
                                         const char *name,
                                         int64_t (*query)(const trace_capture *, const char *))
{
    bool was_called = false;
    for (size_t i = 0; i < count; i++) {
        answers[i] = query(runs[i], name);
        if (answers[i] < 0) {
            trace_cr_put(", but %s\n", trace_capture_error(runs[i]));
            trace_cr_put_capture(runs[i], name);
            return false;
        }
        was_called = was_called || trace_capture_calls(runs[i], name) > 0;
    }
    if (!was_called) {
        trace_cr_put(", but it was never called\n");
        trace_cr_put_capture(runs[count - 1], name);
    }
    return was_called;
}

TRACE_CR_FUNCTION bool trace_cr_destroy_runs(trace_capture *const *runs, size_t count, bool verdict)
{
    for (size_t i = 0; i < count; i++)
        trace_capture_destroy(runs[i]);
    return verdict;
}

TRACE_CR_FUNCTION void trace_cr_sort_runs(trace_capture **runs, int64_t *times, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        trace_capture *run = runs[i];
        int64_t time = times[i];
        size_t place = i;
        for (; place && times[place - 1] > time; place--) {
            runs[place] = runs[place - 1];
            times[place] = times[place - 1];
        }
        runs[place] = run;
        times[place] = time;
    }
}

TRACE_CR_FUNCTION bool trace_cr_check_time(trace_capture **runs, int64_t *times, size_t count,
                                           const char *name, enum trace_cr_time time,
                                           int64_t budget_ns)
{
    bool is_inclusive = time == TRACE_CR_INCLUSIVE;
    trace_cr_put_subject(is_inclusive ? "inclusive time" : "exclusive time", name);
    trace_cr_put_time("under ", budget_ns);
    if (!trace_cr_ask_runs(runs, times, count, name,
                           is_inclusive ? trace_capture_inclusive_ns : trace_capture_exclusive_ns))
        return trace_cr_destroy_runs(runs, count, false);
    trace_cr_sort_runs(runs, times, count);
    size_t median = count / 2;
    if (times[median] >= budget_ns) {
        trace_cr_put_time(", actual ", times[median]);
        trace_cr_put(" (the median of %zu runs", count);
        trace_cr_put_time(", from ", times[0]);
        trace_cr_put_time(" to ", times[count - 1]);
        trace_cr_put(")\n");
        trace_cr_put_capture(runs[median], name);
    }
    return trace_cr_destroy_runs(runs, count, times[median] < budget_ns);
}

/* The binary logarithm, but at least 1. It is computed here so that tests need not link libm. */
TRACE_CR_FUNCTION double trace_cr_log2(size_t size)
{
    if (size < 2)
        return 1;
    int whole = 63 - __builtin_clzll(size);
    double result = whole;
    double value = (double)size / (double)((size_t)1 << whole);
    for (unsigned bit = 1; bit <= 20; bit++) {
        value *= value;
        if (value >= 2) {
            value /= 2;
            result += 1.0 / (1u << bit);
        }
    }
    return result;
}

static const struct {
    const char *name;
    int power;
    bool has_log;
} trace_cr_orders[] = {{"1", 0, false},      {"log n", 0, true}, {"n", 1, false},
                       {"n log n", 1, true}, {"n^2", 2, false},  {"n^3", 3, false}};

TRACE_CR_FUNCTION double trace_cr_order_at(enum trace_order order, size_t size)
{
    double value = trace_cr_orders[order].has_log ? trace_cr_log2(size) : 1;
    for (int i = 0; i < trace_cr_orders[order].power; i++)
        value *= (double)size;
    return value;
}

/* The most calls that the order allows at sizes[index]. Each smaller size gives a limit, and the
 * lowest counts. If only the first size were used, a large fixed cost could hide any growth. */
TRACE_CR_FUNCTION double trace_cr_limit(const int64_t *calls, const size_t *sizes, size_t index,
                                        enum trace_order order)
{
    double least = 0;
    for (size_t i = 0; i < index; i++) {
        double rate = (double)(calls[i] ? calls[i] : 1) / trace_cr_order_at(order, sizes[i]);
        least = i == 0 || rate < least ? rate : least;
    }
    return least * trace_cr_order_at(order, sizes[index]);
}

TRACE_CR_FUNCTION bool trace_cr_check_growth(trace_capture **runs, int64_t *calls,
                                             const size_t *sizes, size_t count, const char *name,
                                             enum trace_order order, double slack)
{
    trace_cr_put_subject("calls", name);
    trace_cr_put("to grow no faster than O(%s)", trace_cr_orders[order].name);
    bool can_tell = sizes[0] > 0 && sizes[count - 1] / 2 >= sizes[0];
    for (size_t i = 1; i < count; i++)
        can_tell = can_tell && sizes[i] > sizes[i - 1];
    if (!can_tell)
        trace_cr_put(", but the sizes must rise, from 1 or more to at least twice the first");
    if (!can_tell || !trace_cr_ask_runs(runs, calls, count, name, trace_capture_calls))
        return trace_cr_destroy_runs(runs, count, false);

    size_t breach = 0;
    trace_cr_put("\n%12s %14s %14s\n", "size", "actual", "at most");
    trace_cr_put("%12zu %14lld\n", sizes[0], (long long)calls[0]);
    for (size_t i = 1; i < count; i++) {
        double limit = slack * trace_cr_limit(calls, sizes, i, order) * (1 + 1e-12);
        long long most = limit < 9e18 ? (long long)limit : INT64_MAX;
        trace_cr_put("%12zu %14lld %14lld%s\n", sizes[i], (long long)calls[i], most,
                     calls[i] > most ? "  too many" : "");
        breach = calls[i] > most ? i : breach;
    }
    if (breach) {
        trace_cr_put("at size %zu:\n", sizes[breach]);
        trace_cr_put_capture(runs[breach], name);
    }
    return trace_cr_destroy_runs(runs, count, !breach);
}

#endif
