/* How `trace-ctl attach` and `detach` talk to the runtime on Linux. The runtime exports a function
 * and a block of memory, which trace-ctl reads and writes through /proc/PID/mem. Addresses are
 * those of the traced process. */
#ifndef CORE_FORMAT_ATTACH_BLOCK_H
#define CORE_FORMAT_ATTACH_BLOCK_H

/* The function takes the arguments of attachment_begin, and returns its result as a whole word.
 * Without settings, it releases the runtime. The array is room for them. */
#define ATTACH_FUNCTION_NAME "trace_attach"
#define ATTACH_SETTINGS_NAME "trace_attach_settings"
#define ATTACH_BLOCK_NAME "trace_attach_block"

/* trace-ctl loads the runtime by a path that has this before its last part, and which therefore
 * tells the runtime not to start by itself. */
#define ATTACH_PATH_MARK "/./././"

/* The two sides must be of the same build in all that this file and core/hooking/ lay out. So must
 * runtime/link/libtrace.so.1-gdb.py, which looks for the number. */
#define ATTACH_VERSION TRACE_VERSION " 3"

/* How far below the program's stack pointer finish_transfer is entered. */
#define ATTACH_TRANSFER_FRAME_BYTES 1240

/* Its other two entries lie so far behind its start. */
#define ATTACH_AWAIT_SOCKET_AT 32
#define ATTACH_FINISH_WAIT_AT 96

#ifndef __ASSEMBLER__
#include <stdatomic.h>
#include <stdint.h>

enum { ATTACH_TEXT_BYTES = 4096 };

/* What the writer can be asked. */
enum attach_order {
    ORDER_PLAN = 1,      /* to plan the hooks, and list their modules */
    ORDER_MAKE_ROOM,     /* for `argument` bytes, whose address is the result */
    ORDER_RECORD_STACKS, /* that room has `argument` bytes of attach_stack */
    ORDER_END,           /* to make the trace whole, and hook no more modules */
    ORDER_RELEASE,       /* it answers by ending, after which the block is as it was at first */
};

/* A module whose hooks have been planned, as core/hooking/plan.h describes. */
struct attach_module {
    uint64_t next;
    uint64_t code, code_bytes;
    uint64_t trampolines, trampolines_bytes;
    uint64_t patches, patches_bytes;
    uint64_t origins, origins_bytes;
    uint64_t hooked_functions;
    uint64_t parts, parts_bytes;
    uint64_t lacks_hooks; /* a debugger has taken some out */
};

/* A thread's machine frames, innermost first. */
struct attach_stack {
    uint64_t os_id; /* as the process sees it */
    uint64_t frame_count;
    struct attach_frame {
        uint64_t pc, sp;
        uint64_t is_interrupted; /* so that pc is no return address */
    } frames[];
};

/* What trace-ctl is writing now. If it is killed at that, the writer does the rest. */
struct attach_tear {
    _Atomic uint32_t change;       /* an enum attach_change */
    _Atomic uint32_t is_abandoned; /* a thread sets this in await_mending */
    uint64_t code;                 /* as in the attach_module */
};

enum attach_change { CHANGE_NONE, CHANGE_TO_HOOKED, CHANGE_TO_ORIGINAL };

struct attach_block {
    char version[32];

    /* The runtime sets these. */
    uint64_t run_id;        /* 0 unless an attach has begun and has not been wholly undone */
    uint64_t is_planted;    /* the program does not use the runtime, which a detach can release */
    uint64_t adds_to_trace; /* the hooks add to a trace that the program was recording */
    uint64_t module_list;   /* where the address of the first attach_module is */
    uint64_t phase_address, withdrawn_phase; /* of 4 bytes */
    int64_t locals_offset;                   /* from a thread's thread pointer */
    uint64_t locals_bytes;
    int64_t admitted_offset;   /* of the flag that says that the runtime has unblocked SIGBUS */
    uint64_t finish_transfer;  /* see runtime/attach/linux/x86/finish_transfer.S */
    uint64_t wait_in_original; /* see runtime/hooks/x86/diversions.h */
    uint64_t await_mending;    /* see runtime/attach/linux/x86/await_mending.S */

    /* trace-ctl sets these, and raises `asked` last. A forked child inherits an order, so each
     * names the process that it is for, by the id that the process sees. */
    struct attach_tear tear;
    uint64_t is_hooked;
    uint64_t pid, order, argument;
    _Atomic uint64_t asked;

    /* The writer raises `answered` last. */
    uint64_t result;
    _Atomic uint64_t answered;

    /* trace-ctl names a copy here if the process cannot reach its own program, as in a chroot. */
    char program_copy[ATTACH_TEXT_BYTES];
    char trace_path[ATTACH_TEXT_BYTES];
    char messages[ATTACH_TEXT_BYTES];    /* those since the last answer */
    char destination[ATTACH_TEXT_BYTES]; /* trace-ctl's note of where the trace is taken at the end
                                          */
};

#endif
#endif
