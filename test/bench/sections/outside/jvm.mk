# A Java program that times its own phases, and links to the JDK's programs.

$(BENCH_OUT)/plain/Phases.class: test/bench/workloads/jvm/Phases.java | java
	$(JAVAC) -d $(@D) $<
	ln -sf $(JDK)/bin/java $(JDK)/bin/javac $(@D)
