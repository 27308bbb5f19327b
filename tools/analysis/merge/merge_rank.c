/* Notes what a process of a parallel job did by itself, before its paths merge with those of the
 * other ranks. */
#include "tools/analysis/merge/rank_times.h"
#include "tools/analysis/merge/trace_merge.h"

struct root {
    struct times inclusive;
    bool leads_to_mpi;
};

static struct root *root_at(struct trace_merge *merge, uint32_t row)
{
    merge->roots.item_bytes = sizeof(struct root);
    return keyed_table_put(&merge->roots, KEY_OF_ID(row));
}

static bool is_root(const struct path_index *index, uint32_t row)
{
    return !path_key_is_call(path_index_key(index, path_index_key(index, row).parent));
}

static bool add_call_of_mpi(struct trace_merge *merge, uint32_t row, const struct times *inclusive)
{
    const struct path_index *index = &merge->merger->paths.index;
    while (!is_root(index, row)) {
        row = path_index_key(index, row).parent;
        if (function_is_of_mpi(merge->merger->profile, path_index_key(index, row).frame - 1))
            return true;
    }
    times_add(&merge->process.rank.mpi, inclusive);
    struct root *root = root_at(merge, row);
    if (root)
        root->leads_to_mpi = true;
    return root != NULL;
}

bool merge_path_of_rank(struct trace_merge *merge, uint32_t row, const struct profile_path *path)
{
    struct profile *profile = merge->merger->profile;
    if (!merge->process.rank.exists)
        return true;
    rank_times_add_path(profile->load_state->rank_times, row,
                        &(struct rank_row){(uint32_t)profile->process_count, path->function,
                                           path->exclusive, path->inclusive});
    bool is_of_mpi = function_is_of_mpi(profile, path->function);
    if (row == PATH_EMPTY) {
        times_add(&merge->process.rank.mpi, is_of_mpi ? &path->exclusive : &(struct times){0});
        return true;
    }
    if (is_root(&merge->merger->paths.index, row)) {
        struct root *root = root_at(merge, row);
        if (!root)
            return false;
        times_add(&root->inclusive, &path->inclusive);
    }
    return !is_of_mpi || add_call_of_mpi(merge, row, &path->inclusive);
}

/* Paths do not tell their threads, but a thread's outermost function stands for it. If that has no
 * hooks, the paths cover too little, and the thread is taken to be the main one, as it is in most
 * programs. */
void merge_threads_of_rank(struct trace_merge *merge)
{
    struct profile_process *process = &merge->process;
    if (!process->rank.mpi.raw_ns || !process->thread_count)
        return;
    struct times of_roots = {0};
    for (size_t i = 0; i < merge->roots.count; i++) {
        const struct root *root = keyed_table_item(&merge->roots, i);
        if (root->leads_to_mpi)
            times_add(&of_roots, &root->inclusive);
    }
    const struct profile_thread *threads = &merge->merger->profile->threads[process->first_thread];
    const struct profile_thread *main_thread = threads;
    for (uint32_t i = 0; i < process->thread_count; i++)
        main_thread = threads[i].os_id == process->pid ? &threads[i] : main_thread;
    struct times of_main = times_of_totals(&main_thread->totals);
    times_add(&of_main, &main_thread->outside);
    process->rank.mpi_threads = of_roots.raw_ns > of_main.raw_ns ? of_roots : of_main;
}
