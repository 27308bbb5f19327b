# A project that fails its build when it makes more calls than before. It needs trace installed,
# with trace-analyze on PATH and trace.pc where pkg-config looks, and Criterion.
#
#     make baseline             on the main branch; commit baseline.json
#     make check                passes
#     make check QUADRATIC=1    fails, both in the test and at the gate

OUT := build/$(if $(QUADRATIC),quadratic,normal)
CFLAGS ?= -O2 -g
TRACED = $(CC) $(CFLAGS) $(if $(QUADRATIC),-DQUADRATIC) $(filter %.c,$^)

.DELETE_ON_ERROR:
.PHONY: check test gate baseline clean

check: test gate

test: $(OUT)/test
	TRACE_MODE=off $<

gate: $(OUT)/run.trc
	trace-analyze $< --diff baseline.json --fail-if 'calls>+0%'

baseline: $(OUT)/run.trc
	trace-analyze $< -o baseline.json

clean:
	rm -rf build

$(OUT)/run.trc: $(OUT)/duplicates
	TRACE_OUT=$@ $<

$(OUT)/duplicates: main.c duplicates.c duplicates.h
	@mkdir -p $(@D)
	$(TRACED) $$(pkg-config --cflags --libs trace) -o $@

$(OUT)/test: duplicates_test.c duplicates.c duplicates.h
	@mkdir -p $(@D)
	$(TRACED) $$(pkg-config --cflags --libs trace criterion) -o $@
