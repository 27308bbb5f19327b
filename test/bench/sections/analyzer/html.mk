$(BENCH_OUT)/html/traces: $(BUILD)/test/html-traces test/consumers/html/node_modules/.package-lock.json
	install -D $< $@
