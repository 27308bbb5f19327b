BENCH_PENTER := $(BENCH_FENTRY) -mfentry-name=_penter -include test/scenarios/programs/windows/no_gprof.h
BENCH_WINDOWS_PREFIX := $(abspath $(BENCH_OUT))/windows

$(eval $(call BENCH_OBJECTS,plain-mingw,$(MINGW)gcc,,))
$(eval $(call BENCH_OBJECTS,mingw,$(MINGW)gcc,,$(BENCH_FULL)))
$(eval $(call BENCH_OBJECTS,penter,$(MINGW)gcc,,$(BENCH_PENTER)))

$(BENCH_OUT)/windows-installed: $(BENCH_INSTALLED)
	rm -rf $(BENCH_WINDOWS_PREFIX)
	$(MAKE) windows-install DESTDIR= PREFIX=$(BENCH_WINDOWS_PREFIX)
	@touch $@

# folder, objects, prerequisite, link flags
define BENCH_WINDOWS_PROGRAMS
$(BENCH_OUT)/$(1)/calls.exe: $(BENCH_OUT)/obj/$(2)/calls.o
$(BENCH_OUT)/$(1)/duktape.exe: $(addprefix $(BENCH_OUT)/obj/$(2)/,duktape_main.o duktape.o)
$(BENCH_OUT)/$(1)/patchable.exe: $(BENCH_OUT)/obj/$(2)/patchable.o
$(addprefix $(BENCH_OUT)/$(1)/,calls.exe duktape.exe patchable.exe): $(3)
	@mkdir -p $$(@D)
	$(MINGW)gcc -O2 -static $$(filter %.o %.c %.S,$$^) $(4) -pthread -o $$@
endef

$(BENCH_OUT)/plain-mingw/server.exe: test/scenarios/programs/windows/server.c
	@mkdir -p $(@D)
	$(MINGW)gcc -O2 -static $< -o $@

$(eval $(call BENCH_WINDOWS_PROGRAMS,plain-mingw,plain-mingw))
$(eval $(call BENCH_WINDOWS_PROGRAMS,floor-mingw,mingw,test/bench/hooks/floor.c))
$(eval $(call BENCH_WINDOWS_PROGRAMS,floor-penter,penter,test/bench/hooks/floor_penter.S))
$(foreach objects,mingw penter,$(eval $(call BENCH_WINDOWS_PROGRAMS,traced-$(objects),$(objects),\
    $(BENCH_OUT)/windows-installed,-L$(BENCH_WINDOWS_PREFIX)/lib -ltrace)))
