/* Lets the code that reads machine code and unwind tables work on any process. */
#ifndef CORE_BASE_ADDRESS_SPACE_H
#define CORE_BASE_ADDRESS_SPACE_H

#include "core/base/buffer.h"

enum { ADDRESS_SPACE_AHEAD_BYTES = 1024 };

struct address_space {
    /* Returns the bytes from an address on: at least ADDRESS_SPACE_AHEAD_BYTES, if that many can be
     * read. They stay valid during later calls. */
    struct span (*at)(void *context, uint64_t address);
    void *context;
};

static inline struct span address_space_at(struct address_space space, uint64_t address)
{
    return space.at(space.context, address);
}

#endif
