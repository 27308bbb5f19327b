# Fails each allocation and each write of the analyzer and the runtime.
# docs/contributing/testing.md describes it.

FAULTY := $(BUILD)/test/faulty
fault_objects = $(patsubst %,$(BUILD)/obj/test/faults/%.o,$(1))
wraps_in = $$(sed -n 's/^WRAP([^,]*, \([a-z_]*\).*/-Wl,--wrap=\1/p' test/faults/$(1).c)

$(FAULTY)/trace-analyze: $(call fault_objects,fault faulty_analyzer) \
                         $(ANALYZE_MAIN:%.c=$(BUILD)/obj/%.o) $(TOOLS_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $(call wraps_in,faulty_analyzer) $^ $(TOOLS_LIBS) -o $@

$(FAULTY)/wrapped.o: $(EMBEDDED_OBJECTS) \
                     $(call runtime_objects,test/faults/fault test/faults/faulty_runtime)
	@mkdir -p $(@D)
	$(CC) -r -nostdlib $(call wraps_in,faulty_runtime) $^ -o $@

$(FAULTY)/runtime.o: $(FAULTY)/wrapped.o
	$(call seal_runtime)

$(call fault_objects,program): OBJECT_FLAGS = -g -finstrument-functions

$(FAULTY)/program: $(call fault_objects,program) $(BUILD)/lib/trace-anchor.o $(FAULTY)/runtime.o
	$(CC) $(LDFLAGS) $^ -pthread -ldl -o $@

$(FAULTY)/trace-of-module: $(call fault_objects,trace_of_module) \
                           $(BUILD)/obj/test/support/trace_builder.o $(TOOLS_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(TOOLS_LIBS) -o $@

FAULT_TESTS := $(call fault_objects,analyzer runtime sweep)
$(FAULT_TESTS): OBJECT_FLAGS = $(TEST_DEFINES)
$(BUILD)/test/scenarios: $(FAULT_TESTS) | $(addprefix $(FAULTY)/,trace-analyze program trace-of-module)
