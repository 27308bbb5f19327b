/* Has a thread of the process call one function, and then go on as if it had not. The thread runs a
 * few instructions of ours, which put all its state back by themselves if this tool has ended. One
 * thread at a time. */
#ifndef TOOLS_CTL_ATTACH_LINUX_X86_ERRAND_H
#define TOOLS_CTL_ATTACH_LINUX_X86_ERRAND_H

#include "tools/ctl/attach/linux/x86/safe_point.h"

struct errand {
    uint64_t function;
    struct span text; /* is copied to the process, and is the first argument unless it is empty */
    uint64_t arguments[2];
    /* If the function returns 0, this one is called too, and gives the text for `complaint`. */
    uint64_t explainer;

    uint64_t result;
    char complaint[512];
};

/* Set `remote` and `library`, and leave the rest zero. */
struct borrower {
    struct remote *remote;
    struct c_library library;
    struct held_thread thread;
    bool is_holding;
};

/* False if the function could not be called. borrower_let_go must follow the last errand. */
bool errand_run(struct borrower *borrower, struct errand *errand);
void borrower_let_go(struct borrower *borrower);

#endif
