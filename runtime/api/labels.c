/* trace_label and trace_thread_name, with which the program says what a thread is doing. A thread's
 * labels are kept as one text of keys and values in turn, sorted by key, each ended by a NUL. */
#include <string.h>
#include <trace/trace.h>

#include "core/base/utf8.h"
#include "runtime/hooks/lifecycle/lifecycle.h"
#include "runtime/hooks/slow_path.h"
#include "runtime/state/texts.h"

#define MORE_VALUES "(more values)"

/* The set of labels that stands in for all others once the limit is reached. */
static const char more_labels[] = "(more labels)\0" MORE_VALUES;

enum { PART_LIMIT_BYTES = 255 };

struct label_call {
    struct hook_call call;
    const char *key, *value;
};

struct pairs {
    size_t bytes;
    bool is_cut, is_too_long;
    char text[TEXT_LIMIT_BYTES];
};

static void put_part(struct pairs *pairs, const char *text)
{
    size_t bytes = utf8_fitting_bytes(text, PART_LIMIT_BYTES);
    pairs->is_cut |= text[bytes] != 0;
    pairs->is_too_long |= pairs->bytes + bytes + 1 > sizeof pairs->text;
    if (pairs->is_too_long)
        return;
    memcpy(pairs->text + pairs->bytes, text, bytes);
    pairs->text[pairs->bytes + bytes] = '\0';
    pairs->bytes += bytes + 1;
}

static void put_pair(struct pairs *pairs, const char *key, const char *value)
{
    if (value && *value) {
        put_part(pairs, key);
        put_part(pairs, value);
    }
}

/* Fills `pairs` with the thread's labels, after giving one key a new value or removing it. */
static void combine(struct pairs *pairs, const char *key, const char *value)
{
    pairs->bytes = pairs->is_cut = pairs->is_too_long = 0;
    const struct text *old = texts_at(TEXT_LABELS, this_thread.labels);
    const char *at = old ? old->data : NULL;
    size_t key_bytes = utf8_fitting_bytes(key, PART_LIMIT_BYTES);
    bool is_placed = false;
    while (old && at < old->data + old->bytes) {
        const char *old_value = at + strlen(at) + 1;
        int order = strncmp(at, key, key_bytes);
        order = order ? order : at[key_bytes] != 0;
        if (order >= 0 && !is_placed)
            put_pair(pairs, key, value);
        is_placed |= order >= 0;
        if (order != 0 && strcmp(at, more_labels) != 0)
            put_pair(pairs, at, old_value);
        at = old_value + strlen(old_value) + 1;
    }
    if (!is_placed)
        put_pair(pairs, key, value);
}

static uint32_t add(const struct pairs *pairs, uint32_t limit)
{
    return pairs->is_too_long ? 0 : texts_add(0, (struct span){pairs->text, pairs->bytes}, limit);
}

/* Returns the id of the set. Past the limit, it replaces the key's value by a stand-in, and at last
 * the whole set. With signals blocked. */
static uint32_t add_or_stand_in(struct pairs *pairs, const char *key)
{
    if (pairs->is_cut)
        texts_note_loss(LOSS_LONG_LABEL,
                        "some labels are cut, since a key or a value may have 255 bytes");
    uint32_t id = add(pairs, TEXTS_LIMIT);
    if (id)
        return id;
    texts_note_loss(LOSS_MANY_LABELS,
                    "some labels show as " MORE_VALUES ", since there may be 100,000 "
                    "different sets of labels, each of 1,024 bytes");
    combine(pairs, key, MORE_VALUES);
    id = add(pairs, TEXTS_HARD_LIMIT - 1);
    return id ? id : texts_add(0, (struct span){more_labels, sizeof more_labels}, TEXTS_HARD_LIMIT);
}

static bool change_label(struct recording *recording, const struct hook_call *call)
{
    const struct label_call *label = (const struct label_call *)call;
    uint32_t before = ONCE(this_thread.labels);
    struct pairs pairs;
    pairs.bytes = pairs.is_too_long = 0;
    if (label->key)
        combine(&pairs, label->key, label->value);
    uint32_t id = pairs.is_too_long ? 0 : texts_find(0, (struct span){pairs.text, pairs.bytes});
    if (!id && label->key && (pairs.bytes || pairs.is_too_long)) {
        if (!recording_block(recording))
            return false;
        id = add_or_stand_in(&pairs, label->key);
    }
    /* The slot is stored last, so that a signal handler never builds on labels older than those in
     * the ring buffer. An earlier attempt may have been interrupted just before its slot, so the
     * slot is stored even if the labels seem unchanged. */
    if (!recording_mark(recording) ||
        !__atomic_compare_exchange_n(&this_thread.labels, &before, id, false, __ATOMIC_SEQ_CST,
                                     __ATOMIC_RELAXED))
        return false;
    atomic_store_explicit(&this_thread.record->live->labels, id, memory_order_relaxed);
    return recording_put(recording, slot_untimed(SLOT_LABELS, id), 0) &&
           ONCE(this_thread.labels) == id;
}

HOOK void trace_label(const char *key, const char *value)
{
    if (!key || *key)
        slow_path_run(change_label, &(struct label_call){{.is_api = true}, key, value}.call);
}

void trace_thread_name(const char *name)
{
    if (!lifecycle_prepare_thread(0))
        return;
    char given[LIVE_GIVEN_NAME_BYTES] = {0};
    memcpy(given, name ? name : "", name ? utf8_fitting_bytes(name, sizeof given) : 0);
    thread_give_name(this_thread.record, given);
}
