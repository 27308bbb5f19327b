# Tests and lint of the HTML report. They need Node, npm and Chromium, so `make test` leaves them out.

.PHONY: test-html lint-html format-html

HTML_TOOLS := test/consumers/html/node_modules
HTML_PRETTIER = $(HTML_TOOLS)/.bin/prettier --config test/consumers/html/prettier.json --log-level warn \
                $(wildcard tools/analysis/output/html/page/*.[jc]s* tools/analysis/output/html/*.ts test/consumers/html/*.js)

# The packages live in build/, out of the way of the other linters, and Node finds them by a link.
$(HTML_TOOLS)/.package-lock.json: test/consumers/html/package.json test/consumers/html/package-lock.json
	@mkdir -p $(BUILD)/html
	cp $^ $(BUILD)/html
	cd $(BUILD)/html && npm ci --ignore-scripts --no-audit --no-fund --loglevel error
	ln -sfn $(abspath $(BUILD))/html/node_modules $(HTML_TOOLS)

$(BUILD)/test/html-traces: $(addprefix $(BUILD)/obj/test/,consumers/html/traces.o support/trace_builder.o) \
                           $(TOOLS_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(TOOLS_LIBS) -o $@

test-html: all $(BUILD)/test/html-traces $(HTML_TOOLS)/.package-lock.json ## click through the HTML report in Chromium
	BUILD=$(abspath $(BUILD)) node test/consumers/html/all.js

lint: lint-html

format-html: $(HTML_TOOLS)/.package-lock.json ## format the report's JavaScript and CSS in place
	$(HTML_PRETTIER) --write

lint-html: $(HTML_TOOLS)/.package-lock.json
	$(HTML_PRETTIER) --check
	$(HTML_TOOLS)/.bin/tsc -p test/consumers/html/tsconfig.page.json
	$(HTML_TOOLS)/.bin/tsc -p test/consumers/html/tsconfig.json
	$(HTML_TOOLS)/.bin/eslint -c test/consumers/html/eslint.config.js tools/analysis/output/html/page test/consumers/html/*.js
