/* GNU ld script: -ltrace gives each module its own hooks, which lead to the shared runtime. */
INPUT(trace-anchor.o libtrace.so.1)
