# Builds the page of the HTML report into the analysis library. docs/contributing/outputs.md describes its parts.

.PHONY: check-html-libraries

HTML_DIR := tools/analysis/output/html
HTML_PAGE := $(BUILD)/html/page

$(HTML_PAGE).html: $(HTML_DIR)/assemble.sh $(wildcard $(HTML_DIR)/page/*.* $(HTML_DIR)/page/*/* $(HTML_DIR)/vendor/*/*)
	@mkdir -p $(@D)
	sh $< >$@

$(HTML_PAGE).c: $(HTML_PAGE).html tools/analysis/rules.mk
	{ echo '#include "$(HTML_DIR)/page.h"'; echo 'const unsigned char HTML_PAGE[] = {'; \
	  od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g'; echo '0};'; } >$@

$(HTML_PAGE).o: $(HTML_PAGE).c
	$(COMPILE) -c $< -o $@

HTML_LIBRARIES := d3@7.9.2 d3-flame-graph@5.0.0

check-html-libraries: ## fetch the report's libraries with npm, and compare them with vendor/
	set -e; for library in $(HTML_LIBRARIES); do \
	    ours=$(CURDIR)/$(HTML_DIR)/vendor/$${library%@*}; fetched=$(BUILD)/html/$$library; \
	    rm -rf $$fetched; mkdir -p $$fetched; \
	    (cd $$fetched && tar xzf "$$(npm pack --silent $$library)"); \
	    cmp $$ours/LICENSE $$fetched/package/LICENSE; \
	    cmp $$ours/*.js $$fetched/package/dist/$$(basename $$ours/*.js); \
	done
