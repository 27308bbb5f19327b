# Builds the libraries that we link, with CC, from the Debian sources in OUT/source into OUT/include
# and OUT/lib. Their own build systems would spend minutes on configuring, so this compiles only
# the files that we need.

SOURCE := $(OUT)/source
FLAGS = -D__USE_MINGW_ANSI_STDIO=0 -O2 -w -ffunction-sections -fdata-sections

all: $(patsubst %,$(OUT)/lib/lib%.a,zstd iberty jansson csv)
	cp $(SOURCE)/libzstd/lib/z*.h $(SOURCE)/xxhash/xxhash.h $(SOURCE)/jansson/src/jansson.h \
	   $(SOURCE)/libcsv/csv.h $(OUT)/include
	mkdir -p $(OUT)/include/libiberty
	cp $(addprefix $(SOURCE)/libiberty/include/,ansidecl.h demangle.h libiberty.h safe-ctype.h) \
	   $(OUT)/include/libiberty

objects = $(patsubst $(SOURCE)/%.c,$(OUT)/obj/%.o,$(wildcard $(addprefix $(SOURCE)/,$(1))))

$(OUT)/lib/libzstd.a: $(call objects,$(patsubst %,libzstd/lib/%/*.c,common compress decompress))
$(OUT)/lib/libiberty.a: $(call objects,$(patsubst %,libiberty/libiberty/%.c,cp-demangle rust-demangle safe-ctype))
$(OUT)/lib/libjansson.a: $(call objects,jansson/src/*.c)
$(OUT)/lib/libcsv.a: $(call objects,libcsv/libcsv.c)

$(OUT)/obj/libzstd/%: FLAGS += -DZSTD_DISABLE_ASM -DZSTD_TRACE=0 -DZSTD_LEGACY_SUPPORT=0
# These serve only levels above ours, and take most of the time to compile.
$(call objects,$(patsubst %,libzstd/lib/compress/zstd_%.c,lazy opt double_fast)): \
    FLAGS += -O0 -DZSTD_NO_INLINE
$(OUT)/obj/libiberty/%: FLAGS += -I$(SOURCE)/libiberty/include -DHAVE_STDLIB_H -DHAVE_STRING_H \
                                 -DHAVE_LIMITS_H -DSTDC_HEADERS -DHAVE_DECL_BASENAME
$(OUT)/obj/jansson/%: FLAGS += -I$(OUT)/include -DHAVE_STDINT_H

$(OUT)/lib/%.a:
	@mkdir -p $(@D)
	$(AR) rcs $@ $^

$(OUT)/obj/%.o: $(SOURCE)/%.c | $(OUT)/include/jansson_config.h
	@mkdir -p $(@D)
	$(CC) $(FLAGS) -c $< -o $@

$(OUT)/include/jansson_config.h: $(SOURCE)/jansson/src/jansson_config.h.in
	@mkdir -p $(@D)
	sed 's/@json_inline@/inline/; s/@json_have_[a-z_]*@/1/' $< >$@
	touch $(@D)/jansson_private_config.h
