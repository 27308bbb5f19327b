# A user's project, which gets trace from an installed copy or, given GIT_URL, through FetchContent.
cmake_minimum_required(VERSION 3.16)
project(user C)

if(GIT_URL)
  include(FetchContent)
  FetchContent_Declare(trace GIT_REPOSITORY "${GIT_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(trace)
else()
  find_package(trace ${WANTED_VERSION} REQUIRED)
endif()

add_library(parts ${PARTS_TYPE} parts.c)
add_executable(app app.c)
target_link_libraries(app parts)
trace_instrument(app parts ${ARGUMENTS})

add_custom_target(report COMMAND app COMMAND trace::analyze out.trc -o report.json VERBATIM)
