/* Texts are the names of zones and the sets of labels that the program has given, and the events
 * of fused calls. Each is kept once, under an id that slots refer to. Reading is safe anywhere. */
#ifndef RUNTIME_STATE_TEXTS_H
#define RUNTIME_STATE_TEXTS_H

#include "core/base/buffer.h"
#include "runtime/state/mailbox.h"

enum text_kind { TEXT_ZONE, TEXT_LABELS, TEXT_FUSED, TEXT_KINDS };

/* How many texts there may be of each kind. The ids between the two limits are kept for stand-ins
 * such as "(more zones)". */
enum { TEXTS_LIMIT = 100000, TEXTS_HARD_LIMIT = TEXTS_LIMIT + 10000, TEXT_LIMIT_BYTES = 1024 };

struct text {
    uint32_t function_flags; /* as in a live_text */
    uint32_t bytes;
    char data[];
};

/* Returns the text's id, or 0 if it has none. */
uint32_t texts_find(uint32_t function_flags, struct span text);

/* Returns the text's id, and adds the text if it is new. Returns 0 if its kind already has `limit`
 * texts, or without memory. With signals blocked. */
uint32_t texts_add(uint32_t function_flags, struct span text, uint32_t limit);

/* A mailbox_call whose request may add texts. The writer must not wait for the locks that this
 * needs, so the caller holds them for it. */
void texts_call_writer(struct request request);

/* Notes in the trace that texts were cut or replaced, once for each kind of loss. A forked child
 * inherits the texts, so its trace gets the note too, and `note` must stay valid for that. With
 * signals blocked. */
enum text_loss { LOSS_LONG_LABEL, LOSS_MANY_LABELS, LOSS_LONG_ZONE, LOSS_MANY_ZONES, TEXT_LOSSES };
void texts_note_loss(enum text_loss loss, const char *note);

uint32_t texts_count(enum text_kind kind);

/* NULL if no text has this id. */
const struct text *texts_at(enum text_kind kind, uint64_t id);

/* Puts all texts so far into a new live file, and later ones as they are added. With signals
 * blocked. */
void texts_publish(void);

#endif
