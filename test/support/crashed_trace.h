/* A built trace with the live file that its process would have left. */
#ifndef TEST_SUPPORT_CRASHED_TRACE_H
#define TEST_SUPPORT_CRASHED_TRACE_H

#include "core/format/live.h"
#include "test/support/reader_support.h"

enum { MAIN = 1, WORK, RING_ORDER = 4, RING_SLOTS = 1 << RING_ORDER, THREADS = 2 };
enum { JOURNAL_BYTES = 2048 };

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): laid out as a file, header first. */
struct live_image {
    struct live_header header;
    struct live_thread threads[THREADS];
    _Alignas(64) uint64_t rings[THREADS][RING_SLOTS];
    _Alignas(64) struct live_frame frames[3]; /* which no thread has, unless a test says so */
    _Alignas(struct live_module) uint8_t modules[2][sizeof(struct live_module) + 32];
    _Alignas(struct live_text) uint8_t texts[3][sizeof(struct live_text) + 32];
    uint8_t journal[JOURNAL_BYTES];
};

struct crash {
    struct live_image live;
    struct trace_builder *builder;
    struct scratch scratch;
    const char *trace_path;
};

/* A builder that knows the functions MAIN and WORK. */
struct trace_builder *crash_start(struct crash *crash);

/* Takes what the builder has not written as the state of a process that dies now. */
void crash_snapshot(struct crash *crash);

/* The trace has main and 6 calls of work. The rings have 3 more, of which the last is open from
 * 800 ns and lies past the ring's wrap, and all of the second thread. The last event is at
 * 1,500 ns. */
void crash_run(struct crash *crash);

/* Starts and runs. */
void crash_init(struct crash *crash);

/* These are for after a snapshot. */
void crash_put_module(struct crash *crash, size_t index, const struct live_module *module,
                      const char *path);
void crash_put_text(struct crash *crash, size_t index, uint32_t id, uint32_t flags,
                    struct span text);
void crash_put_journal(struct crash *crash, enum live_mode mode, uint64_t tail, struct span chunks);

void crash_save(struct crash *crash, size_t live_bytes);
void crash_deinit(struct crash *crash);

/* Saves, loads and ends the crash. */
struct profile *crash_load(struct crash *crash);

#endif
