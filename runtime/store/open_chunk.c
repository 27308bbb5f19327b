#include "runtime/store/open_chunk.h"

void open_chunk_add_thread(struct open_chunk *chunk, struct thread *thread)
{
    if (thread->writer.is_in_chunk)
        return;
    thread->writer.is_in_chunk = true;
    thread->writer.next_in_chunk = chunk->threads;
    chunk->threads = thread;
}

void open_chunk_add_thread_record(struct open_chunk *chunk, const struct thread_record *record)
{
    record_write(&chunk->thread_records, CHUNK_THREADS, record);
}

bool open_chunk_is_empty(const struct open_chunk *chunk)
{
    return !encoder_spans(chunk->encoder).bytes && !chunk->delivered.out.bytes &&
           !chunk->thread_records.bytes;
}

void open_chunk_put_events(struct open_chunk *chunk, struct chunk_writer *chunks, bool has_spans)
{
    struct encoder *encoder = chunk->encoder;
    chunk_move_all(chunks, &chunk->delivered);
    if (has_spans && encoder_spans(encoder).bytes)
        chunk_write(chunks, CHUNK_SPANS, encoder_spans(encoder), 0, encoder_zstd(encoder));
    if (encoder_finish_chunk(encoder, hook_costs_of(live_area_header()), chunks) != ENCODER_OK)
        chunks->out.failed = true;
}

void open_chunk_give_slots_back(struct open_chunk *chunk)
{
    for (; chunk->threads; chunk->threads = chunk->threads->writer.next_in_chunk) {
        chunk->threads->writer.is_in_chunk = false;
        ring_buffer_mark_written(chunk->threads);
    }
}
