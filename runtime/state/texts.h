/* The names of zones and the sets of labels that the program has given, each kept once under an id.
 * Reading is safe anywhere. */
#ifndef RUNTIME_STATE_TEXTS_H
#define RUNTIME_STATE_TEXTS_H

#include "core/base/buffer.h"

enum text_kind { TEXT_ZONE, TEXT_LABELS, TEXT_KINDS };

/* Of each kind. The ids above the first limit are for the texts that say so. */
enum { TEXTS_LIMIT = 100000, TEXTS_HARD_LIMIT = TEXTS_LIMIT + 10000, TEXT_LIMIT_BYTES = 1024 };

struct text {
    uint32_t function_flags; /* as in the format, and 0 for labels */
    uint32_t bytes;
    char data[];
};

/* 0 if it is not there. */
uint32_t texts_find(uint32_t function_flags, struct span text);

/* For the program's threads, with signals blocked. 0 if its kind has `limit` texts, or without
 * memory. */
uint32_t texts_add(uint32_t function_flags, struct span text, uint32_t limit);

/* With signals blocked. Says once that texts were cut or replaced, and again in the trace of each
 * forked child, which inherits them. `note` must last. */
enum text_loss { LOSS_LONG_LABEL, LOSS_MANY_LABELS, LOSS_LONG_ZONE, LOSS_MANY_ZONES, TEXT_LOSSES };
void texts_note_loss(enum text_loss loss, const char *note);

uint32_t texts_count(enum text_kind kind);

/* NULL for an id that there is not. */
const struct text *texts_at(enum text_kind kind, uint64_t id);

void texts_publish(void);

#endif
