/* The state of sampling from outside on Linux: the processes and threads that are watched. It finds
 * new ones, and sees them end. Only this folder includes it. One thread at a time. */
#ifndef TOOLS_CTL_SAMPLING_LINUX_WATCH_H
#define TOOLS_CTL_SAMPLING_LINUX_WATCH_H

#include "tools/ctl/sampling/linux/brief.h"
#include "tools/ctl/sampling/linux/perf_events.h"
#include "tools/ctl/sampling/linux/turns.h"
#include "tools/ctl/sampling/linux/walk/walk.h"
#include "tools/ctl/sampling/outside.h"
#include "tools/ctl/sampling/rota.h"

struct watched_process {
    pid_t pid;
    struct process_space space;
    struct process_time time;
    uint32_t live_threads;
    bool has_ended;
    bool has_new_program; /* it has called exec, and has not been described since */
    /* Of its folder of threads, which has a link for each. */
    int descriptor;
    uint64_t listed_links, listed_ns, next_listing_ns;
};

/* A thread's files in /proc that are read again and again. */
enum thread_file {
    FILE_OF_COUNTERS,
    FILE_OF_WAIT,
    FILE_OF_CHILDREN,
    FILE_OF_STATE,
    FILE_OF_SCHEDULING,
    THREAD_FILE_COUNT
};

struct watched_thread {
    pid_t id;
    struct watched_process *process;
    struct ledger ledger;
    int descriptors[THREAD_FILE_COUNT]; /* -1 for a file that is opened each time */
    uint64_t children_digest;
    bool has_ended;
    bool has_moved;       /* between its latest two looks */
    bool is_followed;     /* it finishes a transfer that a stop has cut short, and is traced */
    bool is_held;         /* its latest stop was made under a hold */
    bool was_displaced;   /* by that hold, so it had been running */
    bool is_beyond_holds; /* no holder may take its processor */
    struct youth youth;
    uint64_t named_ns;
    uint64_t looked_ns; /* the `look_ns` of a round that looked at it ahead of the others */

    /* Since it was last seen to be blocked, its counters have not moved until `still_ns`. */
    bool is_blocked;
    uint64_t still_ns;
    uint64_t wait_pc;
    long wait_number;
    uint32_t system_call; /* the frame for that call, or 0 */
    uint64_t wait_digest; /* of the stack's bytes then, if its walk was whole */
    uint64_t next_blocked_stop_ns;
    uint64_t transferring_ns; /* when it last waited in a call that a stop would cut short */

    /* The thread whose perf events sample this one: 0 for none yet, and -1 if there can be none. */
    pid_t events_owner;
    bool is_restless;      /* it runs in such short bursts that it is better off without events */
    uint64_t off_since_ns; /* when it left its processor, as events report it; 0 while it has one */
    uint64_t kernel_look_ns; /* when a stop last looked for its time in the kernel */
    /* The counters from which the next judgement of its bursts starts. */
    struct counters judged;
    uint64_t judged_ns;

    enum { STOP_NONE, STOP_OF_RUNNING, STOP_OF_BLOCKED } stop;
    uint32_t stopped_stack;      /* at the latest stop */
    uint32_t slow_stops;         /* how many in a row did not come at once */
    uint64_t stop_round_ns;      /* since when the round that made it has had our processor */
    uint64_t ran_until_ns;       /* as watch_read_last_run gave it before that stop, or 0 */
    uint64_t stop_ns;            /* of the latest request */
    uint64_t stopped_slices;     /* the counter at the latest stop */
    int64_t stopped_debt_ns;     /* the blocked time that was owed after it */
    uint32_t near_stops;         /* for how many more the latest in the kernel counts as near */
    uint32_t stops_to_hold;      /* how many more are to be made under a hold */
    struct processor *processor; /* the one whose holds it waits for, or NULL */
    uint64_t stack_end;          /* where the latest whole stack had its root */
};

struct watch {
    struct sample_source source;
    struct outside_plan plan;
    pid_t command; /* until its status has been collected */
    bool has_events, can_stop;
    bool is_settled;
    bool defers_signals;        /* those that would end or suspend us in the middle of a stop */
    uint64_t start_ns, look_ns; /* of the sampling, and of the latest round */
    bool is_late;               /* that round had to wait for a processor */
    uint64_t spare_descriptors;
    int64_t stop_cost_ns; /* how much of a stop the counters lack, on average */

    struct missed_time missed;

    struct buffer processes, threads; /* pointers, by the index in the samples */
    struct keyed_table threads_by_id;
    struct buffer live_processes; /* pointers */
    struct buffer stopping;       /* pointers to the threads that are traced */
    struct buffer processors;     /* pointers to those that have been held, in order of that */
    struct buffer to_place;       /* pointers to threads that may need another processor's holds */
    struct rota rota;
    struct turns turns;
    struct perf_events events;
    struct code_files files;
    struct walk walk;
    struct buffer copy; /* of a stack */
};

#define POINTERS_IN(name, buffer) ((struct name **)(void *)(buffer).data)
#define POINTER_COUNT(buffer) ((buffer).bytes / sizeof(void *))

/* Whether the thread's running time is left to perf events. */
static inline bool watch_relies_on_events(const struct watched_thread *thread)
{
    return thread->events_owner > 0 && !thread->youth.is_young;
}

/* Adds a process without threads. Returns NULL without memory. */
struct watched_process *watch_add_process(struct watch *watch, pid_t pid, pid_t parent,
                                          uint64_t start_ns);

/* The same for a process that has just been forked, and has its parent's program. */
struct watched_process *watch_add_child(struct watch *watch, const struct watched_process *parent,
                                        pid_t pid, uint64_t start_ns);

/* Adds a process that /proc has, with its threads, and with --children its descendants. */
void watch_add_running(struct watch *watch, pid_t pid);

/* Adds a thread whose counters are 0 at `start_ns`. Returns NULL without memory. */
struct watched_thread *watch_add_thread(struct watch *watch, struct watched_process *process,
                                        pid_t id, uint64_t start_ns);

/* Returns the latest thread with this id, which may have ended, or NULL. */
struct watched_thread *watch_find_thread(const struct watch *watch, pid_t id);

/* Adds the new threads of all processes, and takes note of the processes that have ended. */
void watch_find_threads(struct watch *watch);
void watch_find_children(struct watch *watch, struct watched_thread *thread);

/* The first pays the time up to an end that perf events have reported. */
void watch_close_ledger(struct watch *watch, struct watched_thread *thread, uint64_t end_ns);
void watch_end_thread(struct watch *watch, struct watched_thread *thread, uint64_t end_ns);

/* These return false if the thread has ended. */
bool watch_read_counters(const struct watched_thread *thread, struct counters *counters);
bool watch_read_name(struct watch *watch, struct watched_thread *thread);

/* Whether the thread runs, or waits for a processor. */
bool watch_is_ready(const struct watched_thread *thread);

/* Returns the processor on which the thread runs or last ran, or -1. */
int watch_read_processor(struct watch *watch, struct watched_thread *thread);

/* Returns when a thread without a processor last ran, by the scheduler's own clock, or 0. */
uint64_t watch_read_last_run(struct watch *watch, struct watched_thread *thread);

/* Reads a small file of the thread. Returns false and sets errno on failure. */
bool watch_read_file(const struct watched_thread *thread, enum thread_file file, char *text,
                     size_t room);
void watch_keep_open(struct watch *watch, struct watched_thread *thread, enum thread_file file);

/* Copies the top of a thread's stack into `copy`. */
struct span watch_copy_stack(struct watch *watch, struct watched_thread *thread, uint64_t sp);

/* Walks a stack, and returns its id. `innermost` is a frame to put on top, or 0. */
uint32_t watch_walk(struct watch *watch, struct watched_thread *thread,
                    const struct registers *registers, struct span copy, uint32_t innermost);

/* Tells copies of a stack apart. It is 0 unless the copy reaches the root of the latest walk. */
uint64_t watch_digest(const struct watched_thread *thread, uint64_t sp, struct span copy);

void watch_forget_all(struct watch *watch);

#endif
