/* GNU ld script: -static -ltrace gives the program its hooks and the runtime behind them. */
INPUT(trace-anchor-static.o libtrace-static.a)
