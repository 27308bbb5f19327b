# A Windows program with a PDB that calls each of its 100,000 functions once. Half are static.

BENCH_PDB_CLANG := clang --target=x86_64-w64-mingw32 -g -gcodeview -Qunused-arguments
BENCH_PDB_OBJECTS := $(patsubst %,$(BENCH_OUT)/obj/pdb/part%.o,$(shell seq 50))

$(BENCH_OUT)/obj/pdb/part%.o: test/bench/workloads/many_functions.sh
	@mkdir -p $(@D)
	$< $* >$(@:.o=.c)
	$(BENCH_PDB_CLANG) $(BENCH_FULL) -c $(@:.o=.c) -o $@

$(BENCH_OUT)/pdb/many.exe: $(BENCH_PDB_OBJECTS) $(BENCH_OUT)/windows-installed
	@mkdir -p $(@D)
	$(BENCH_PDB_CLANG) -fuse-ld=lld -Wl,--pdb= $(BENCH_PDB_OBJECTS) -o $@ \
	    -L$(dir $(shell $(MINGW)gcc -print-libgcc-file-name)) -L$(BENCH_WINDOWS_PREFIX)/lib -ltrace
