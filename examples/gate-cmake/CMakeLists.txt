# A project whose tests fail when it makes more calls than before. It needs trace installed, with
# its prefix in CMAKE_PREFIX_PATH unless that is a usual one, and Criterion.
#
#     cmake -B build && cmake --build build --target all baseline     commit baseline.csv
#     ctest --test-dir build                                          passes
#     cmake -B build -DQUADRATIC=ON && cmake --build build
#     ctest --test-dir build                                          fails in `unit` and `gate`
cmake_minimum_required(VERSION 3.20)
project(ledger CXX)

option(QUADRATIC "Plant the regression" OFF)

find_package(trace REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)

add_library(ledger STATIC ledger.cc)
target_compile_definitions(ledger PRIVATE $<$<BOOL:${QUADRATIC}>:QUADRATIC>)
trace_instrument(ledger)

add_executable(workload main.cc)
target_link_libraries(workload ledger)

add_executable(ledger_test ledger_test.cc)
target_link_libraries(ledger_test ledger PkgConfig::CRITERION)

# The standard library's calls are left out, so that the baseline outlasts an upgrade of it.
set(OWN_CODE --include bank::*)
set(BASELINE "${CMAKE_CURRENT_SOURCE_DIR}/baseline.csv")

add_custom_target(baseline
  COMMAND workload
  COMMAND trace::analyze out.trc ${OWN_CODE} -o "${BASELINE}"
  VERBATIM)

enable_testing()
add_test(NAME unit COMMAND ledger_test)
add_test(NAME record COMMAND workload)
add_test(NAME gate
  COMMAND trace::analyze out.trc ${OWN_CODE} --diff "${BASELINE}" --fail-if "calls>+0%")
set_tests_properties(unit PROPERTIES ENVIRONMENT TRACE_MODE=off)
set_tests_properties(record PROPERTIES FIXTURES_SETUP trace)
set_tests_properties(gate PROPERTIES FIXTURES_REQUIRED trace)
