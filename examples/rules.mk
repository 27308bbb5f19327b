# Traces the example with the library in the build folder, as a user would with an installed one.

.PHONY: example

$(BUILD)/examples/picture: examples/picture.c $(BUILD)/lib/libtrace.so.1 $(LIBRARY_FILES)
	@mkdir -p $(@D)
	$(CC) -O2 -g -finstrument-functions $< -L$(BUILD)/lib -Wl,-rpath,'$$ORIGIN/../lib' -ltrace -o $@

# The README starts with this target, and a screen of compiler lines would bury the report.
ifneq ($(filter example,$(MAKECMDGOALS)),)
.SILENT:
$(info Building trace, and tracing examples/picture.c)
endif

# All is built, so that a `sudo make install` afterwards leaves no files of root in the build folder.
example: $(BUILD)/examples/picture all ## trace examples/picture.c and print its report
	cd $(<D) && ./picture >/dev/null && ../bin/trace-analyze out.trc
