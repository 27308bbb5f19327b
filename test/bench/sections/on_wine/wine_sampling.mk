# Windows programs of both widths that have nothing of ours, and the tool that samples them.

define BENCH_SAMPLED_WINDOWS_PROGRAMS
$(BENCH_OUT)/sampled-$(1)/duktape.exe: test/bench/workloads/duktape_main.c $(BENCH_OUT)/duktape.c
$(BENCH_OUT)/sampled-$(1)/cycle.exe: test/bench/workloads/windows/cycle.c
$(BENCH_OUT)/sampled-$(1)/duktape.exe $(BENCH_OUT)/sampled-$(1)/cycle.exe: \
        | $(BENCH_OUT)/sampled-tools $(WOW64)/bin/wine
	@mkdir -p $$(@D)
	$(1)-w64-mingw32-gcc -O2 -static -I$(DUKTAPE) $$^ -pthread -o $$@
endef

$(foreach processor,x86_64 i686,$(eval $(call BENCH_SAMPLED_WINDOWS_PROGRAMS,$(processor))))

.PHONY: $(BENCH_OUT)/sampled-tools
$(BENCH_OUT)/sampled-tools: $(BENCH_INSTALLED)
	$(MAKE) windows-tools
	install -D $(BUILD)/windows/bin/trace-ctl.exe $@/trace-ctl.exe
