# Two programs of the scenarios: one that times its own phases, and a filter that forbids perf events.

$(BENCH_OUT)/sampling/%: test/scenarios/programs/sampling/%.c $(BENCH_INSTALLED)
	@mkdir -p $(@D)
	gcc -D_GNU_SOURCE -O2 -g $< -o $@
