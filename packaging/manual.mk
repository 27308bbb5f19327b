# Generates the man pages, the completion for bash and zsh, and the manual's page of options.

.PHONY: manual install-manual update-docs lint-manual

MANUAL := $(BUILD)/manual
MANUAL_SCRIPTS := $(wildcard packaging/manual/*)
TOOL_NAMES := trace-analyze trace-ctl
MAN_PAGES := $(TOOL_NAMES:%=$(MANUAL)/%.1)
BASH_COMPLETION := $(TOOL_NAMES:%=$(MANUAL)/bash/%)
ZSH_COMPLETION := $(TOOL_NAMES:%=$(MANUAL)/zsh/_%)

# A tarball's files have the time of its commit.
SOURCE_DATE_EPOCH ?= $(shell [ -e .git ] && git log -1 --format=%ct 2>/dev/null || stat -c %Y Makefile)
MANUAL_FACTS = VERSION=$(VERSION) DATE=$$(date -u -d @$(SOURCE_DATE_EPOCH) +%F)

define generate
	@mkdir -p $(@D)
	$(MANUAL_FACTS) packaging/manual/generate.sh $(1) $< >$@
endef

$(MAN_PAGES): $(MANUAL)/%.1: $(BUILD)/bin/% $(MANUAL_SCRIPTS)
	$(call generate,man)

$(BASH_COMPLETION): $(MANUAL)/bash/%: $(BUILD)/bin/% $(MANUAL_SCRIPTS)
	$(call generate,bash)

$(ZSH_COMPLETION): $(MANUAL)/zsh/_%: $(BUILD)/bin/% $(MANUAL_SCRIPTS)
	$(call generate,zsh)

$(MANUAL)/trace.7: docs/reference/settings.md $(MANUAL_SCRIPTS)
	@mkdir -p $(@D)
	$(MANUAL_FACTS) $${AWK:-awk} -f packaging/manual/roff.awk -f packaging/manual/settings.awk \
	    $< packaging/manual/trace.7.in >$@

$(MANUAL)/options.md: $(TOOL_NAMES:%=$(BUILD)/bin/%) $(MANUAL_SCRIPTS)
	@mkdir -p $(@D)
	cat packaging/manual/options.md.in >$@
	set -e; for tool in $(TOOL_NAMES); do \
	    packaging/manual/generate.sh markdown $(BUILD)/bin/$$tool >>$@; done

# The page is committed so that it can be read without a build. `make test-docs` fails if it is stale.
update-docs: $(MANUAL)/options.md ## write the manual's tables of options from --help
	cp $< docs/reference/options.md

manual: $(MAN_PAGES) $(MANUAL)/trace.7 $(BASH_COMPLETION) $(ZSH_COMPLETION)

install-manual: manual install-check
	$(PLACE) copy 644 share/man/man1 $(MAN_PAGES)
	$(PLACE) copy 644 share/man/man7 $(MANUAL)/trace.7
	$(PLACE) copy 644 share/bash-completion/completions $(BASH_COMPLETION)
	$(PLACE) copy 644 share/zsh/site-functions $(ZSH_COMPLETION)

# They come from running the tools, which a cross build cannot do.
ifeq ($(SYSTEM)-$(firstword $(subst -, ,$(MACHINE))),linux-$(shell uname -m))
all: manual
install: install-manual
endif

lint: lint-manual

lint-manual: manual
	set -e; for kind in man bash zsh markdown; do for tool in $(TOOL_NAMES:%=$(BUILD)/bin/%); do \
	    $(MANUAL_FACTS) AWK=mawk packaging/manual/generate.sh $$kind $$tool >$(MANUAL)/by-mawk; \
	    for awk in gawk 'gawk --posix --lint=invalid'; do \
	        $(MANUAL_FACTS) AWK=$$awk packaging/manual/generate.sh $$kind $$tool 2>&1 | \
	            grep -v "never called" | diff - $(MANUAL)/by-mawk; done; done; done
	mandoc -T lint -W warning $(MAN_PAGES) $(MANUAL)/trace.7
	shellcheck --shell=bash $(BASH_COMPLETION)
	for script in $(ZSH_COMPLETION); do zsh -n $$script || exit; done
