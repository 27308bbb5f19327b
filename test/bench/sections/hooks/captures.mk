# The workload of captures.py includes the public header.
BENCH_C_FLAGS += -Iinclude
