# Links the shared and the static library, and what makes -ltrace find them.

LINK_SOURCES := $(call sources_in,runtime/link)
ANCHOR_SOURCE := $(filter %/anchor.S %/anchor.c,$(LINK_SOURCES))
STATIC_SOURCES := $(filter %/static_pie.c %/static_jumps.c %/static_hooking.c,$(LINK_SOURCES))
SHARED_SOURCES := $(filter-out $(ANCHOR_SOURCE) %/first.c $(STATIC_SOURCES),$(LINK_SOURCES))

# On AArch64 an atomic operation may be a call of a helper, which would lie outside the hooks' section.
SYSTEM_FLAGS = -fPIC -fvisibility=hidden -fno-plt $(PROTECTION_FLAGS) \
               $(if $(filter aarch64,$(PROCESSOR)),-mno-outline-atomics)

# static_pie.c runs before the program is relocated, so it cannot call through the GOT.
$(call runtime_objects,runtime/link/static_pie.c): SYSTEM_FLAGS += -fplt

# A program loses its control-flow protection if a single object in it is not marked as supporting that.
PROTECTION_FLAGS = $(PROTECTION_FLAGS_$(PROCESSOR))
PROTECTION_FLAGS_x86 := -fcf-protection
PROTECTION_FLAGS_aarch64 := -mbranch-protection=standard
# The system's zstd and start files may lack the marks. Their returns match their calls all the same,
# so they suit a shadow stack. The marks for indirect branches would be untrue of such code.
PROTECTION_LINK_FLAGS_x86 := -Wl,-z,shstk

# The functions of the C library that runtime/interpose/linux/ defines too.
INTERPOSED := unshare setns mlockall prctl syscall _exit _Exit execve execv execvp execl execle \
              execlp sigaction signal __sysv_signal sigprocmask pthread_sigmask fopen fopen64

# Links the runtime into one object in which only those functions and trace_* are global. Our zstd and our
# memcpy then cannot clash with the program's own, even in a static link.
OBJCOPY ?= objcopy
define seal_runtime
	$(CC) $(filter -L%,$(LDFLAGS)) -r -nostdlib $(PROTECTION_LINK_FLAGS_$(PROCESSOR)) $^ \
	    -l:libzstd.a -l:libiberty.a $(if $(filter x86,$(PROCESSOR)),-l:libz.a) -lgcc -o $@
	$(OBJCOPY) --wildcard $(foreach name,trace_* !trace_file_* $(INTERPOSED) $(1),\
	    --keep-global-symbol='$(name)') $@
endef

# Only the shared library can be loaded into a running process.
EMBEDDED_OBJECTS := $(filter-out $(BUILD)/runtime/runtime/attach/%,$(RUNTIME_OBJECTS))

$(BUILD)/runtime/static.o: $(EMBEDDED_OBJECTS) \
    $(call runtime_objects,$(STATIC_SOURCES) runtime/link/unwinders.c runtime/link/imports.c)
	$(call seal_runtime,__wrap___tunables_init longjmp siglongjmp)

$(BUILD)/runtime/shared.o: $(RUNTIME_OBJECTS) $(call runtime_objects,$(SHARED_SOURCES))
	$(call seal_runtime,__cyg_profile_func_* __fentry__ __return__ __gmon_start__ dlclose dlmopen \
	    daemon execvpe fexecve popen posix_spawn posix_spawnp quick_exit system \
	    longjmp _longjmp siglongjmp __longjmp_chk setcontext swapcontext)

$(BUILD)/lib/libtrace.so.1: $(BUILD)/runtime/shared.o runtime/link/hidden.map
	@mkdir -p $(@D)
	$(CC) $(filter-out -fsanitize%,$(LDFLAGS)) -shared $< -o $@ -pthread -ldl \
	    -Wl,-soname,libtrace.so.1,-z,now,-z,defs,-Bsymbolic,--gc-sections \
	    -Wl,--eh-frame-hdr,--version-script=runtime/link/hidden.map $(PROTECTION_LINK_FLAGS_$(PROCESSOR))

$(BUILD)/lib/libtrace-static.a: $(BUILD)/runtime/static.o
	@mkdir -p $(@D)
	rm -f $@ && $(AR) rcs $@ $<

ANCHORS := $(BUILD)/lib/trace-anchor.o $(BUILD)/lib/trace-anchor-static.o
$(ANCHORS): $(ANCHOR_SOURCE)
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(CPPFLAGS) -O2 -fPIC -fno-plt $(PROTECTION_FLAGS) \
	    $(if $(filter %-static.o,$@),-DSTATIC_RUNTIME) -c $< -o $@

$(BUILD)/lib/libtrace.so $(BUILD)/lib/libtrace.a: $(BUILD)/lib/%: runtime/link/%.ld
	@mkdir -p $(@D)
	cp $< $@

$(BUILD)/lib/libtrace-first.so: $(call runtime_objects,runtime/link/first.c)
	@mkdir -p $(@D)
	$(CC) $(filter-out -fsanitize%,$(LDFLAGS)) -shared $< -o $@ -Wl,-soname,$(@F),-z,now,-z,initfirst \
	    $(PROTECTION_LINK_FLAGS_$(PROCESSOR))

GDB_SCRIPT := runtime/link/libtrace.so.1-gdb.py

LIBRARY_FILES := $(addprefix $(BUILD)/lib/,libtrace.so libtrace.a libtrace-static.a libtrace-first.so) \
                 $(ANCHORS)

runtime: $(BUILD)/lib/libtrace.so.1 $(LIBRARY_FILES)
