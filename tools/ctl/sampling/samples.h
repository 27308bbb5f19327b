/* Holds what sampling has seen: processes, modules, stacks, and how each thread spent its time. A
 * source of samples fills it, and sample_trace.h makes a trace of it. Nothing gets a name until
 * then, so adding is cheap. One thread at a time.
 *
 * Processes and threads are known by their index. Modules, frames and stacks have ids from 1, and
 * the functions that make one return 0 without memory, which all others accept. */
#ifndef TOOLS_CTL_SAMPLING_SAMPLES_H
#define TOOLS_CTL_SAMPLING_SAMPLES_H

#include "core/format/job.h"
#include "core/format/records.h"
#include "core/replay/path_tree.h"
#include "tools/analysis/base/arena.h"
#include "tools/analysis/base/keyed_table.h"

enum thread_state {
    STATE_RUNNING,
    STATE_IN_KERNEL, /* running there */
    STATE_BLOCKED,
    STATE_PREEMPTED,
    STATE_WAITING, /* one of the last two */
    STATE_COUNT,
};

/* Times are those of now_ns. An `end_ns` is 0 until the process or thread has ended. */
struct seen_process {
    uint64_t pid, parent_pid, start_ns, end_ns;
    struct span program, arguments; /* the arguments are joined by NUL */
};

/* Some time in one state and with one stack. */
struct stretch {
    uint64_t ns;
    uint32_t stack;
    enum thread_state state;
};

struct seen_thread {
    uint32_t process;
    uint64_t os_id;
    char name[128];
    char letter; /* its latest state as ps shows it, or 0; for `stacks` */
    bool has_ended, is_untraced;
    uint64_t start_ns, until_ns; /* its stretches fill the time between these */
    struct buffer stretches;     /* packed, and without the latest */
    struct stretch latest;
};

struct seen_module {
    const char *path;
    struct span build_id;
    int descriptor;  /* of its file, or -1 */
    bool is_jit_map; /* its file lists "START BYTES NAME", and its offsets are addresses */
};

/* A place in machine code, or, if `name` is set, a function whose name is known already. */
struct seen_frame {
    uint32_t module; /* or 0 */
    uint32_t flags;  /* of the function, as in the format */
    uint64_t offset; /* of a byte of the instruction, so for a caller before the return address */
    const char *name;
    const char *file;                       /* or NULL */
    uint32_t declared_line, line;           /* 0 when unknown */
    const struct function_record *function; /* in the place of all else; see samples_function */
};

struct samples {
    const char *method;     /* continues "sampled ", as in "with perf events"; the source sets it */
    uint64_t period_ns;     /* between samples, as it was asked for */
    uint64_t sample_ns;     /* the time that one stands for, which is more if rounds were missed */
    bool tells_kernel_time; /* the source sets this too */
    bool only_running;      /* waiting is left out */
    uint64_t count;         /* how many stacks were taken */
    uint64_t cut_count;     /* how many of those lack their outer frames */
    uint64_t running_ns;    /* of all stretches */
    int64_t doubt_ns;       /* so much time may be on wrong stacks, beyond chance */
    struct buffer notes;    /* warnings for every report, each followed by NUL */
    const char *loss;       /* a warning that makes the trace incomplete, or NULL */
    const struct job *job;  /* of the command that was started, or NULL */

    struct keyed_table labels; /* struct labels_record by id */
    struct buffer processes, threads, modules;
    struct keyed_table frames;
    struct path_tree stacks; /* a stack is a node, whose `frame` is twice the frame's id */
    struct arena *arena;
    struct buffer key;
    bool failed; /* memory has run out at some time */
};

void samples_init(struct samples *samples, uint32_t rate);
void samples_deinit(struct samples *samples);

/* Forgets the threads' time so far. All indexes and ids stay valid. */
void samples_restart(struct samples *samples);

/* Adds a warning, unless it has been added before. */
__attribute__((format(printf, 2, 3))) void samples_note(struct samples *samples, const char *format,
                                                        ...);

/* These two return false without memory. A new process or thread is the last of its kind. */
bool samples_add_process(struct samples *samples, uint64_t pid, uint64_t parent_pid,
                         uint64_t start_ns);
bool samples_add_thread(struct samples *samples, uint32_t process, uint64_t os_id,
                        uint64_t start_ns);

/* Copies the texts. Call it again after an exec. */
void samples_describe_process(struct samples *samples, uint32_t process, struct span program,
                              struct span arguments);

/* Copies the texts, and takes over the descriptor. Add each file once. */
uint32_t samples_add_module(struct samples *samples, struct seen_module module);

/* Finds or adds a frame, and copies its texts. */
uint32_t samples_frame(struct samples *samples, struct seen_frame frame);

/* Adds a frame for a function that has been looked up already. Its texts must outlast the samples,
 * and its module is one of theirs. */
uint32_t samples_function(struct samples *samples, struct function_record function);

/* Returns the empty stack under a set of labels, whose pairs must outlast the samples. */
uint32_t samples_labels(struct samples *samples, uint32_t id, struct span pairs);

/* Returns the frame that stands for a system call, whose name is like "read". */
uint32_t samples_system_call(struct samples *samples, const char *name);

/* Finds or adds the stack with these frames, innermost first, and counts it as a sample. One that
 * is not whole gets the root "(missing frames)". */
uint32_t samples_stack(struct samples *samples, const uint32_t *frames, size_t count,
                       bool is_whole);

/* Returns the stack for time that no sample has seen, which has only that root. */
uint32_t samples_unknown_stack(struct samples *samples);

/* Returns the stack that has one more frame. The empty stack is 0. */
uint32_t samples_push(struct samples *samples, uint32_t stack, uint32_t frame);

/* Adds the next stretch of a thread's time, which begins at its `until_ns`. It may be any length,
 * so a thread that does not move needs only one call, when it moves again or sampling ends. */
void samples_add(struct samples *samples, uint32_t thread, struct stretch stretch);

/* Reads the next of a thread's packed stretches. */
struct cursor;
struct stretch stretch_read(struct cursor *stretches);

/* The pointers last until the next item of their kind is added. */
static inline struct seen_process *samples_process(const struct samples *samples, size_t index)
{
    return (struct seen_process *)(void *)samples->processes.data + index;
}

static inline struct seen_thread *samples_thread(const struct samples *samples, size_t index)
{
    return (struct seen_thread *)(void *)samples->threads.data + index;
}

static inline struct seen_module *samples_module(const struct samples *samples, size_t id)
{
    return (struct seen_module *)(void *)samples->modules.data + id - 1;
}

static inline uint32_t samples_process_count(const struct samples *samples)
{
    return (uint32_t)(samples->processes.bytes / sizeof(struct seen_process));
}

static inline uint32_t samples_thread_count(const struct samples *samples)
{
    return (uint32_t)(samples->threads.bytes / sizeof(struct seen_thread));
}

static inline uint32_t samples_module_count(const struct samples *samples)
{
    return (uint32_t)(samples->modules.bytes / sizeof(struct seen_module));
}

#endif
