# Fuzzes our parsers with libFuzzer, under ASan and UBSan.
# docs/contributing/testing.md describes it.

.PHONY: fuzz fuzzer

FUZZ ?= trace live elf pe map names baseline patterns rules
FUZZ_SECONDS ?= 900
FUZZ_SANITIZERS := -fsanitize=fuzzer,address,undefined
FUZZ_OBJECTS := $(patsubst %,$(BUILD)/obj/test/fuzz/%.o,targets plain_trace)

$(FUZZ_OBJECTS): OBJECT_FLAGS = $(TEST_DEFINES)
$(BUILD)/test/unit: $(FUZZ_OBJECTS) | $(BUILD)/test/plain-trace

$(BUILD)/test/plain-trace: $(BUILD)/obj/test/fuzz/plain_trace_main.o $(FUZZ_OBJECTS) $(TOOLS_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(TOOLS_LIBS) -o $@

$(BUILD)/fuzzer: $(BUILD)/obj/test/fuzz/main.o $(FUZZ_OBJECTS) $(TOOLS_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(TOOLS_LIBS) -o $@

fuzzer: tools $(BUILD)/test/plain-trace
	$(MAKE) $(PARALLEL) $(BUILD)/fuzz/fuzzer BUILD=$(BUILD)/fuzz CC=clang \
	    CFLAGS='-O1 -g $(FUZZ_SANITIZERS) -fno-sanitize-recover=all'

fuzz: $(FUZZ:%=fuzz-%) ## fuzz each parser for FUZZ_SECONDS; FUZZ='trace map' picks some

fuzz-%: fuzzer
	test/fuzz/run.sh $(BUILD) $* $(FUZZ_SECONDS)
