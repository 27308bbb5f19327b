/* The call that -mfentry puts at the start of a function. For C and for assembly. */
#ifndef RUNTIME_PLATFORM_X86_BARE_CALL_H
#define RUNTIME_PLATFORM_X86_BARE_CALL_H

/* A bare hook names its function by its own return address, less this. */
#define BARE_CALL_BYTES 5

/* A nested function of GNU C pushes r10 before the hook call. These two bytes after it pop r10. */
#define POP_R10 0x5a41

#endif
