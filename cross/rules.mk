# Builds for other systems. `make windows-TARGET` is `make TARGET` with that system's compiler, in
# build/windows and with its libraries. The same goes for `aarch64-TARGET`, `musl-TARGET`, and
# `ppc64el-TARGET`, which stands for the processors that have no code of their own.

LIBRARIES ?= $(BUILD)/libraries
FETCH := cross/libraries/fetch.sh
MINGW := x86_64-w64-mingw32-
AARCH64 := aarch64-linux-gnu-
PPC64EL := powerpc64le-linux-gnu-

# system, compiler, prefix of the binary tools
cross_make = $(MAKE) --no-print-directory BUILD=$(BUILD)/$(1) CC=$(2) AR=$(3)ar OBJCOPY=$(3)objcopy \
             CPPFLAGS='-isystem $(abspath $(LIBRARIES))/$(1)/include' \
             LDFLAGS=-L$(abspath $(LIBRARIES))/$(1)/lib

windows-%: $(LIBRARIES)/windows/ready
	+$(call cross_make,windows,$(MINGW)gcc,$(MINGW)) $*

aarch64-%: $(LIBRARIES)/aarch64/ready
	+$(call cross_make,aarch64,$(AARCH64)gcc,$(AARCH64)) $*

ppc64el-%: $(LIBRARIES)/ppc64el/ready
	+$(call cross_make,ppc64el,$(PPC64EL)gcc,$(PPC64EL)) $*

musl-%: $(LIBRARIES)/musl/ready
	+$(call cross_make,musl,musl-gcc,) $*

.PHONY: ports
ports: windows-all aarch64-runtime ppc64el-runtime musl-runtime ## build for all other systems

downloads: $(patsubst %,$(LIBRARIES)/%/ready,windows aarch64 ppc64el musl)

$(LIBRARIES)/windows/ready: cross/libraries/Makefile
	$(FETCH) $(@D)/source source libzstd xxhash libiberty jansson libcsv
	+$(MAKE) -s -f cross/libraries/Makefile OUT=$(@D) CC=$(MINGW)gcc AR=$(MINGW)ar
	grep -v '#include <bits/' /usr/include/elf.h >$(@D)/include/elf.h
	touch $@

BORROWED_HEADERS := zstd.h zstd_errors.h xxhash.h libiberty \
                    csv.h dwarf.h elfutils gelf.h libelf.h md5.h jansson.h jansson_config.h zconf.h zlib.h

# The runtime's libraries call nothing of the C library but what the runtime defines itself, so
# Debian's builds of them serve on musl too. The argument is where those are installed.
define borrow_libraries
	mkdir -p $(@D)/include $(@D)/lib
	cp -r $(addprefix /usr/include/,$(BORROWED_HEADERS)) $(@D)/include
	cp $(1) $(@D)/lib
	touch $@
endef

$(LIBRARIES)/aarch64/ready $(LIBRARIES)/ppc64el/ready: $(LIBRARIES)/%/ready:
	$(FETCH) $(@D)/packages $(subst aarch64,arm64,$*) libzstd-dev libiberty-dev
	$(call borrow_libraries,$(@D)/packages/*/usr/lib/*/*.a)

$(LIBRARIES)/musl/ready:
	mkdir -p $(@D)/include
	cp -rL /usr/include/linux /usr/include/asm-generic /usr/include/$(MACHINE)/asm $(@D)/include
	$(call borrow_libraries,$(foreach name,zstd iberty z,$(shell $(CC) -print-file-name=lib$(name).a)))

# Debian has no build of the tools' libraries for musl, so there the tools are only compiled.
.PHONY: check-tools lint-ports
check-tools:
	$(CC) $(BASE_FLAGS) $(CPPFLAGS) -Werror -fsyntax-only $(call sources_in,tools core)

lint: lint-ports

lint-ports: musl-check-tools aarch64-check-tools
