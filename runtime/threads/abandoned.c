#include "runtime/threads/abandoned.h"

#include "runtime/state/lock.h"
#include "runtime/state/this_process.h"

static struct abandoned_fibers *const abandoned = &this_process.abandoned;

void abandoned_add(uint64_t stack_id)
{
    lock_take(&abandoned->lock);
    buffer_put(&abandoned->ids, &stack_id, sizeof stack_id);
    lock_release(&abandoned->lock);
}

struct buffer abandoned_take(void)
{
    lock_take(&abandoned->lock);
    struct buffer ids = abandoned->ids;
    abandoned->ids = (struct buffer){0};
    lock_release(&abandoned->lock);
    return ids;
}
