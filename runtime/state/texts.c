#include "runtime/state/texts.h"

#include <string.h>

#include "runtime/state/heap.h"
#include "runtime/state/live_area.h"
#include "runtime/state/lock.h"
#include "runtime/state/messages.h"
#include "runtime/state/this_process.h"

enum { INDEX_ORDER = 18 };

/* The table has its full size from the start, so nothing moves under a reader that has no lock.
 * Only the pages in use take memory. */
struct text_table {
    _Atomic uint32_t count;
    _Atomic uint32_t index[1 << INDEX_ORDER];
    const struct text *texts[TEXTS_HARD_LIMIT + 1];
};

/* A forked child keeps the texts, and texts_publish puts them into the child's live file. */
static struct {
    struct text_table *_Atomic tables[TEXT_KINDS];
    const char *_Atomic loss_notes[TEXT_LOSSES];
} inherited;

static enum text_kind kind_of(uint32_t function_flags)
{
    if (function_flags == TEXT_OF_FUSED_CALLS)
        return TEXT_FUSED;
    return function_flags ? TEXT_ZONE : TEXT_LABELS;
}

static _Atomic uint32_t *place_of(struct text_table *table, uint32_t function_flags,
                                  struct span text)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < text.bytes; i++)
        hash = hash * 33 + ((const uint8_t *)text.data)[i];
    for (uint64_t i = hash * 0x9e3779b97f4a7c15u >> (64 - INDEX_ORDER);; i++) {
        _Atomic uint32_t *place = &table->index[i % (1 << INDEX_ORDER)];
        const struct text *known = table->texts[*place];
        if (!known || (known->function_flags == function_flags &&
                       span_equal((struct span){known->data, known->bytes}, text)))
            return place;
    }
}

uint32_t texts_find(uint32_t function_flags, struct span text)
{
    struct text_table *table = inherited.tables[kind_of(function_flags)];
    uint32_t id = table ? *place_of(table, function_flags, text) : 0;
    /* The search may have ended at a free place, which another thread has filled since. */
    const struct text *found = id ? table->texts[id] : NULL;
    return found && found->function_flags == function_flags &&
                   span_equal((struct span){found->data, found->bytes}, text)
               ? id
               : 0;
}

static void publish(const struct text *text, uint32_t id)
{
    struct live_memory memory = live_allocate(sizeof(struct live_text) + text->bytes);
    if (!memory.offset)
        return;
    struct live_text *live = memory.at;
    *live =
        (struct live_text){live_area_header()->first_text, id, text->function_flags, text->bytes};
    memcpy(live->text, text->data, text->bytes);
    live_area_header()->first_text = memory.offset;
}

static uint32_t add(struct text_table *table, uint32_t function_flags, struct span text,
                    uint32_t limit)
{
    _Atomic uint32_t *place = place_of(table, function_flags, text);
    struct text *copy =
        *place || table->count >= limit ? NULL : heap_allocate(sizeof *copy + text.bytes);
    if (!copy)
        return *place;
    *copy = (struct text){function_flags, (uint32_t)text.bytes};
    memcpy(copy->data, text.data, text.bytes);
    uint32_t id = table->count + 1;
    table->texts[id] = copy;
    if (this_process.has_published_texts)
        publish(copy, id);
    table->count = id;
    *place = id;
    return id;
}

uint32_t texts_add(uint32_t function_flags, struct span text, uint32_t limit)
{
    bool needs_lock = !os_is_hidden_thread();
    if (needs_lock)
        lock_take(&this_process.texts_lock);
    struct text_table *_Atomic *table = &inherited.tables[kind_of(function_flags)];
    if (!*table)
        *table = heap_allocate(sizeof **table);
    uint32_t id = *table ? add(*table, function_flags, text, limit) : 0;
    if (needs_lock)
        lock_release(&this_process.texts_lock);
    return id;
}

void texts_call_writer(struct request request)
{
    lock_take(&this_process.texts_lock);
    live_area_lock();
    mailbox_call(request);
    live_area_unlock();
    lock_release(&this_process.texts_lock);
}

void texts_note_loss(enum text_loss loss, const char *note)
{
    if (!atomic_exchange(&inherited.loss_notes[loss], note))
        message_post(TO_TRACE, "%s", note);
}

uint32_t texts_count(enum text_kind kind)
{
    const struct text_table *table = inherited.tables[kind];
    return table ? table->count : 0;
}

const struct text *texts_at(enum text_kind kind, uint64_t id)
{
    return id && id <= texts_count(kind) ? inherited.tables[kind]->texts[id] : NULL;
}

void texts_publish(void)
{
    lock_take(&this_process.texts_lock);
    for (enum text_kind kind = 0; kind < TEXT_KINDS; kind++)
        for (uint32_t id = 1; id <= texts_count(kind); id++)
            publish(texts_at(kind, id), id);
    this_process.has_published_texts = true;
    lock_release(&this_process.texts_lock);
    for (enum text_loss loss = 0; loss < TEXT_LOSSES; loss++)
        if (inherited.loss_notes[loss])
            message_post(TO_TRACE, "%s", inherited.loss_notes[loss]);
}
