/* What store.c shares with store_summary.c and store_flight_recorder.c, which carry out those two
 * modes. No other file includes this header. */
#ifndef RUNTIME_STORE_STORE_MODES_H
#define RUNTIME_STORE_STORE_MODES_H

#include "runtime/store/store.h"

/* Gives up unless `has_memory`. */
void store_check_memory(struct store *store, bool has_memory);

void store_set_mode(struct store *store, enum live_mode mode);

/* Writes the chunks in store->appended to the file. */
void store_write_out(struct store *store);

/* Both append the open chunk's events and thread records. The second puts new metadata first. */
void store_put_events(struct store *store, struct open_chunk *chunk, struct chunk_writer *chunks);
void store_put_metadata_and_events(struct store *store, struct open_chunk *chunk,
                                   struct chunk_writer *chunks);

void store_begin_summary(struct store *store, struct open_chunk *chunk);
void store_flush_summary(struct store *store, struct open_chunk *chunk);
void store_finish_summary(struct store *store, struct open_chunk *chunk);

void store_begin_flight_recorder(struct store *store);
void store_flush_flight_recorder(struct store *store, struct open_chunk *chunk);
void store_finish_flight_recorder(struct store *store, struct open_chunk *chunk);

#endif
