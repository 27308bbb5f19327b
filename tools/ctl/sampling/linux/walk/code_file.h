/* A file of machine code that sampled processes have mapped, and the rules that lead from each of
 * its instructions to the caller. libdw reads the unwind tables. One thread at a time. */
#ifndef TOOLS_CTL_SAMPLING_LINUX_WALK_CODE_FILE_H
#define TOOLS_CTL_SAMPLING_LINUX_WALK_CODE_FILE_H

#include <elfutils/libdw.h>

#include "core/code/x86_frame.h"
#include "core/objects/symbol_table.h"
#include "tools/analysis/sources/debug_info/linux/dwarf_file.h"
#include "tools/ctl/sampling/samples.h"

struct expression {
    const Dwarf_Op *steps;
    uint32_t count;
    uint32_t target; /* the register whose value in the caller it gives */
};

struct unwind_rule {
    uint32_t frame;   /* in the samples */
    bool is_root;     /* the function has no caller */
    bool is_at_entry; /* it has no tables, and may be the file's first code to run */
    bool is_signal;   /* the caller was interrupted, so its address is no return address */
    uint8_t return_register, saved_count;
    struct expression frame_address; /* without steps if the tables do not cover the instruction */
    const struct expression *saved;
};

struct code_file {
    struct samples *samples;
    uint32_t module;
    bool is_32_bit;
    struct binary binary;
    uint64_t entry; /* 0 if the tables cover it */
    /* Some bytes that tell the file from others, and their offset once it is loaded. */
    struct span mark;
    uint64_t mark_offset;

    Elf *elf;
    Dwarf_CFI *tables;
    struct dwarf_file debug; /* for .debug_frame */
    bool has_tried_debug;
    struct symbol_table extents;
    struct keyed_table rules;
    struct x86_frame_reader *reader; /* for code without tables */
    struct keyed_table frames;
};

/* Takes over the descriptor. Returns NULL unless the file is an ELF file. */
struct code_file *code_file_create(struct samples *samples, const char *path, int descriptor);
void code_file_destroy(struct code_file *file);

/* Gives what a mapping of the file adds to the offsets of its code. */
bool code_file_bias(const struct code_file *file, uint64_t address, uint64_t file_offset,
                    uint64_t *bias);

/* Returns the file's bytes from an offset to the end of their segment. */
struct span code_file_bytes(const struct code_file *file, uint64_t offset);

/* The rule lasts until the next call. Returns NULL without memory. */
const struct unwind_rule *code_file_rule(struct code_file *file, uint64_t offset);

/* Reads the frame of x86 code from its instructions. With `is_in_call`, the offset is a return
 * address. The result has no base if that fails. */
struct x86_frame code_file_frame(struct code_file *file, uint64_t offset, bool is_in_call);

/* Finds where the function that holds an offset begins. */
bool code_file_function(struct code_file *file, uint64_t offset, uint64_t *start);

#endif
