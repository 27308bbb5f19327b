# Formatting and lint. Other folders add their own languages to `lint`.

.PHONY: format lint lint-format lint-gdb-script lint-layers lint-links lint-shell lint-tidy lint-werror-gcc lint-werror-clang

CODE_FOLDERS = $(wildcard bindings core cross examples include packaging runtime test tools)
CODE := $(sort $(shell find $(CODE_FOLDERS) -name '*.[ch]' -o -name '*.cc' -o -name '*.hpp'))
SCRIPTS = $(shell grep -rlE '^#!.*\b(ba)?sh$$' .ci $(CODE_FOLDERS)) \
          $(shell find $(CODE_FOLDERS) -name '*.bash')
TIDY = clang-tidy --quiet
# Without this flag clang-tidy prints how many warnings it suppressed in system headers.
TIDY_FLAGS += -fno-caret-diagnostics -isystem /usr/share/duktape $(TEST_DEFINES)

# The static analyzer's time grows with the steps that it may take in a function. Its default of
# 225,000 would take most of CI's time.
TIDY_STEPS ?= $(if $(filter test/%,$<),5000,15000)
TIDY_BUDGET = -Xclang -analyzer-config -Xclang max-nodes=$(TIDY_STEPS)

format: ## format all C and C++ code in place
	clang-format -i $(CODE)

lint: ## check formatting and layers, run clang-tidy and shellcheck, and build with -Werror
	@$(MAKE) $(PARALLEL) -s --keep-going --output-sync lint-format lint-layers lint-shell \
	    lint-gdb-script lint-tidy lint-werror-gcc lint-werror-clang

lint-format:
	clang-format --dry-run --Werror $(CODE)

lint-layers:
	@awk -f test/layers.awk $$(find bindings core runtime tools -name '*.[chS]' -o -name '*.inc')

# The arguments are a build folder and the objects under it that are linked together.
check_links = nm -APg $(filter $(1)/%,$(2)) | awk -v objects=$(1) -f test/layers.awk

LINKED_RUNTIME = $(RUNTIME_OBJECTS) $(call runtime_objects,$(SHARED_SOURCES) $(STATIC_SOURCES))
LINKED_TOOLS = $(sort $(TOOLS_OBJECTS) $(ANALYZE_OBJECTS) $(CTL_OBJECTS))

lint-links: $(LINKED_RUNTIME) $(LINKED_TOOLS)
	@$(call check_links,$(BUILD)/obj,$^); tools=$$?; \
	    $(call check_links,$(BUILD)/runtime,$^) && exit $$tools

lint-shell:
	shellcheck $(SCRIPTS)

# mypy takes no file with dots in its name, and GDB's module exists only inside GDB.
lint-gdb-script:
	mypy --strict --ignore-missing-imports --cache-dir $(BUILD)/mypy-gdb -c "$$(cat $(GDB_SCRIPT))"
	flake8 --max-line-length 100 $(GDB_SCRIPT)

# A compiler may call string functions that the source does not name, and the runtime needs its own.
has_own_strings = nm -Du $(1)/lib/libtrace.so.1 | \
    awk '$$2 ~ /^_*(mem|str|stp|bcmp|bcopy|bzero)/ { print "the runtime imports " $$2; bad = 1 } \
         END { exit bad || !NR }'

# GCC finds some faults only while it optimises, and Clang none. With WERROR set, as in CI, the
# ordinary build is that one. The layers are checked on the same objects.
lint-werror-gcc:
	$(MAKE) test-programs lint-links CC=gcc WERROR=1 BUILD=$(BUILD)$(if $(WERROR),,/werror-gcc)
	$(call has_own_strings,$(BUILD)$(if $(WERROR),,/werror-gcc))

# clang-tidy gives Clang's warnings for the tests.
lint-werror-clang:
	$(MAKE) all CC=clang CFLAGS=-O0 WERROR=1 BUILD=$(BUILD)/werror-clang
	$(call has_own_strings,$(BUILD)/werror-clang)

TIDIED = $(patsubst %,$(BUILD)/tidy/%.ok,$(filter-out %.h %.hpp,$(CODE)))
tidied_in = $(foreach file,$(TIDIED),$(if $(findstring /$(1)/,$(file:$(BUILD)/%=%)),$(file)))

lint-tidy: $(TIDIED)

$(TIDIED): .clang-tidy $(filter %.h %.hpp,$(CODE))

# With MinGW's headers, version 14 takes includes in different files for duplicates.
$(call tidied_in,windows): TIDY += --checks=-readability-duplicate-include
$(call tidied_in,windows): $(LIBRARIES)/windows/ready
$(call tidied_in,windows): TIDY_FLAGS += --target=x86_64-w64-mingw32 -fms-extensions \
    -isystem $(LIBRARIES)/windows/include $(if $(filter tools/%,$<),$(TOOLS_FLAGS_windows))
# <windows.h> would bring in every intrinsic function, and checking those takes most of the time.
$(call tidied_in,windows): TIDY_FLAGS += -D__X86INTRIN_H -DWIN32_LEAN_AND_MEAN=
# It does not find Debian's C++ headers for MinGW either.
MINGW_CXX_HEADERS = $(shell $(MINGW)g++ -print-file-name=include/c++)
$(filter %.cc.ok,$(call tidied_in,windows)): TIDY_FLAGS += -isystem $(MINGW_CXX_HEADERS) \
    -isystem $(MINGW_CXX_HEADERS)/$(MINGW:-=)
$(call tidied_in,aarch64) $(call tidied_in,not_x86): TIDY_FLAGS += --target=aarch64-linux-gnu \
    -idirafter /usr/include
$(filter %/solver.c.ok,$(TIDIED)): TIDY_FLAGS += $(addprefix -isystem ,$(shell mpicc --showme:incdirs))
$(call tidied_in,generic): TIDY_FLAGS += -DGENERIC_PROCESSOR

$(BUILD)/tidy/%.c.ok: %.c
	$(TIDY) $< -- $(BASE_FLAGS) $(TIDY_FLAGS) $(TIDY_BUDGET)
	@mkdir -p $(@D) && touch $@

$(BUILD)/tidy/%.cc.ok: %.cc
	$(TIDY) $< -- -std=c++20 -I. -Iinclude -Wall -Wextra -Wconversion $(TIDY_FLAGS) $(TIDY_BUDGET)
	@mkdir -p $(@D) && touch $@

tidy/%: $(BUILD)/tidy/%.ok ;
