/* Assertions on calls and times for Criterion, and a profile for each test. For C and C++.
 *
 * Each cr_assert_ form has a cr_expect_ form that lets the test go on, and takes an optional printf
 * message at its end. `name` is as for trace_capture_calls, and fails the assertion where that
 * gives -1. With TRACE_DISABLE defined, the assertions skip their test. */
#ifndef TRACE_CRITERION_H
#define TRACE_CRITERION_H

/* Criterion 2.4 uses SIZE_MAX without it, which recent C++ libraries no longer forgive. */
#include <stdint.h>

#include <criterion/criterion.h>

#include "criterion_checks.h"
#include "criterion_profiles.h"
#include "trace.h"

/* TestSuite(parser, .init = trace_profile_test);
 *
 * writes each test's trace to traces/SUITE.TEST.trc, or into the folder that the variable
 * TRACE_TEST_DIR names. A suite that has an init function calls this from there. */
TRACE_CR_FUNCTION void trace_profile_test(void)
{
    trace_cr_claim_profile();
}

/* (capture, name, count) and (capture, name) */
#define cr_assert_calls_eq(...) TRACE_CR_COUNTS(cr_assert, calls, TRACE_CR_EXACTLY, __VA_ARGS__)
#define cr_expect_calls_eq(...) TRACE_CR_COUNTS(cr_expect, calls, TRACE_CR_EXACTLY, __VA_ARGS__)
#define cr_assert_calls_leq(...) TRACE_CR_COUNTS(cr_assert, calls, TRACE_CR_AT_MOST, __VA_ARGS__)
#define cr_expect_calls_leq(...) TRACE_CR_COUNTS(cr_expect, calls, TRACE_CR_AT_MOST, __VA_ARGS__)

/* (capture, name, count), as for trace_capture_allocations. */
#define cr_assert_allocations_leq(...)                                                             \
    TRACE_CR_COUNTS(cr_assert, allocations, TRACE_CR_AT_MOST, __VA_ARGS__)
#define cr_expect_allocations_leq(...)                                                             \
    TRACE_CR_COUNTS(cr_expect, allocations, TRACE_CR_AT_MOST, __VA_ARGS__)
#define cr_assert_allocated_bytes_leq(...)                                                         \
    TRACE_CR_COUNTS(cr_assert, allocated_bytes, TRACE_CR_AT_MOST, __VA_ARGS__)
#define cr_expect_allocated_bytes_leq(...)                                                         \
    TRACE_CR_COUNTS(cr_expect, allocated_bytes, TRACE_CR_AT_MOST, __VA_ARGS__)
#define cr_assert_not_called(...) TRACE_CR_NEVER(cr_assert, __VA_ARGS__)
#define cr_expect_not_called(...) TRACE_CR_NEVER(cr_expect, __VA_ARGS__)

/* (statement, name, budget_ns)
 *
 * Runs the statement TRACE_REPEATS times. The median of the net times that `name` took in one run
 * must be under the budget. It fails if `name` is never called. */
#define cr_assert_inclusive_lt(...) TRACE_CR_TIME(cr_assert, TRACE_CR_INCLUSIVE, __VA_ARGS__)
#define cr_expect_inclusive_lt(...) TRACE_CR_TIME(cr_expect, TRACE_CR_INCLUSIVE, __VA_ARGS__)
#define cr_assert_exclusive_lt(...) TRACE_CR_TIME(cr_assert, TRACE_CR_EXCLUSIVE, __VA_ARGS__)
#define cr_expect_exclusive_lt(...) TRACE_CR_TIME(cr_expect, TRACE_CR_EXCLUSIVE, __VA_ARGS__)

#define TRACE_US(count) ((int64_t)((count)*1e3))
#define TRACE_MS(count) ((int64_t)((count)*1e6))

/* (workload, name, order, (size, size, ...))
 *
 * Calls workload(size) for each of the rising sizes. Between any two of them, the calls of `name`
 * may grow by the order's factor times TRACE_GROWTH_SLACK. It fails if `name` is never called.
 * The orders are TRACE_O_1, TRACE_O_LOG_N, TRACE_O_N, TRACE_O_N_LOG_N, TRACE_O_N2 and TRACE_O_N3.
 */
#define cr_assert_growth(...) TRACE_CR_GROWTH(cr_assert, __VA_ARGS__)
#define cr_expect_growth(...) TRACE_CR_GROWTH(cr_expect, __VA_ARGS__)

/* Each assertion uses the values that these macros have where it stands, so a file may redefine
 * them between tests. */
#ifndef TRACE_REPEATS
#define TRACE_REPEATS 11
#endif
#ifndef TRACE_GROWTH_SLACK
#define TRACE_GROWTH_SLACK 1.25
#endif
#ifndef TRACE_BEGIN_RUN
#define TRACE_BEGIN_RUN trace_capture_begin /* or trace_capture_begin_all_threads */
#endif

#endif
