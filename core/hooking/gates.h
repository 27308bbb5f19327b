/* Chooses which steps of a part move. Control reaches moved steps through a gate wherever it cannot
 * be led straight to their copies. A gate takes five bytes, and most instructions are shorter, so
 * their neighbours have to move too. */
#ifndef CORE_HOOKING_GATES_H
#define CORE_HOOKING_GATES_H

#include "core/hooking/steps.h"

enum { JUMP = 0xe9, LONG_JUMP_BYTES = 5, SHORT_JUMP_BYTES = 2, SHORT_REACH_BYTES = 128 };

/* Sets STEP_MOVED, island and gate_bytes, which includes the jump's prefixes. It takes back the
 * hooks of library calls that find no room, and fails only for those of the function itself. */
enum refusal gates_place(struct steps *steps, bool may_borrow);

/* Before gates_place: moves the steps near an offset, so that their bytes become spare. */
void gates_make_room_near(struct steps *steps, uint32_t offset);

/* After gates_place: lets other parts borrow the bytes that are spare. */
void gates_donate(struct steps *steps);

#endif
