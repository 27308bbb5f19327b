# Two programs of the scenarios: a server under load, and one with a crowd of waiting threads.

$(BENCH_OUT)/attach/%: test/scenarios/programs/attach/%.c $(BENCH_INSTALLED)
	@mkdir -p $(@D)
	gcc -D_GNU_SOURCE -O2 -g -pthread $< -o $@

$(BENCH_OUT)/attach/%: test/scenarios/programs/attach/%.cc $(BENCH_INSTALLED)
	@mkdir -p $(@D)
	g++ -O2 -g -pthread $< -o $@
