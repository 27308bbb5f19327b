# An empty native method, untraced and traced, its Java caller, and a link to the JVM that runs it.

$(BENCH_OUT)/plain/libnothing.so: test/bench/workloads/jni/nothing.c | java
	@mkdir -p $(@D)
	gcc $(BENCH_C_FLAGS) $(JNI_FLAGS) -shared -fPIC $< -o $@

$(BENCH_OUT)/traced/libnothing.so: test/bench/workloads/jni/nothing.c $(BENCH_INSTALLED) | java
	@mkdir -p $(@D)
	gcc $(BENCH_C_FLAGS) $(JNI_FLAGS) $(BENCH_FULL) -shared -fPIC $< $(BENCH_LINK) -o $@

$(BENCH_OUT)/plain/NativeCalls.class: test/bench/workloads/jni/NativeCalls.java | java
	$(JAVAC) -d $(@D) $<
	ln -sf $(JDK)/bin/java $(@D)/java

$(BENCH_INSTALLED): $(wildcard bindings/java/*.[ch])
