# Builds the analysis library and the two tools. Tests link TOOLS_OBJECTS with TOOLS_LIBS.

objects_in = $(patsubst %.c,$(BUILD)/obj/%.o,$(call sources_in,$(1)))

# tools/analysis/rules.mk makes the last of these from the page of the HTML report.
ANALYSIS_OBJECTS := $(call objects_in,core tools/platform tools/analysis) $(BUILD)/html/page.o
ANALYSIS_LIBRARY := $(BUILD)/obj/libanalysis.a
COMMAND_LINE_OBJECTS := $(call objects_in,tools/console tools/options)
ANALYZE_MAIN := tools/analyze/main.c
ANALYZE_OBJECTS := $(call objects_in,tools/analyze)
CTL_OBJECTS := $(call objects_in,tools/ctl runtime/injection) $(if $(filter linux,$(SYSTEM)),$(BUILD)/generated/system_calls.o)
TOOLS_OBJECTS := $(filter-out %/main.o,$(ANALYZE_OBJECTS)) $(COMMAND_LINE_OBJECTS) $(ANALYSIS_OBJECTS)

TOOLS_LIBS_linux := -ldw -lelf -lmd
TOOLS_LIBS_windows := -static -Wl,--stack,8388608 -lntdll -lwinmm
TOOLS_LIBS := $(TOOLS_LIBS_$(SYSTEM)) -liberty -lzstd -lz -ljansson -lcsv -lm -pthread

TOOLS_FLAGS_windows := -include tools/platform/windows/posix.h -Itools/platform/windows/include

$(BUILD)/obj/tools/%.o: OBJECT_FLAGS = $(TOOLS_FLAGS_$(SYSTEM))

SYSTEM_CALLS_SCRIPT := tools/ctl/sampling/linux/walk/system_calls.sh

$(BUILD)/generated/system_calls.c: $(SYSTEM_CALLS_SCRIPT)
	@mkdir -p $(@D)
	sh $< $(PROCESSOR) $(CC) $(CPPFLAGS) >$@

$(BUILD)/generated/system_calls.o: $(BUILD)/generated/system_calls.c
	$(COMPILE) -c $< -o $@

# These objects contain the version, which the Makefile defines.
$(patsubst %,$(BUILD)/obj/tools/%.o,analyze/run analysis/output/html/overview ctl/main): Makefile

.PHONY: tools

tools: $(BUILD)/bin/trace-analyze$(EXE) $(BUILD)/bin/trace-ctl$(EXE)

# Objects from different folders may have the same name, so they are appended and never replaced.
$(ANALYSIS_LIBRARY): $(ANALYSIS_OBJECTS)
	rm -f $@
	$(AR) qcs $@ $^

define link_tool
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(TOOLS_LIBS) $(LDLIBS) -o $@
endef

$(BUILD)/bin/trace-analyze$(EXE): $(ANALYZE_OBJECTS) $(COMMAND_LINE_OBJECTS) $(ANALYSIS_LIBRARY)
	$(link_tool)

$(BUILD)/bin/trace-ctl$(EXE): $(CTL_OBJECTS) $(COMMAND_LINE_OBJECTS) $(ANALYSIS_LIBRARY)
	$(link_tool)
