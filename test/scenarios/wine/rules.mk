# What the tests of sampling need under Wine: Free Pascal's units for Windows, which Debian has only
# as source, and a Wine for 32-bit programs.

.PHONY: test-wow64

WOW64 := $(abspath $(BUILD))/wow64
PASCAL_SOURCE := /usr/share/fpcsrc/3.2.2/rtl

# compiler, target, processor, the unit that starts a program
define pascal_units
	mkdir -p $(@D)
	set -e; for unit in '-Us $(2)/system' objpas/objpas inc/fpintres $(2)/$(4); do \
	    (cd $(PASCAL_SOURCE) && $(1) -n -v0 -T$(2) -O2 -Sg -FU$(abspath $(@D)) \
	        $(addprefix -Fi,inc win $(2) $(3)) $$unit.pp) >$(@D)/log || { cat $(@D)/log; exit 1; }; done
	touch $@
endef

$(BUILD)/pascal/win64/ready:
	$(call pascal_units,ppcx64,win64,x86_64,sysinit)

$(BUILD)/pascal/win32/ready: $(WOW64)/bin/wine
	$(call pascal_units,$(WOW64)/bin/ppc386,win32,i386,sysinitpas)

$(WOW64)/bin/wine: test/scenarios/wine/wow64.sh
	$< $(WOW64)

test-wine: $(BUILD)/pascal/win64/ready

test-wow64: $(BUILD)/test/wine $(BUILD)/pascal/win32/ready stage ## sample 32-bit programs under Wine
	+$(call stage,windows-install,windows/stage)
	PATH=$(WOW64)/bin:$$PATH SAMPLED_BITS=32 test/scenarios/wine/with_wine.sh $(BUILD)/wine \
	    $< --jobs $(JOBS) --filter 'sampling/$(or $(FILTER:sampling/%=%),*)'
