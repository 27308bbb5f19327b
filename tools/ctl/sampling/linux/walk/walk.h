/* The state of a walk along one stack, and its view of that stack's memory. One thread at a time.
 */
#ifndef TOOLS_CTL_SAMPLING_LINUX_WALK_WALK_H
#define TOOLS_CTL_SAMPLING_LINUX_WALK_WALK_H

#include "tools/ctl/sampling/linux/walk/machine.h"
#include "tools/ctl/sampling/linux/walk/process_space.h"

/* All zero is ready for walk_begin, which may be called again and again. */
struct walk {
    struct process_space *space;
    struct registers registers; /* of the frame in hand */
    bool is_interrupted;        /* its pc is that of an instruction, and no return address */
    bool lacks_register;        /* a step has failed for want of one */
    struct buffer frames;       /* ids in the samples, innermost first */

    /* The stack from its top, as it was at the moment of the sample. */
    struct span copy;
    uint64_t copy_start;
    /* What lies past the copy is read from the process, which may have run on. */
    struct buffer late;
    uint64_t late_start;
    bool is_late;
    uint64_t witness; /* where the copy has the latest return address, or 0 */
};

/* `copy` begins at the stack pointer, and must last until the walk ends. */
void walk_begin(struct walk *walk, struct process_space *space, const struct registers *registers,
                struct span copy);
void walk_deinit(struct walk *walk);

/* Reads from the stack. It fails past the copy if the copy's outermost call has returned since. */
bool walk_read(struct walk *walk, uint64_t address, void *out, size_t bytes);
bool walk_read_word(struct walk *walk, uint64_t address, uint64_t *word);

/* Returns false if the address is in no known code. */
bool walk_read_code(const struct walk *walk, uint64_t address, struct code_nearby *code);

/* Whether the address follows a call, as machine_follows_call tells, or ends a signal handler. */
bool walk_is_return_address(const struct walk *walk, uint64_t address, uint64_t *target);

static inline void walk_add_frame(struct walk *walk, uint32_t frame)
{
    buffer_put(&walk->frames, &frame, sizeof frame);
}

static inline uint64_t walk_sp(const struct walk *walk)
{
    return walk->registers.values[walk->registers.machine->sp];
}

#endif
