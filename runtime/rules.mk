# Builds the runtime. The files in link/ say how each system links it.

.PHONY: runtime

RUNTIME_SOURCES := $(filter-out runtime/link/%,$(call sources_in,runtime)) \
                   $(filter-out core/format/decoder.c,$(CORE_SOURCES))
runtime_objects = $(patsubst %,$(BUILD)/runtime/%.o,$(basename $(1)))
RUNTIME_OBJECTS := $(call runtime_objects,$(RUNTIME_SOURCES))

# These flags come after CFLAGS because the runtime does not work without them. The hooks rely on tail
# calls. The writer needs code that calls no library, and __fentry__ code that keeps the vector registers.
RUNTIME_FLAGS = -O2 -foptimize-sibling-calls -fomit-frame-pointer $(SYSTEM_FLAGS) \
                -fno-lto -fno-sanitize=all -fno-stack-protector -U_FORTIFY_SOURCE \
                -ffunction-sections -fasynchronous-unwind-tables $(REGISTER_FLAGS)
REGISTER_FLAGS = $(REGISTER_FLAGS_$(PROCESSOR))
REGISTER_FLAGS_x86 = -mgeneral-regs-only
# These files run only on the writer or inside cpu_call_foreign, so they may use the vector registers.
$(call runtime_objects,$(addprefix core/format/,chunk time_pairs time_layers) \
    $(addprefix core/format/encoder/,encoder encoder_slots encoder_bulk encoder_counted encoder_chunk) core/replay/net_time \
                       $(wildcard runtime/capture/*.c runtime/store/summary*.c)): REGISTER_FLAGS =
$(call runtime_objects,runtime/platform/freestanding.c): REGISTER_FLAGS += -ffreestanding

$(BUILD)/runtime/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) $(RUNTIME_FLAGS) -c $< -o $@

$(BUILD)/runtime/%.o: %.S
	@mkdir -p $(@D)
	$(CC) -I. -MMD -MP $(CPPFLAGS) $(filter -g%,$(CFLAGS)) $(PROTECTION_FLAGS) -c $< -o $@

include runtime/link/$(SYSTEM).mk
