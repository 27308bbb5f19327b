# The order server of the examples, untraced and traced, and its client.

$(BENCH_OUT)/plain/orders-client: $(ORDERS_CLIENT) $(ORDERS_HEADERS)
	@mkdir -p $(@D)
	gcc $(BENCH_C_FLAGS) $(ORDERS_CLIENT) -o $@

$(BENCH_OUT)/plain/orders-server: $(ORDERS_SERVER) $(ORDERS_HEADERS)
	@mkdir -p $(@D)
	gcc $(BENCH_C_FLAGS) -Iinclude -DTRACE_DISABLE $(ORDERS_SERVER) -pthread -o $@

$(BENCH_OUT)/traced/orders-server: $(ORDERS_SERVER) $(ORDERS_HEADERS) $(BENCH_INSTALLED)
	@mkdir -p $(@D)
	gcc $(BENCH_C_FLAGS) -Iinclude $(BENCH_FULL) $(ORDERS_SERVER) $(BENCH_LINK) -pthread -o $@
