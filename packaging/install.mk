# Installs and uninstalls. docs/reference/install.md lists what goes where.

.PHONY: install install-check install-runtime install-tools install-documents uninstall

PREFIX ?= /usr/local
LIBDIR = lib

# Through the environment, where a path needs no quoting.
export PLACE_PREFIX = $(PREFIX)
export PLACE_LIBDIR = $(LIBDIR)
export PLACE_DESTDIR = $(DESTDIR)
PLACE = packaging/place.sh

FULL_HOOKS := -finstrument-functions
SYSTEM_HEADERS_linux := /usr/include
SYSTEM_HEADERS_windows := /include/c++/,/mingw-w64/include/,mingw32/include/,/mingw64/include/,/ucrt64/include/
GCC_OWN_HOOKS := $(FULL_HOOKS) -finstrument-functions-exclude-file-list=$(SYSTEM_HEADERS_$(SYSTEM))
# -fprofile is -pg without the start-up code of gprof, which -pg adds to a link.
GCC_FAST_HOOKS := -fprofile -mfentry -minstrument-return=call -fno-optimize-sibling-calls \
                  -fno-partial-inlining -fno-ipa-icf
CLANG_FAST_HOOKS := -finstrument-functions-after-inlining
ifneq ($(PROCESSOR)-$(SYSTEM),x86-linux)
GCC_FAST_HOOKS :=
endif

# name, purpose, flags
place_package = $(if $(3),$(PLACE) fill lib/pkgconfig/$(1).pc packaging/trace.pc.in \
                  NAME=$(1) VERSION=$(VERSION) PURPOSE='$(2)' FLAGS='$(3)')
# file, definitions
place_cmake = $(PLACE) fill lib/cmake/trace/$(1) packaging/cmake/$(1).in $(2)

install: install-runtime install-tools install-documents ## install under PREFIX, staged in DESTDIR

install-check:
	@$(PLACE) check

install-runtime: runtime install-check
ifeq ($(SYSTEM),windows)
	$(PLACE) copy 755 bin $(BUILD)/bin/trace.dll
else
	$(PLACE) copy 644 lib $(BUILD)/lib/libtrace.so.1
endif
ifeq ($(PROCESSOR)-$(SYSTEM),x86-linux)
	$(PLACE) gdb-script $(GDB_SCRIPT)
endif
	$(PLACE) copy 644 lib $(LIBRARY_FILES)
	$(PLACE) copy 644 include/trace include/trace/*
	@$(call place_package,trace,hooks every function,$(FULL_HOOKS))
	@$(call place_package,trace-gcc-own,hooks all but the system headers,$(GCC_OWN_HOOKS))
	@$(call place_package,trace-gcc-fast,hooks what GCC did not inline,$(GCC_FAST_HOOKS))
	@$(call place_package,trace-clang-fast,hooks what Clang did not inline,$(CLANG_FAST_HOOKS))
	@$(call place_cmake,trace-config.cmake,EXE=$(EXE))
	@$(call place_cmake,trace-config-version.cmake,VERSION=$(VERSION) SYSTEM=$(SYSTEM))
	@$(call place_cmake,trace-instrument.cmake,$(foreach name,FULL GCC_OWN GCC_FAST CLANG_FAST,\
	                                             $(name)='$($(name)_HOOKS)'))
	@$(PLACE) warn-if-hidden "$$($(CC) -print-file-name=libtrace.so)"

install-tools: tools install-check
	$(PLACE) copy 755 bin $(BUILD)/bin/trace-analyze$(EXE) $(BUILD)/bin/trace-ctl$(EXE)

# The manual links to these, and they build against an installed copy.
LINKED_EXAMPLES := gate-cmake gate-make googletest

install-documents: install-check
	$(PLACE) copy 644 share/doc/trace README.md LICENSE packaging/NOTICE
	$(PLACE) copy 644 share/doc/trace/docs docs/*.md
	set -e; for part in guide reference contributing images; do \
	    $(PLACE) copy 644 share/doc/trace/docs/$$part docs/$$part/*; done
	set -e; for name in $(LINKED_EXAMPLES); do \
	    $(PLACE) copy 644 share/doc/trace/examples/$$name $$(find examples/$$name -maxdepth 1 \
	        -name '*.[ch]' -o -name '*.cc' -o -name Makefile -o -name CMakeLists.txt); done

uninstall: ## remove what was installed under PREFIX
	@$(PLACE) remove
