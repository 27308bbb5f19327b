/* A busy thread changes its top frames faster than they can be read, so a copy may join a function
 * to the callee of an earlier one. Trying again until the stack holds still would favour long
 * calls. The first copy is therefore used, up to the first frame that cannot be shown to belong to
 * its parent. */
#include "tools/ctl/measure/stack_copy.h"

/* One look could miss a frame that changes and changes back. A frame whose return address speaks
 * against its parent, as a callback's does, has to hold still for longer. */
enum { STEADY_LOOKS = 6, FIRM_LOOKS = 32 };

static uint64_t read_word(const uint64_t *word)
{
    return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}

static uint32_t read_half(const uint32_t *half)
{
    return __atomic_load_n(half, __ATOMIC_ACQUIRE);
}

static const struct live_frame *find_frames(struct live_file *live,
                                            const struct live_thread *thread, uint32_t depth)
{
    uint64_t block = thread->frames, bytes = (depth + UINT64_C(1)) * sizeof(struct live_frame);
    if (depth > LIMIT_STACK_FRAMES || bytes > live_block_items(block))
        return NULL;
    const struct live_frame *sentinel = live_file_at(live, live_block_offset(block), bytes);
    return sentinel ? sentinel + 1 : NULL;
}

/* Returns false if the frame was replaced while it was being copied. */
static bool copy_frame(const struct live_frame *frame, struct copied_frame *copied)
{
    copied->hook_site = read_half(&frame->hook_site);
    copied->call_site = read_word(&frame->call_site);
    copied->function = read_word(&frame->function);
    copied->is_inlined =
        (__atomic_load_n(&frame->flags, __ATOMIC_ACQUIRE) & (FRAME_INLINED | FRAME_ZONE)) != 0;
    return read_word(&frame->call_site) == copied->call_site &&
           read_word(&frame->function) == copied->function &&
           read_half(&frame->hook_site) == copied->hook_site;
}

/* Returns how many of the copied frames are still on the stack. A frame that reads the same before
 * and after the thread's state was read was on the stack at that moment. */
static size_t count_unchanged(const struct stack_copy *copy, const struct live_frame *frames,
                              size_t depth)
{
    size_t count = 0;
    while (count < copy->firm_count && count < depth &&
           read_word(&frames[count].function) == stack_copy_frames(copy)[count].function)
        count++;
    return count;
}

bool stack_copy_take(struct stack_copy *copy, struct live_file *live,
                     const struct live_thread *thread)
{
    copy->frames.bytes = copy->steady_count = copy->firm_count = 0;
    copy->state = thread->state;
    size_t depth = live_depth(copy->state), count = 0;
    const struct live_frame *frames = find_frames(live, thread, (uint32_t)depth);
    struct copied_frame *copied =
        frames ? buffer_reserve(&copy->frames, (depth + 1) * sizeof *copied) : NULL;
    if (!copied)
        return false;
    while (count < depth && copy_frame(&frames[count], &copied[count]))
        count++;
    copy->frames.bytes = count * sizeof *copied;

    copy->firm_count = count;
    for (int look = 1; look <= FIRM_LOOKS; look++) {
        copy->firm_count = count_unchanged(copy, frames, live_depth(thread->state));
        if (look == STEADY_LOOKS)
            copy->steady_count = copy->firm_count;
    }
    return true;
}

/* A hook stores the function, then the return address, then its own site. So a frame that was
 * caught half written has a site outside its function. */
static bool is_called_by(const struct copied_frame *frame, const struct copied_frame *parent,
                         struct names *names)
{
    uint64_t site = frame->function + (uint32_t)(frame->hook_site - frame->function);
    return names_function(names, frame->call_site) == names_function(names, parent->function) &&
           names_function(names, site) == names_function(names, frame->function);
}

/* A frame that did not hold still is accepted if its return address lies in its parent's code. An
 * inlined frame has no return address of its own, so it must have held still for a few looks. */
size_t stack_copy_sound_count(const struct stack_copy *copy, struct names *names)
{
    const struct copied_frame *frames = stack_copy_frames(copy);
    size_t count = copy->frames.bytes / sizeof *frames, sound = copy->firm_count;
    if (sound == 0 && count)
        sound = 1;
    if (sound == count)
        return sound;
    size_t parent = sound - 1;
    while (parent && frames[parent].is_inlined)
        parent--;
    for (; sound < count; sound++) {
        if (frames[sound].is_inlined ? sound >= copy->steady_count
                                     : !is_called_by(&frames[sound], &frames[parent], names))
            break;
        parent = frames[sound].is_inlined ? parent : sound;
    }
    return sound;
}
