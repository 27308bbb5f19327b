# Runs the tests of Java on JDKs from conda-forge: those of LINUX_JDKS, and one for Windows under Wine.

.PHONY: test-jdks test-jdk-wine

LINUX_JDKS ?= 11 21 24 25
WINDOWS_JDK ?= 21
JDKS ?= $(BUILD)/jdks

# platform, arguments
define fetch_jdk
	rm -rf $(@D)
	micromamba create --quiet --yes --override-channels --channel conda-forge --platform $(1) \
	    --root-prefix $(abspath $(@D))-mamba --prefix $(abspath $(@D)) $(2)
	rm -rf $(@D)-mamba
	touch $@
endef

$(JDKS)/linux-%/fetched:
	$(call fetch_jdk,linux-64,--no-deps openjdk=$*)

$(JDKS)/windows-%/fetched:
	$(call fetch_jdk,win-64,openjdk=$*)

JDK_SCENARIOS = $(BUILD)/test/scenarios --jobs $(JOBS) --ignore-warnings --filter

test-jdks test-jdk-wine: $(BUILD)/test/scenarios $(JAVA_TEST_CLASSES) stage

test-jdks: $(LINUX_JDKS:%=$(JDKS)/linux-%/fetched) ## test the agent and sampling on other JDKs
	set -e; for version in $(LINUX_JDKS); do \
	    TEST_JDK=$(abspath $(JDKS))/linux-$$version/lib/jvm \
	    $(JDK_SCENARIOS) '$(or $(FILTER),?(sample_)java/*)'; done

test-jdk-wine: $(JDKS)/windows-$(WINDOWS_JDK)/fetched ## sample a JDK for Windows under Wine
	+$(call stage,windows-install,windows/stage)
	TEST_WINDOWS_JDK=$(abspath $(JDKS))/windows-$(WINDOWS_JDK)/Library/lib/jvm test/scenarios/wine/with_wine.sh $(BUILD)/wine \
	    $(JDK_SCENARIOS) '$(or $(FILTER),sample_java/*)'
