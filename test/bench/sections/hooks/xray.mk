BENCH_XRAY := -fxray-instrument -fxray-instruction-threshold=1
BENCH_XRAY_RUNTIME = -Wl,--whole-archive $(foreach part,xray xray-basic xray-fdr,\
                         $(shell clang -print-file-name=libclang_rt.$(part)-x86_64.a)) \
                     -Wl,--no-whole-archive -lstdc++

$(eval $(call BENCH_OBJECTS,xray,clang,clang++,$(BENCH_XRAY)))
$(eval $(call BENCH_PROGRAMS,xray,xray,,$$(BENCH_XRAY_RUNTIME)))
$(eval $(call BENCH_PROGRAMS,xray-ring,xray,$(BENCH_OUT)/hooks/xray_ring.o,\
    $$(BENCH_XRAY_RUNTIME) -Xlinker --wrap=main))
$(foreach hooks,floor counted,\
    $(eval $(call BENCH_PROGRAMS,$(hooks)-clang,after-inlining,$(BENCH_OUT)/hooks/$(hooks).o)))
