# Lua, whose source is in no binary package. LUA names an unpacked copy, or else apt fetches one.

BENCH_LUA := $(BENCH_OUT)/lua

# Only Debian's luaconf.h includes the last header.
$(BENCH_LUA)/copied:
	rm -rf $(@D) && mkdir -p $(@D)
	$(if $(LUA),cp '$(LUA)'/src/*.[ch] $(@D),cd $(@D) && apt-get -qq source lua5.4 && cp */src/*.[ch] .) \
	    || { echo "Lua's source is missing. Set LUA to the folder of an unpacked Lua 5.4, or leave" \
	              "it unset and give apt a deb-src line for 'apt-get source lua5.4'." >&2; exit 1; }
	rm $(@D)/luac.c
	echo '#define DEB_HOST_MULTIARCH ""' >$(@D)/lua5.4-deb-multiarch.h
	@touch $@

# With fixed seeds, every run does the same work.
$(BENCH_LUA)/lua.o: $(BENCH_LUA)/copied
	gcc -O2 -g $(BENCH_FULL) -DLUA_USE_POSIX '-Dluai_makeseed(L)=0' '-Dl_randomizePivot()=0' \
	    -r $(@D)/*.c -o $@

$(BENCH_OUT)/traced/lua: $(BENCH_LUA)/lua.o $(BENCH_INSTALLED)
	@mkdir -p $(@D)
	gcc $< $(BENCH_LINK) -lm -o $@
