# Links trace.dll, without a C runtime, and its import library.

# Without the parameter, GCC 12 takes the thread block at gs:0x30 for a null pointer.
SYSTEM_FLAGS = -D__USE_MINGW_ANSI_STDIO=0 --param=min-pagesize=0
$(call runtime_objects,runtime/hooks/x86/hooks.c runtime/api/zones.c): SYSTEM_FLAGS += -ffixed-rbp

EXPORT_LIST := runtime/link/windows/trace.def
# LLVM's dlltool writes imports in the short form that Microsoft's tools use, and GNU's does not.
DLLTOOL ?= llvm-dlltool

$(BUILD)/bin/trace.dll: $(RUNTIME_OBJECTS) $(EXPORT_LIST)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -shared -nostdlib $^ -o $@ -Wl,--entry=dll_main,--gc-sections,--build-id \
	    -Wl,--undefined=_tls_used,--dynamicbase,--high-entropy-va,--nxcompat \
	    -lzstd -liberty -lgcc -lkernel32 -lsynchronization -lntdll

$(BUILD)/lib/trace.lib: $(EXPORT_LIST)
	@mkdir -p $(@D)
	sed 's/ = .*//' $< >$(BUILD)/imports.def
	$(DLLTOOL) -m i386:x86-64 -d $(BUILD)/imports.def -l $@

# The name that every linker for MinGW looks for, also under -static.
$(BUILD)/lib/libtrace.a: $(BUILD)/lib/trace.lib
	cp $< $@

LIBRARY_FILES := $(BUILD)/lib/trace.lib $(BUILD)/lib/libtrace.a

runtime: $(BUILD)/bin/trace.dll $(LIBRARY_FILES)
