# Traces the example with the library in the build folder, as a user would with an installed one.

.PHONY: example

$(BUILD)/examples/picture: examples/picture.c $(BUILD)/lib/libtrace.so.1 $(LIBRARY_FILES)
	@mkdir -p $(@D)
	$(CC) -O2 -g -finstrument-functions $< -L$(BUILD)/lib -Wl,-rpath,'$$ORIGIN/../lib' -ltrace -o $@

example: $(BUILD)/examples/picture tools ## trace examples/picture.c and print its report
	cd $(<D) && ./picture && ../bin/trace-analyze out.trc --by-function
