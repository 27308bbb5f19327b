# Builds and installs the JVMTI agent and trace.jar, where a JDK and libffi are found.
# JAVA_HOME picks the JDK, and an empty JDK leaves them out.

.PHONY: java install-java lint-java

JDK ?= $(or $(JAVA_HOME),$(patsubst %/bin/javac,%,$(realpath $(shell command -v javac))))
JDK := $(JDK)
JNI_FLAGS = -isystem $(JDK)/include -isystem $(JDK)/include/linux
HAS_JAVA := $(and $(filter linux,$(SYSTEM)),$(JDK),$(wildcard $(JDK)/bin/javac),$(shell \
    $(CC) $(CPPFLAGS) $(JNI_FLAGS) -include jvmti.h -include ffi.h -E -x c /dev/null \
        >/dev/null 2>&1 && echo yes))
# Newer compilers call release 8 obsolete, which says nothing about the code.
JAVAC = $(JDK)/bin/javac --release 8 -encoding UTF-8 -Xlint:all,-options $(if $(WERROR),-Werror)

AGENT := $(BUILD)/lib/libtrace-jvmti.so
AGENT_OBJECTS := $(patsubst %.c,$(BUILD)/java/%.o,$(wildcard bindings/java/*.c) core/base/buffer.c \
                   core/names/java_name.c core/names/jni_name.c tools/analysis/base/heap.c)
TRACE_JAR := $(BUILD)/share/java/trace.jar
JAVA_TEST_CLASSES := $(BUILD)/test/java/t/Cases.class $(BUILD)/test/java/t/Sampled.class

$(BUILD)/java/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) $(JNI_FLAGS) -fPIC -fvisibility=hidden -fno-sanitize=all -c $< -o $@

# Not -ltrace, which would start a trace in a JVM that never loads a traced library.
$(AGENT): $(AGENT_OBJECTS) $(BUILD)/lib/libtrace.so.1
	$(CC) $(filter-out -fsanitize%,$(LDFLAGS)) -shared $^ -lffi -ldl \
	    -Wl,-rpath,'$$ORIGIN',-z,defs -o $@

$(TRACE_JAR): bindings/java/trace/Trace.java
	@mkdir -p $(@D)
	$(JAVAC) -d $(BUILD)/java/classes $<
	$(JDK)/bin/jar cf $@ -C $(BUILD)/java/classes .

$(BUILD)/test/java/t/%.class: test/scenarios/programs/java/%.java $(TRACE_JAR)
	$(JAVAC) -cp $(TRACE_JAR) -d $(BUILD)/test/java $<

ifdef HAS_JAVA
all: java
install: install-java
test-scenarios: $(JAVA_TEST_CLASSES)
test-scenarios: export TEST_JDK := $(JDK)
java: $(AGENT) $(TRACE_JAR) ## build the JVMTI agent and trace.jar
else
java:
	$(error no JDK or no libffi was found: install default-jdk-headless and libffi-dev, or set JAVA_HOME)
endif

install-java: java install-check
	$(PLACE) copy 644 lib $(AGENT)
	$(PLACE) copy 644 share/java $(TRACE_JAR)

TIDY_FLAGS += $(JNI_FLAGS)

lint: lint-java

lint-java: java
	$(JAVAC) -Werror -Xdoclint:all/protected -d $(BUILD)/java/lint \
	    $(shell find $(CODE_FOLDERS) -name '*.java')
