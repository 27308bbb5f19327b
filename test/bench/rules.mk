# The benchmark and its programs. docs/contributing/benchmarking.md describes it.
# The driver asks make for the programs of each section, so one that cannot be built stops no other.

.PHONY: bench lint-bench

PYTHON ?= python3
DUKTAPE ?= /usr/share/duktape

bench: ## measure speed, size and accuracy; BENCH=name,... picks sections, BENCH_RUNS=N repeats
	@$(PYTHON) -B test/bench/bench.py --build $(BUILD) \
	    $(if $(BENCH),--sections '$(BENCH)') $(if $(BENCH_RUNS),--runs '$(BENCH_RUNS)')

lint: lint-bench

lint-bench:
	cd test/bench && mypy --strict --cache-dir $(abspath $(BUILD))/mypy bench.py sections
	flake8 --max-line-length 100 test/bench
	gcc $(BENCH_C_FLAGS) -Werror -fsyntax-only \
	    $(wildcard test/bench/*.c test/bench/hooks/*.c test/bench/workloads/*.c)
	g++ $(BENCH_CXX_FLAGS) -Werror -fsyntax-only $(wildcard test/bench/workloads/*.cc)

BENCH_OUT := $(BUILD)/bench
BENCH_PREFIX := $(abspath $(BENCH_OUT))/prefix
BENCH_INSTALLED := $(BENCH_OUT)/installed
BENCH_LINK := -L$(BENCH_PREFIX)/lib -Wl,-rpath,$(BENCH_PREFIX)/lib -ltrace

# Compilers and flags are part of what a figure means, so CC and CFLAGS reach only the tracer.
BENCH_C_FLAGS = -std=c11 -D_GNU_SOURCE -O2 -g $(WARNINGS) -isystem $(DUKTAPE)
BENCH_CXX_FLAGS = -std=c++17 -O2 -g -Wall -Wextra -Wconversion
BENCH_HEADERS := $(wildcard test/bench/*/*.h)

$(BENCH_INSTALLED): Makefile $(shell find core include runtime tools -type f)
	$(MAKE) install DESTDIR= LIBDIR=lib PREFIX=$(BENCH_PREFIX)
	@touch $@

$(BENCH_OUT)/stopwatch: test/bench/stopwatch.c $(BENCH_HEADERS)
	@mkdir -p $(@D)
	gcc $(BENCH_C_FLAGS) $< -o $@

$(BENCH_OUT)/hooks/%.o: test/bench/hooks/%.c $(BENCH_HEADERS)
	@mkdir -p $(@D)
	gcc $(BENCH_C_FLAGS) -c $< -o $@

# Duktape seeds its hashes, its literal cache and the pivots of its sort from addresses and the time.
# With fixed seeds every run makes the same calls, so counts from different runs must be equal.
$(BENCH_OUT)/duktape.c: $(DUKTAPE)/duktape.c
	@mkdir -p $(@D)
	sed -e 's/\(hash_seed = \)(duk_uint32_t) (duk_uintptr_t) res;/\10;/' \
	    -e 's/\(rnd_state\[0\] = \).*duk_time_get_ecmascript_time.*/\11;/' \
	    -e 's/rnd_state\[1\] ^= tmp_u64;/rnd_state[1] ^= 1;/' \
	    -e 's/\(key = (duk_uintptr_t) blen\) ^ (duk_uintptr_t) str;/\1 * 31 ^ str[0];/' $< >$@

# $(1) names a way to compile the workloads, $(2) and $(3) are its compilers, $(4) its flags.
define BENCH_OBJECTS
$(BENCH_OUT)/obj/$(1)/%.o: test/bench/workloads/%.c $(BENCH_HEADERS)
	@mkdir -p $$(@D)
	$(2) $$(BENCH_C_FLAGS) $(4) -c $$< -o $$@

$(BENCH_OUT)/obj/$(1)/%.o: test/bench/workloads/%.cc $(BENCH_HEADERS)
	@mkdir -p $$(@D)
	$(3) $$(BENCH_CXX_FLAGS) $(4) -c $$< -o $$@

$(BENCH_OUT)/obj/$(1)/duktape.o: $(BENCH_OUT)/duktape.c
	@mkdir -p $$(@D)
	$(2) -O2 -g -I$(DUKTAPE) $(4) -c $$< -o $$@
endef

BENCH_FULL := $(FULL_HOOKS)
BENCH_OWN_CODE := $(GCC_OWN_HOOKS)
BENCH_FENTRY := $(GCC_FAST_HOOKS)

$(eval $(call BENCH_OBJECTS,gcc,gcc,g++,))
$(eval $(call BENCH_OBJECTS,clang,clang,clang++,))
$(eval $(call BENCH_OBJECTS,full,gcc,g++,$(BENCH_FULL)))
$(eval $(call BENCH_OBJECTS,full-clang,clang,clang++,$(BENCH_FULL)))
$(eval $(call BENCH_OBJECTS,own-code,gcc,g++,$(BENCH_OWN_CODE)))
$(eval $(call BENCH_OBJECTS,fentry,gcc,g++,$(BENCH_FENTRY)))
$(eval $(call BENCH_OBJECTS,after-inlining,clang,clang++,$(CLANG_FAST_HOOKS)))

# $(BENCH_OUT)/$(1)/WORKLOAD is the objects of $(2), the prerequisite $(3) and the link flags $(4).
# Only C++ programs load libstdc++, which would otherwise be most of an empty program's time.
define BENCH_PROGRAMS
$(BENCH_OUT)/$(1)/%: $(BENCH_OUT)/obj/$(2)/%.o $(3)
	@mkdir -p $$(@D)
	$$(if $$(wildcard test/bench/workloads/$$*.cc),g++,gcc) $$(filter %.o,$$^) $(4) -pthread -o $$@

$(BENCH_OUT)/$(1)/duktape: $(addprefix $(BENCH_OUT)/obj/$(2)/,duktape_main.o duktape.o) $(3)
	@mkdir -p $$(@D)
	gcc $$(filter %.o,$$^) $(4) -lm -pthread -o $$@

.PRECIOUS: $(BENCH_OUT)/obj/$(2)/%.o
endef

.PRECIOUS: $(BENCH_OUT)/hooks/%.o

$(eval $(call BENCH_PROGRAMS,plain,gcc))
$(eval $(call BENCH_PROGRAMS,plain-clang,clang))
$(eval $(call BENCH_PROGRAMS,unlinked,full))
$(foreach hooks,empty floor counted,\
    $(eval $(call BENCH_PROGRAMS,$(hooks),full,$(BENCH_OUT)/hooks/$(hooks).o)))
$(eval $(call BENCH_PROGRAMS,traced,full,$(BENCH_INSTALLED),$(BENCH_LINK)))
$(foreach objects,own-code fentry after-inlining,\
    $(eval $(call BENCH_PROGRAMS,traced-$(objects),$(objects),$(BENCH_INSTALLED),$(BENCH_LINK))))
$(eval $(call BENCH_PROGRAMS,traced-full-clang,full-clang,\
    $(BENCH_OUT)/obj/clang/string_members.o $(BENCH_INSTALLED),$(BENCH_LINK)))
