$(BENCH_OUT)/maps/trace: $(patsubst %,$(BUILD)/obj/test/%.o,bench/sections/analyzer/maps_trace support/trace_builder) \
                         $(TOOLS_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(TOOLS_LIBS) -o $@
