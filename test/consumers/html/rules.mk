# Tests and lint of the HTML report. They need Node, npm, Chromium, Firefox and Wine, so `make test` leaves them out.

.PHONY: test-html lint-html format-html html-windows-traces

HTML_TOOLS := test/consumers/html/node_modules
HTML_PRETTIER = $(HTML_TOOLS)/.bin/prettier --config test/consumers/html/prettier.json --log-level warn \
                $(wildcard tools/analysis/output/html/page/*.[jc]s* tools/analysis/output/html/page/*/*.js \
                    tools/analysis/output/html/*.ts test/consumers/html/*.js)

# The packages live in build/, out of the way of the other linters, and Node finds them by a link.
$(HTML_TOOLS)/.package-lock.json: test/consumers/html/package.json test/consumers/html/package-lock.json
	@mkdir -p $(BUILD)/html
	cp $^ $(BUILD)/html
	cd $(BUILD)/html && npm ci --ignore-scripts --no-audit --no-fund --loglevel error
	ln -sfn $(abspath $(BUILD))/html/node_modules $(HTML_TOOLS)

$(BUILD)/test/html-traces: $(addprefix $(BUILD)/obj/test/,consumers/html/traces.o consumers/html/awkward_traces.o \
                               support/trace_builder.o) \
                           $(TOOLS_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(TOOLS_LIBS) -o $@

HTML_WINDOWS := $(BUILD)/html/windows
HTML_WINDOWS_FLAGS := -g -finstrument-functions -fno-exceptions test/consumers/html/programs/extents.cc \
                      -L$(BUILD)/windows/lib -ltrace

# One program is traced twice under Wine: with a PDB, and with MinGW's DWARF.
html-windows-traces: windows-all
	rm -rf $(HTML_WINDOWS) && mkdir -p $(HTML_WINDOWS)
	clang --target=x86_64-w64-mingw32 -gcodeview -fuse-ld=lld -Wl,--pdb= $(HTML_WINDOWS_FLAGS) \
	    -L$(dir $(shell $(MINGW)gcc -print-libgcc-file-name)) -o $(HTML_WINDOWS)/pdb.exe
	$(MINGW)gcc $(HTML_WINDOWS_FLAGS) -o $(HTML_WINDOWS)/dwarf.exe
	cp $(BUILD)/windows/bin/trace.dll $(HTML_WINDOWS)
	test/scenarios/wine/with_wine.sh $(BUILD)/wine sh -ec \
	    'cd $(HTML_WINDOWS); for name in pdb dwarf; do TRACE_OUT=$$name.trc wine $$name.exe; done'

# The two browsers run side by side. Firefox is slower, so unless this is set to nothing, it gets
# only the tests that go through all widths.
FIREFOX_SUITES := finding agreement

test-html: all $(BUILD)/test/html-traces $(HTML_TOOLS)/.package-lock.json html-windows-traces ## click through the HTML report in Chromium and Firefox
	export BUILD=$(abspath $(BUILD)); \
	TEST_BROWSER=firefox node test/consumers/html/all.js $(FIREFOX_SUITES) >$(BUILD)/html/firefox.log 2>&1 & \
	node test/consumers/html/all.js; chromium=$$?; wait $$!; firefox=$$?; \
	cat $(BUILD)/html/firefox.log; exit $$((chromium || firefox))

downloads: $(HTML_TOOLS)/.package-lock.json

lint: lint-html

format-html: $(HTML_TOOLS)/.package-lock.json ## format the report's JavaScript and CSS in place
	$(HTML_PRETTIER) --write

lint-html: $(HTML_TOOLS)/.package-lock.json
	$(HTML_PRETTIER) --check
	$(HTML_TOOLS)/.bin/tsc -p test/consumers/html/tsconfig.page.json
	$(HTML_TOOLS)/.bin/tsc -p test/consumers/html/tsconfig.json
	$(HTML_TOOLS)/.bin/eslint -c test/consumers/html/eslint.config.js tools/analysis/output/html/page test/consumers/html/*.js
