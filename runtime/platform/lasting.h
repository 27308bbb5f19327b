/* After a detach the runtime stays loaded, but gives back its memory and starts from nothing at the
 * next attach. What the program can still reach in between, such as a handler that the C library
 * was given, has to outlast that. */
#ifndef RUNTIME_PLATFORM_LASTING_H
#define RUNTIME_PLATFORM_LASTING_H

/* Marks a variable that keeps its value. */
#ifdef _WIN32
#define LASTING __attribute__((section(".lasting")))
#else
#define LASTING __attribute__((section("trace_lasting")))
#endif

#endif
