/* The table of hook calls that are fused, by their return addresses.
 *
 * Where hook calls of untimed functions follow each other with no branch, call or possible fault in
 * between, they form a series. Only the last call of a series stays in the code, and it does the
 * work of all. The others are in the table too, because a thread may meet them while they are being
 * removed. A frame's last_site then tells how far the thread has come.
 *
 * The writer changes the table, and hooks read it anywhere. Nothing in it is ever freed. */
#ifndef RUNTIME_STATE_FUSED_SITES_H
#define RUNTIME_STATE_FUSED_SITES_H

#include "core/format/encoder/fused_calls.h"
#include "runtime/platform/cpu.h"

/* The sites of a series lie in one array, and its struct fused_effect follows the last. */
struct fused_site {
    uint64_t shaped_hook; /* where a redirected call goes on, with the address of this struct */
    uint64_t site;
    struct fused_site *_Atomic next; /* in its bucket; an earlier item hides a later one */
    uint64_t function;
    /* 0 if the hook in assembly may do the whole series here, and otherwise BEAT_BARRED. */
    _Atomic uint32_t bar;
    uint8_t index, count; /* of this site, and of all in its series */
    bool is_exit;
    bool begins_function; /* it is the first hook call in its machine frame */
};

/* What the series does to a thread, laid out for fast_hooks.S. */
struct fused_effect {
    uint64_t slot; /* lacks the depth; 0 if the series only has exits */
    uint64_t step; /* what committing the slot adds to the state word */
    /* New frames must not overwrite open ones, so leading exits may take effect first. These are
     * what they add to the state word or 0, and the low half of the last one's site. */
    uint64_t early_step;
    uint32_t early_site;
    uint32_t begins_function;
    /* The function that the series is inlined in, as last found in C, or 0. It shows a top frame
     * that a jump has abandoned. A series that closes frames has those to go by. */
    _Atomic uint64_t parent;
    /* The functions of the frames that it closes, from the top down, and a 0. Then, for each frame
     * that it leaves open, the function and a word of hook_site and flags, and another 0. */
    uint64_t words[];
};

enum { FUSED_BUCKETS = 1 << 15, FUSED_BUCKET_CODE_BYTES = 4 };
extern struct fused_site *_Atomic fused_buckets[FUSED_BUCKETS] INTERNAL;

ALWAYS_INLINE struct fused_site *_Atomic *fused_bucket(uint64_t site)
{
    return &fused_buckets[site / FUSED_BUCKET_CODE_BYTES % FUSED_BUCKETS];
}

ALWAYS_INLINE struct fused_site *fused_sites_find(uint64_t site)
{
    struct fused_site *found = *fused_bucket(site);
    while (found && found->site != site)
        found = found->next;
    return found;
}

ALWAYS_INLINE bool fused_site_is_last(const struct fused_site *site)
{
    return site->index + 1 == site->count;
}

ALWAYS_INLINE struct fused_effect *fused_effect_of(struct fused_site *last)
{
    return (struct fused_effect *)(last + 1);
}

/* Whether a frame's last_site lies in a series, and is not its end. */
bool fused_sites_go_on_after(uint32_t last_site);

/* Whether these sites can be one series. Only `site`, `function` and the flags need be set. */
bool fused_sites_fit(const struct fused_site *sites, size_t count);

/* Makes a series of sites that fit, and adds its text. Returns its
 * first site, or NULL without memory or if the process has too many. */
struct fused_site *fused_sites_create(const struct fused_site *sites, size_t count);

/* The rest is for the writer. Once this has returned, all but the last call may be removed. */
void fused_sites_publish(struct fused_site *first);

/* For a module that is gone. */
void fused_sites_forget(uint64_t start, uint64_t end);

/* A fused_calls_finder. */
bool fused_sites_calls(void *unused, uint32_t id, struct fused_calls *calls);

#endif
