/* Builds traces with exact times for tests, through the real encoder, records and chunks. A mistake
 * in its use, or a lack of memory, aborts the test.
 *
 *     struct trace_builder *b = builder_create();
 *     uint32_t run = builder_function(b, "run");
 *     builder_enter(b, run);
 *     builder_spend(b, 100);
 *     builder_exit(b);
 *     builder_end(b);
 *     struct profile *profile = profile_load(&(const char *){builder_save(b)}, 1, NULL, &error);
 *     builder_destroy(b);
 *
 * By default a tick is a nanosecond, hooks cost nothing, module 1 is /bin/app, and events belong to
 * thread 1, named "main". Thread n has the OS id 1000 + n. Each thread has a clock of its own,
 * which starts at BUILDER_START_TICKS and moves only by spend, stall and wait. */
#ifndef TEST_SUPPORT_TRACE_BUILDER_H
#define TEST_SUPPORT_TRACE_BUILDER_H

#include "core/format/encoder/encoder.h"
#include "core/format/records.h"
#include "core/format/values.h"

#define BUILDER_START_TICKS 1000000u
#define BUILDER_START_WALL_NS 1700000000000000000u

/* The address that a function has in the slots of a ring buffer. */
#define BUILDER_ADDRESS(function) (0x100000u + 16 * (uint64_t)(function))

struct builder_thread {
    struct thread_record record; /* may be changed until builder_end */
    struct encoder_stream stream;
    uint64_t *ring;
    uint32_t cursor;
    uint32_t depth; /* of its stack */
    uint64_t ticks, epoch;
};

struct trace_builder {
    /* These may be changed until the first chunk is written. */
    struct process_record process;
    uint64_t ticks_per_us, start_wall_ns;

    uint32_t ring_slots;     /* a power of two, 1024 unless changed before the first event */
    struct hook_costs costs; /* of the chunks written from now on */
    bool omits_spans;        /* as if damage had taken them */
    struct chunk_writer writer;

    struct encoder *encoder;
    struct builder_thread **threads;
    struct builder_thread *current;
    uint32_t thread_count, module_count, function_count, labels_count;
    struct buffer modules, functions, labels;
    char path[256];
};

struct trace_builder *builder_create(void);

/* Also removes the file of builder_save. */
void builder_destroy(struct trace_builder *builder);

/* These return the new id. A function is in module 1 at 16 times its id, unless given a record;
 * the record's id is the next one if left 0. */
uint32_t builder_module(struct trace_builder *builder, const char *path, const char *build_id);
uint32_t builder_function(struct trace_builder *builder, const char *symbol);
uint32_t builder_function_record(struct trace_builder *builder, struct function_record record);

uint32_t builder_zone(struct trace_builder *builder, const char *name);

/* Defines a set of labels and returns its id. `pairs` has keys and values in turn, sorted by key,
 * and then NULL. */
uint32_t builder_labels(struct trace_builder *builder, const char *const *pairs);

/* Makes a thread the current one, and creates it and any before it on first use. */
struct builder_thread *builder_thread(struct trace_builder *builder, uint32_t id);

void builder_enter(struct trace_builder *builder, uint32_t function);
void builder_exit(struct trace_builder *builder);
void builder_enter_untimed(struct trace_builder *builder, uint32_t function);
void builder_exit_untimed(struct trace_builder *builder);

/* Adds one whole call that takes so many ticks. */
void builder_call(struct trace_builder *builder, uint32_t function, uint64_t ticks);

/* These move the current thread's clock: by time that the program works, that the tracer takes from
 * it, and that it waits. */
void builder_spend(struct trace_builder *builder, uint64_t ticks);
void builder_stall(struct trace_builder *builder, uint64_t ticks);
void builder_wait(struct trace_builder *builder, uint64_t ticks);

/* Adds a wait that has a kind. From then on, the ticks of the thread's waits must be multiples
 * of 4. */
void builder_wait_as(struct trace_builder *builder, uint64_t ticks, enum wait_kind kind);

/* Records the current time without an entry or an exit. */
void builder_mark(struct trace_builder *builder);

/* Records that a fence costs so many ticks before each later entry and exit. The clock does not
 * move. */
void builder_fence(struct trace_builder *builder, uint64_t ticks);

/* Switches to another stack, as a fiber does. The stack starts empty, and builder_resume adds the
 * frames that are already open on it. */
void builder_switch(struct trace_builder *builder, uint64_t stack_id);
void builder_resume(struct trace_builder *builder, uint32_t function, bool untimed);

/* Marks the time, then gives the thread these labels, or none for 0. */
void builder_use_labels(struct trace_builder *builder, uint32_t labels);

/* Marks the time, and then empties the stack, as a thread does when it stops recording. Call
 * builder_switch to record again. */
void builder_suspend(struct trace_builder *builder);

/* Records that so many entries and exits were dropped. */
void builder_gap(struct trace_builder *builder, uint64_t events);

/* Adds a value event. `function` may be 0. */
void builder_values(struct trace_builder *builder, enum value_event_kind kind, uint32_t function,
                    const uint64_t *words, uint32_t count);

/* Writes a chunk of one record, after all pending records. */
void builder_record(struct trace_builder *builder, enum chunk_kind kind, const void *record);

/* Writes all records and events so far, which ends a chunk. */
void builder_flush(struct trace_builder *builder);

/* Writes a run without events for a thread that has been flushed, as a checkpoint does. */
void builder_empty_run(struct trace_builder *builder, uint32_t thread);

/* Takes the chunks from `offset` on out of the trace again. The caller frees them. */
struct buffer builder_cut(struct trace_builder *builder, size_t offset);

/* Appends a checkpoint of these chunks. */
void builder_checkpoint(struct trace_builder *builder, uint64_t generation,
                        uint64_t journal_position, struct span chunks);

void builder_note(struct trace_builder *builder, const char *text);

/* Flushes, and ends the trace as `exit` does, at the latest of the threads' clocks. */
void builder_end(struct trace_builder *builder);

/* Saves the chunks written so far in a temporary file, and returns its path. Each call overwrites
 * the same file. */
const char *builder_save(struct trace_builder *builder);

/* Creates or replaces a file. */
void builder_write_file(const char *path, struct span contents);

#endif
