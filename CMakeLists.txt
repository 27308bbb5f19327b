# For FetchContent and add_subdirectory. The Makefile is the only description of the build, so this
# has it install a private copy while CMake configures, and then loads that copy's package.
cmake_minimum_required(VERSION 3.16...3.25)
project(trace NONE)

option(TRACE_BUILD_TOOLS "Build trace-analyze and trace-ctl as well as the runtime" ON)
set(TRACE_MAKE_ARGUMENTS "" CACHE STRING "More arguments for trace's Makefile, such as CFLAGS=-O1")

if(CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR)
  message(FATAL_ERROR "This file serves FetchContent and add_subdirectory, and installs nothing. "
                      "Use `make install`: see docs/reference/install.md")
endif()
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  message(FATAL_ERROR "trace builds from source only on Linux. For Windows, unpack the zip of "
                      "`make windows`, and use find_package(trace): see docs/reference/windows.md")
endif()
enable_language(C)
find_program(TRACE_MAKE NAMES gmake make)
if(NOT TRACE_MAKE)
  message(FATAL_ERROR "trace needs GNU make")
endif()

# Make cannot have spaces in the names of its targets, and a relative path seldom has any.
get_filename_component(source "${CMAKE_CURRENT_SOURCE_DIR}" REALPATH)
get_filename_component(binary "${CMAKE_CURRENT_BINARY_DIR}" REALPATH)
file(RELATIVE_PATH objects "${source}" "${binary}/objects")
if(objects MATCHES "[^-+./0-9A-Z_a-z]")
  string(MD5 name "${binary}")
  set(objects "build/cmake-${name}")
endif()

set(prefix "${CMAKE_CURRENT_BINARY_DIR}/prefix")
set(goals install-runtime)
if(TRACE_BUILD_TOOLS)
  list(APPEND goals install-tools)
endif()
if(CMAKE_OBJCOPY)
  list(APPEND goals "OBJCOPY=${CMAKE_OBJCOPY}")
endif()
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)

# The flags of the project around us may well ask for hooks, which the tracer must not have.
message(STATUS "Building trace in ${prefix}")
execute_process(
  COMMAND "${CMAKE_COMMAND}" -E env --unset=MAKEFLAGS --unset=CFLAGS
          "${TRACE_MAKE}" -s -j${cores} ${goals} "CC=${CMAKE_C_COMPILER}${CMAKE_C_COMPILER_ARG1}"
          "BUILD=${objects}" "PREFIX=${prefix}" DESTDIR= ${TRACE_MAKE_ARGUMENTS}
  WORKING_DIRECTORY "${source}"
  RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
if(status)
  message("${output}")
  message(FATAL_ERROR "trace did not build. ${source}/README.md lists the packages that it needs, "
                      "and -DTRACE_BUILD_TOOLS=OFF needs only zstd, zlib, xxHash and libiberty")
endif()

include("${prefix}/lib/cmake/trace/trace-config.cmake")
