# Builds the runtime and the analyzer into build/. `make help` lists the targets.

VERSION := 0.1.0
BUILD ?= build
CFLAGS ?= -O2 -g

WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes
BASE_FLAGS = -std=c11 -D_GNU_SOURCE -DTRACE_VERSION='"$(VERSION)"' -I. -Iinclude $(WARNINGS) \
             $(if $(WERROR),-Werror) $(PROCESSOR_FLAGS_$(PROCESSOR))
PROCESSOR_FLAGS_aarch64 := -fsigned-char
PROCESSOR_FLAGS_generic := -fsigned-char -DGENERIC_PROCESSOR
COMPILE = $(CC) $(BASE_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP

# A folder named after a system or a processor is built only for that one, and `not_x86` for the rest.
MACHINE := $(shell $(CC) -dumpmachine)
SYSTEM := $(if $(findstring mingw,$(MACHINE))$(findstring windows,$(MACHINE)),windows,linux)
PROCESSOR ?= $(if $(filter x86_64-%,$(MACHINE)),x86,$(if $(filter aarch64-%,$(MACHINE)),aarch64,generic))
FOREIGN := $(filter-out $(SYSTEM) $(PROCESSOR),linux windows x86 aarch64 generic) $(if $(filter x86,$(PROCESSOR)),not_x86)
sources_in = $(sort $(shell find $(1) $(FOREIGN:%=-name % -prune -o) -name '*.[cS]' -print))
EXE := $(if $(filter windows,$(SYSTEM)),.exe)

CORE_SOURCES := $(call sources_in,core)

# Make would try each of its own rules on thousands of files, every time it starts.
MAKEFLAGS += --no-builtin-rules

.DELETE_ON_ERROR:
.PHONY: all clean help

all: runtime tools ## build the library and the tools

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) $(OBJECT_FLAGS) -c $< -o $@

clean: ## remove build/
	rm -rf $(BUILD)

help: ## list these targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1\t\2/p' $(filter-out %.d,$(MAKEFILE_LIST)) | expand -t 22

include runtime/rules.mk tools/rules.mk test/rules.mk \
        $(wildcard tools/*/rules.mk bindings/*/rules.mk examples/rules.mk examples/*/rules.mk \
                   cross/*.mk packaging/*.mk test/*/rules.mk test/scenarios/*/rules.mk test/consumers/*/rules.mk test/bench/sections/*/*.mk) test/lint.mk

# The other folders under $(BUILD) belong to other builds, which may be running.
-include $(shell find $(addprefix $(BUILD)/,obj runtime java generated html/page.d) -name '*.d' 2>/dev/null)
