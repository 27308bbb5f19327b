# The tests. docs/contributing/testing.md describes them.

.PHONY: test test-unit test-scenarios test-sanitizers test-programs sanitized-unit \
        stage downloads test-wine test-qemu test-musl

JOBS ?= $(shell nproc)
PARALLEL = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))
CRITERION_FLAGS = --jobs $(JOBS) $(if $(FILTER),--filter '$(FILTER)')

TEST_DEFINES = -DTEST_SOURCE_DIR='"$(CURDIR)"' -DTEST_BUILD_DIR='"$(abspath $(BUILD))"'
TEST_LIBS = -lcriterion -ljansson -lxxhash -lm -pthread
objects_under = $(patsubst %.c,$(BUILD)/obj/%.o,$(sort $(shell find $(1) -name '*.c')))

# The unit tests and the tests of the command line are one program, since both build their traces.
# It links the tools and the core, and these parts of the runtime.
RUNTIME_UNDER_TEST := runtime/platform/x86 runtime/platform/text.c \
                      $(addprefix runtime/state/,settings.c cost_samples.c this_process.c)
UNIT_OBJECTS := $(call objects_under,test/unit test/cli test/support $(RUNTIME_UNDER_TEST) \
                  $(if $(filter -fsanitize=thread,$(CFLAGS)),test/tsan_arena.c))

# Each folder of test/scenarios/ holds suites, except the harness and the programs that they trace.
# The suites for another system are a program of their own.
OTHER_SYSTEMS := wine qemu musl
NATIVE_FOLDERS := $(filter-out harness programs $(OTHER_SYSTEMS),$(notdir $(wildcard test/scenarios/*)))
scenario_objects = $(call objects_under,$(addprefix test/scenarios/,harness $(1)))
SCENARIO_OBJECTS := $(call scenario_objects,$(NATIVE_FOLDERS) $(OTHER_SYSTEMS))

# Optimising the tests themselves would take longer than it saves.
$(UNIT_OBJECTS) $(SCENARIO_OBJECTS): OBJECT_FLAGS = $(TEST_DEFINES) -O0

$(BUILD)/test/unit: $(UNIT_OBJECTS) $(TOOLS_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(TOOLS_LIBS) $(TEST_LIBS) -o $@

$(BUILD)/test/scenarios: $(call scenario_objects,$(NATIVE_FOLDERS))
$(BUILD)/test/wine: $(call scenario_objects,wine)
$(BUILD)/test/qemu: $(call scenario_objects,qemu)
$(BUILD)/test/musl: $(call scenario_objects,musl)
$(addprefix $(BUILD)/test/,scenarios wine qemu musl):
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(TEST_LIBS) -o $@

test-programs: all $(BUILD)/test/unit $(BUILD)/test/scenarios

# The folders of the other tests add what they need from the network.
downloads: ## fetch what the other tests and lint need besides Debian's packages

# One after the other: scenarios that measure waiting time should not compete with the unit tests.
test: ## run the unit tests and the scenarios; FILTER='suite/name' picks some
	$(MAKE) $(PARALLEL) test-programs
	$(MAKE) --no-print-directory test-unit
	$(MAKE) --no-print-directory test-scenarios

test-unit: $(BUILD)/test/unit tools ## run the unit tests and those of the command line
	$< $(CRITERION_FLAGS)

# what to install, where under the build folder
stage = rm -rf $(BUILD)/$(2) && $(MAKE) -s $(PARALLEL) $(1) DESTDIR= LIBDIR=lib \
        PREFIX=$(abspath $(BUILD))/$(2)

stage: all
	+$(call stage,install,stage)

# A skipped scenario warns, which Criterion would otherwise count as a failure.
RUN_SCENARIOS = $< $(CRITERION_FLAGS) --ignore-warnings

test-scenarios: $(BUILD)/test/scenarios stage ## trace small programs with an installed copy
	$(RUN_SCENARIOS)

test-wine: $(BUILD)/test/wine $(BUILD)/bench/duktape.c stage ## the same for Windows, under Wine
	+$(call stage,windows-install,windows/stage)
	test/scenarios/wine/with_wine.sh $(BUILD)/wine $(RUN_SCENARIOS)

test-qemu: $(BUILD)/test/qemu stage ## the same for AArch64 and ppc64el, under qemu-user
	+$(call stage,ppc64el-install-runtime,ppc64el/stage)
	+$(call stage,aarch64-install-runtime,aarch64/stage)
	$(RUN_SCENARIOS)

test-musl: $(BUILD)/test/musl stage ## the same with musl
	+$(call stage,musl-install-runtime,musl/stage)
	$(RUN_SCENARIOS)

SANITIZE = $(MAKE) $(PARALLEL) sanitized-unit BUILD=$(BUILD)/$(1) LDFLAGS='-fsanitize=$(2)' \
           CFLAGS='-O1 -g1 -fno-omit-frame-pointer -fsanitize=$(2) -fno-sanitize-recover=all'
ADDRESS_AND_UNDEFINED := address,undefined

# Only the reader starts threads.
READER_SUITES := @(reader_*|damage|identity|inputs|live|sample|scale|times)/*

test-sanitizers: ## run the unit tests under ASan with UBSan, and the reader's under TSan
	+$(call SANITIZE,asan,$(ADDRESS_AND_UNDEFINED))
	+$(call SANITIZE,tsan,thread) FILTER='$(or $(FILTER),$(READER_SUITES))'

# Criterion has its verdict before a leak is reported, and a test may ignore how a child exits, so
# reports go to files and any such file fails the run. Sanitizers of GCC 12 cannot cope with the
# address randomisation of recent kernels, hence setarch. ASan has to let `stdbuf` preload its library.
SANITIZER_LOGS = $(abspath $(BUILD))/reports
SANITIZER_OPTIONS = halt_on_error=1:abort_on_error=1:log_path=$(SANITIZER_LOGS)/report

sanitized-unit: $(BUILD)/test/unit $(BUILD)/bin/trace-analyze
	rm -rf $(SANITIZER_LOGS) && mkdir $(SANITIZER_LOGS)
	ASAN_OPTIONS=$(SANITIZER_OPTIONS):verify_asan_link_order=0 TSAN_OPTIONS=$(SANITIZER_OPTIONS) \
	UBSAN_OPTIONS=$(SANITIZER_OPTIONS):print_stacktrace=1 \
	    setarch -R $< --jobs $(JOBS) --filter '$(or $(FILTER),!(heavy)/*)'; status=$$?; \
	    if grep -rh '' $(SANITIZER_LOGS); then exit 1; fi; exit $$status
