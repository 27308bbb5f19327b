# Samples AArch64 programs on Debian's own kernel, in an emulated machine. qemu-user has neither
# ptrace nor perf events. docs/contributing/testing.md describes it.

.PHONY: test-emulated

EMULATED := $(LIBRARIES)/emulated
EMULATED_PACKAGES := busybox-static libdw-dev libelf-dev libmd-dev libjansson-dev libcsv-dev \
                     zlib1g-dev liblzma-dev libbz2-dev

# The package linux-image-arm64 only links to the one that has the kernel.
$(EMULATED)/ready:
	$(FETCH) $(@D) arm64 $(EMULATED_PACKAGES) linux-image-arm64
	$(FETCH) $(@D) arm64 $$(readlink $(@D)/linux-image-arm64/usr/share/doc/linux-image-arm64)
	cp $(@D)/*/usr/lib/aarch64-linux-gnu/*.a $(@D)
	cp $(@D)/*/boot/vmlinuz-* $(@D)/kernel
	rm -r $(@D)/linux-image-*
	touch $@

test-emulated: $(EMULATED)/ready ## sample AArch64 programs under qemu-system; not part of CI
	+$(MAKE) aarch64-tools LDLIBS='-static -L$(abspath $(EMULATED)) -llzma -lbz2 -lz'
	test/emulated/run.sh $(EMULATED) $(BUILD)/aarch64
