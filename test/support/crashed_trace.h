/* Builds a trace together with the live file that a killed process would have left beside it. The
 * tests of recovery change that live file in memory, save both, and load them. */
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

/* Initialises the crash and returns its builder, which knows the functions MAIN and WORK. */
struct trace_builder *crash_start(struct crash *crash);

/* Fills in the live file as if the process died now. The events that the builder has not yet
 * written go into its ring buffers. */
void crash_snapshot(struct crash *crash);

/* Adds the usual events, and calls crash_snapshot. The trace gets main and 6 calls of work. The
 * first thread's ring buffer gets 3 more calls, of which the last is still open: it starts at 800
 * ns, after the buffer has wrapped around. The second thread has one call, only in its ring buffer,
 * and that ends with the last event, at 1,500 ns. */
void crash_run(struct crash *crash);

/* Calls crash_start and crash_run. */
void crash_init(struct crash *crash);

/* These add to the live file. Call them after crash_snapshot, which overwrites it. */
void crash_put_module(struct crash *crash, size_t index, const struct live_module *module,
                      const char *path);
void crash_put_text(struct crash *crash, size_t index, uint32_t id, uint32_t flags,
                    struct span text);
void crash_put_journal(struct crash *crash, enum live_mode mode, uint64_t tail, struct span chunks);

/* Writes the trace and the first `live_bytes` of the live file, and sets `trace_path`. */
void crash_save(struct crash *crash, size_t live_bytes);
void crash_deinit(struct crash *crash);

/* Saves both files, loads them as a profile, and calls crash_deinit. */
struct profile *crash_load(struct crash *crash);

#endif
