# Builds trace-analyze. The unit tests link TOOLS_OBJECTS with TOOLS_LIBS.

ANALYZE_MAIN := tools/analyze/main.c
TOOLS_SOURCES := $(filter-out $(ANALYZE_MAIN),$(call sources_in,tools/analysis tools/analyze tools/platform))
TOOLS_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(TOOLS_SOURCES) $(CORE_SOURCES))
TOOLS_LIBS_linux := -ldw -lelf
TOOLS_LIBS_windows := -static -Wl,--stack,8388608 -ldbghelp -lntdll -lwinmm
TOOLS_LIBS := $(TOOLS_LIBS_$(SYSTEM)) -liberty -lzstd -lz -ljansson -lcsv -lm -pthread

TOOLS_FLAGS_windows := -include tools/platform/windows/posix.h -Itools/platform/windows/include

$(BUILD)/obj/tools/%.o: OBJECT_FLAGS = $(TOOLS_FLAGS_$(SYSTEM))

# These have the version in them.
$(patsubst %,$(BUILD)/obj/tools/%.o,analyze/main analysis/output/html/overview ctl/main): Makefile

.PHONY: tools

tools: $(BUILD)/bin/trace-analyze$(EXE)

$(BUILD)/bin/trace-analyze$(EXE): $(ANALYZE_MAIN:%.c=$(BUILD)/obj/%.o) $(TOOLS_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(TOOLS_LIBS) $(LDLIBS) -o $@
