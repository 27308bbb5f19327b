/* What store.c shares with the files of its modes. For those alone. */
#ifndef RUNTIME_STORE_STORE_MODES_H
#define RUNTIME_STORE_STORE_MODES_H

#include "runtime/store/store.h"

/* These give up on an error of os.h, and without memory. */
void store_check(int error);
void store_check_memory(bool has_memory);

void store_set_mode(enum live_mode mode);

/* Writes `store.appended` to the file. */
void store_write_out(void);

/* The encoder's open chunk and the threads' records. The second puts new descriptions first. */
void store_put_open_events(struct chunk_writer *writer);
void store_put_all_news(struct chunk_writer *writer);

void store_begin_summary(void);
void store_flush_summary(void);
void store_finish_summary(uint64_t end_ticks);

void store_begin_flight_recorder(void);
void store_flush_flight_recorder(void);
void store_finish_flight_recorder(void);

#endif
