/* The functions through which programs allocate, take locks, read and write, on Linux and on
 * Windows. Any thread may call these. */
#ifndef CORE_SIGNATURES_WATCHED_H
#define CORE_SIGNATURES_WATCHED_H

#include "core/format/values.h"

enum watched_kind {
    WATCHED_ALLOCATE,
    WATCHED_ALLOCATE_ARRAY, /* the size is the product of two arguments */
    WATCHED_ALLOCATE_INTO,  /* it stores the block's address through its first argument */
    WATCHED_REALLOCATE,
    WATCHED_FREE,
    WATCHED_NEW, /* it may throw, and may call one of the above */
    WATCHED_DELETE,
    WATCHED_MAP,
    WATCHED_REMAP,
    WATCHED_UNMAP,

    WATCHED_LOCK,
    WATCHED_TRY_LOCK,
    WATCHED_RETAKE, /* it waits for a condition, and has the lock again afterwards */
    WATCHED_UNLOCK,

    WATCHED_TRANSFER,      /* it returns the number of bytes */
    WATCHED_TRANSFER_INTO, /* it stores that number through the argument `amount` */
    WATCHED_FLUSH,
};

struct watched_function {
    const char *symbols; /* separated by spaces. One that ends in `*` is a prefix */
    enum watched_kind kind;
    uint8_t subject, amount; /* the arguments with the block, lock or file, and with the size */
    union {
        uint8_t success; /* what WATCHED_TRANSFER_INTO then returns */
        bool is_shared;  /* it takes a lock that other threads may have too */
    };
    const char *attempt; /* of a lock: the function that takes it only if it is free */
};

/* Returns NULL for any other symbol. */
const struct watched_function *watched_function_of(struct span symbol);

/* One of the RECORDS_ bits. */
unsigned watched_bit(const struct watched_function *function);

/* The RECORDS_ bits of a list such as `locks,io`, or 0 if it is not one. */
#define WATCH_CHOICES "any of allocations, locks and io, separated by commas"
unsigned watched_bits_of_list(struct span list);

/* Whether what happens in a function is put down to its caller. That is so for library
 * calls and the watched functions themselves, and for locks also for the C++ library's wrappers. */
bool is_watch_helper(struct span symbol, struct span name, bool is_library_call, bool for_locks);

#endif
